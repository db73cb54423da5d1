// Imports point down this list only. docs/architecture.md says what each layer is for.
const LAYERS = [
  "hosts",
  "features",
  "runtime",
  "clients",
  "changes",
  "config",
  "secrets",
  "policy",
  "shared",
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
    from: { pathNot: "^src/hosts/(cli/|session/|tui/(context|controller)|pi/(session|overlay))" },
    to: { path: "^src/runtime/manager.ts" },
  },
  {
    name: "hosts-are-separate",
    from: { path: "^src/hosts/(cli|pi)/" },
    to: { path: "^src/hosts/(cli|pi)/", pathNot: "^src/hosts/$1/" },
  },
  {
    // Any feature may use `add` and `trust`. For anything else, the host passes in an interface.
    name: "features-are-separate",
    from: { path: "^src/features/([^/]+)/" },
    to: { path: "^src/features/", pathNot: "^src/features/($1|add|trust)/" },
  },
  {
    name: "no-react-in-src",
    from: { path: "^src/" },
    to: { path: "^(components|bin)/|node_modules/(ink|react)/" },
  },
  {
    name: "components-only-draw",
    from: { path: "^components/" },
    to: {
      path: "^src/",
      pathNot: "^src/(hosts/tui|shared)/",
      dependencyTypesNot: ["type-only"],
    },
  },
  {
    name: "sdk-stays-inside",
    from: { pathNot: "^src/runtime/(connection|auth)/" },
    // The parser of URI templates stands alone, and loads no other part of the SDK.
    to: { path: "node_modules/@modelcontextprotocol/(sdk|client)/", pathNot: "uriTemplate" },
  },
  {
    name: "policy-has-no-io",
    from: { path: "^src/policy/" },
    to: { path: "^(node:)?(fs|child_process|net|http)|^src/shared/files/" },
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
