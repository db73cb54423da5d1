// Imports point down this list only. docs/architecture.md says what each layer is for.
const LAYERS = [
  "cli|pi",
  "serve",
  "commands",
  "report",
  "apps",
  "tools",
  "manager",
  "registry",
  "connection",
  "changes",
  "config",
  "keys",
  "auth",
  "catalog",
  "usage",
  "store",
  "files",
  "model",
];

const downward = LAYERS.slice(1).map((layer, at) => ({
  name: `${layer}-imports-down`,
  from: { path: `^src/${layer}/` },
  to: { path: `^src/(${LAYERS.slice(0, at + 1).join("|")})/` },
}));

const rules = [
  ...downward,
  { name: "no-cycles", from: {}, to: { circular: true } },
  {
    name: "only-hosts-hold-the-manager",
    from: { pathNot: "^src/(cli/|commands/(context|controller)|pi/(session|overlay))" },
    to: { path: "^src/manager/manager.ts" },
  },
  {
    name: "hosts-are-separate",
    from: { path: "^src/(cli|pi)/" },
    to: { path: "^src/(cli|pi)/", pathNot: "^src/$1/" },
  },
  {
    name: "no-react-in-src",
    from: { path: "^src/" },
    to: { path: "^(components|bin)/|node_modules/(ink|react)/" },
  },
  {
    name: "components-only-draw",
    from: { path: "^components/" },
    to: { path: "^src/", pathNot: "^src/(commands|store|model)/" },
  },
  {
    name: "sdk-stays-inside",
    from: { pathNot: "^src/(connection|auth)/" },
    to: { path: "node_modules/@modelcontextprotocol/(sdk|client)/" },
  },
  {
    name: "model-has-no-io",
    from: { path: "^src/model/" },
    to: { path: "^(node:)?(fs|child_process|net|http)" },
  },
];

export default {
  forbidden: rules.map((rule) => ({ ...rule, severity: "error" })),
  options: {
    // Type imports count too.
    tsPreCompilationDeps: true,
    doNotFollow: { path: "node_modules" },
    enhancedResolveOptions: {
      exportsFields: ["exports"],
      conditionNames: ["import", "node", "default"],
    },
  },
};
