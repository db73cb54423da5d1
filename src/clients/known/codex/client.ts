import { basename, join } from "node:path";
import { getValueAtPath } from "../../../config/text/document.ts";
import { WRITES } from "../../../policy/types.ts";
import type { Places } from "../../../shared/files/places.ts";
import {
  arrayOr,
  isObject,
  type JsonObject,
  mapValues,
  objectOr,
  omitEmptyValues,
} from "../../../shared/json.ts";
import type { KnownClient } from "../../client.ts";
import type { FileSearch } from "../../read/client-files.ts";
import { mergeDeep } from "../../read/merge-files.ts";
import type { ScopedRule, ScopedRuleReader } from "../../read/scoped-rules.ts";
import { normalizeKeyword } from "../../read/tool-rules.ts";
import { getAdminFolder } from "../../system-paths.ts";
import { CODEX_EXPORT_FORMAT } from "./export.ts";
import { readCodexRequirements } from "./requirements.ts";

/**
 * The `approveTools` item that asks about the same tools as one of Codex's approval modes.
 * `auto` asks about most tools that aren't marked read-only. A mode that we don't know asks about all.
 */
function convertApprovalMode(mode: unknown): string | undefined {
  if (mode === undefined || normalizeKeyword(mode) === "approve") return undefined;

  return ["auto", "writes"].includes(normalizeKeyword(mode)) ? WRITES : "*";
}

function buildApproveTools(defaultMode: unknown, tools: Record<string, JsonObject>): unknown {
  const defaultItem = convertApprovalMode(defaultMode);

  // A tool is named only if the default doesn't cover its own mode.
  const toolItems = Object.entries(tools).flatMap(([tool, { approval_mode: mode }]) => {
    if (normalizeKeyword(mode) === "approve") return defaultItem ? `!${tool}` : [];

    const item = convertApprovalMode(mode);

    return item && item !== defaultItem && defaultItem !== "*" ? tool : [];
  });

  if (toolItems.length > 0) return defaultItem ? [defaultItem, ...toolItems] : toolItems;

  return defaultItem === "*" ? true : defaultItem;
}

/** Codex has an approval mode for each server, and a table of settings for single tools. */
function readCodexServers(file: JsonObject): JsonObject {
  return mapValues(objectOr(file.mcp_servers), (entry) => {
    const { default_tools_approval_mode: mode, tools: table, ...raw } = objectOr(entry);
    const tools = mapValues(objectOr(table), objectOr);

    const rules = omitEmptyValues({
      approveTools: buildApproveTools(mode, tools),
      disabledTools: [
        ...[raw.disabledTools ?? []].flat(),
        ...Object.keys(tools).filter((tool) => tools[tool]?.enabled === false),
      ],
    });

    // A `tools` that is not a table is left for `convertEntry` to read.
    if (table !== undefined && !isObject(table)) return { ...raw, tools: table, ...rules };

    return { ...raw, ...rules };
  });
}

function listLostToolSettings(file: JsonObject, server: string): string[] {
  const tools = objectOr(getValueAtPath(file, ["mcp_servers", server, "tools"]));

  return Object.entries(tools).flatMap(([tool, settings]) =>
    Object.keys(objectOr(settings))
      .filter((key) => key !== "enabled" && key !== "approval_mode")
      .map((key) => `Not carried: tools.${tool}.${key}`),
  );
}

/** A profile or an agent is a config file that is laid over the others, for some runs only. */
const readProfileRules: ScopedRuleReader = ({ content, path }) => {
  if (/^(?:config|managed_config|requirements)\.toml$/.test(basename(path))) return [];

  return Object.entries(readCodexServers(content)).flatMap(([server, entry]) => {
    const { enabled, enabled_tools, approveTools, disabled_tools, disabledTools } = objectOr(entry);
    const restrictsAll =
      enabled === false || enabled_tools !== undefined || approveTools !== undefined;
    const refused = restrictsAll ? ["*"] : [...arrayOr(disabled_tools), ...arrayOr(disabledTools)];

    const createRule = (tool: unknown, canRefuse: boolean): ScopedRule => ({
      owner: "an agent",
      path,
      pattern: `mcp__${server}__${tool}`,
      canRefuse,
    });

    // Such an entry only adds to the user's, and would break if that were moved.
    return [createRule("*", false), ...refused.map((tool) => createRule(tool, true))];
  });
};

const getUserFolder = ({ home, env }: Places): string => env.CODEX_HOME || join(home, ".codex");

const getAdminFile = (search: FileSearch, name: string): string =>
  join(
    getAdminFolder(search, {
      linux: "/etc/codex",
      darwin: "/etc/codex",
      win32: ["ProgramData", "OpenAI", "Codex"],
    }),
    name,
  );

export const codex: KnownClient = {
  id: "codex",
  name: "Codex",
  syntax: "none",
  userFiles: (places) => [join(getUserFolder(places), "config.toml")],
  projectFiles: [".codex/config.toml"],
  addOtherFiles: (user, project, search) => [
    { path: getAdminFile(search, "config.toml"), inProject: false },
    ...user,
    ...project,
    { path: getAdminFile(search, "managed_config.toml"), inProject: false },
  ],
  readServerEntries: readCodexServers,
  settings: [
    {
      userFiles: (search) => [getAdminFile(search, "requirements.toml")],
      readers: [readCodexRequirements],
    },
    {
      userFiles: (search) => [
        join(getUserFolder(search.places), "hooks.json"),
        getAdminFile(search, "hooks.json"),
        ...search.files.list(getUserFolder(search.places), ".config.toml"),
        ...search.files.list(join(getUserFolder(search.places), "agents"), ".toml"),
      ],
      // A project's config.toml can have hooks too.
      projectFiles: (cwd) => [
        join(cwd, ".codex", "hooks.json"),
        join(cwd, ".codex", "config.toml"),
      ],
      readers: [],
    },
  ],
  merge: mergeDeep,
  readAgentRules: readProfileRules,
  inheritEnv: false,
  listLosses: listLostToolSettings,
  exportFormat: CODEX_EXPORT_FORMAT,
  connectFormat: {
    mayStartOutsideShell: true,
    getServerListPath: () => ["mcp_servers"],
    forwarding: { kind: "list", field: "env_vars" },
    homeVariable: "CODEX_HOME",
    canAsk: true,
  },
};
