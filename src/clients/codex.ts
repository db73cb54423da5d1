import { getValueAtPath } from "../config/text/document.ts";
import { WRITES } from "../policy/types.ts";
import { isObject, type JsonObject, mapValues, objectOr, omitEmptyValues } from "../shared/json.ts";
import { wordOf } from "./read/tool-rules.ts";

/** `auto` asks about most tools that aren't marked read-only. A mode that we don't know asks about all. */
function askedBy(mode: unknown): string[] {
  if (mode === undefined || wordOf(mode) === "approve") return [];
  return ["auto", "writes"].includes(wordOf(mode)) ? [WRITES] : ["*"];
}

function approveTools(byDefault: unknown, tools: Record<string, JsonObject>): unknown {
  const general = askedBy(byDefault);
  const named = Object.entries(tools).flatMap(([tool, { approval_mode: mode }]) => {
    if (wordOf(mode) === "approve") return general.length > 0 ? `!${tool}` : [];
    const [asked] = askedBy(mode);
    return asked && asked !== general[0] && general[0] !== "*" ? tool : [];
  });
  if (named.length > 0) return [...general, ...named];
  return general[0] === "*" ? true : general[0];
}

/** Codex has a mode of approval for each server, and a table of settings for single tools. */
export function codexServers(file: JsonObject): JsonObject {
  return mapValues(objectOr(file.mcp_servers), (given) => {
    const { default_tools_approval_mode: mode, tools: table, ...raw } = objectOr(given);
    const tools = mapValues(objectOr(table), objectOr);
    return {
      ...raw,
      ...(!isObject(table) && table !== undefined && { tools: table }),
      ...omitEmptyValues({
        approveTools: approveTools(mode, tools),
        disabledTools: [
          ...[raw.disabledTools ?? []].flat(),
          ...Object.keys(tools).filter((tool) => tools[tool]?.enabled === false),
        ],
      }),
    };
  });
}

export function codexLosses(file: JsonObject, server: string): string[] {
  const tools = objectOr(getValueAtPath(file, ["mcp_servers", server, "tools"]));
  return Object.entries(tools).flatMap(([tool, settings]) =>
    Object.keys(objectOr(settings))
      .filter((key) => key !== "enabled" && key !== "approval_mode")
      .map((key) => `Not carried: tools.${tool}.${key}`),
  );
}
