import { join } from "node:path";
import { getValueAtPath } from "../../config/text/document.ts";
import { WRITES } from "../../policy/types.ts";
import {
  isObject,
  type JsonObject,
  mapValues,
  objectOr,
  omitEmptyValues,
} from "../../shared/json.ts";
import type { KnownClient } from "../client.ts";
import { mergeDeep } from "../read/merge-files.ts";
import { normalizeKeyword } from "../read/tool-rules.ts";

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

export const codex: KnownClient = {
  id: "codex",
  name: "Codex",
  syntax: "none",
  userFiles: ({ home, env }) => [join(env.CODEX_HOME || join(home, ".codex"), "config.toml")],
  projectFiles: [".codex/config.toml"],
  readServerEntries: readCodexServers,
  merge: mergeDeep,
  inheritEnv: false,
  listLosses: listLostToolSettings,
  connectFormat: {
    getServerListPath: () => ["mcp_servers"],
    forwarding: { kind: "list", field: "env_vars" },
    homeVariable: "CODEX_HOME",
    canAsk: true,
  },
};
