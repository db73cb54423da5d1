import {
  arrayOr,
  compact,
  isObject,
  type JsonObject,
  mapValues,
  objectOr,
} from "../../model/json.ts";
import { matchesPattern } from "../../model/spelling.ts";
import { looksLikeServer } from "../server-list.ts";

type Rule = [pattern: string, denied: boolean];

/** OpenCode allows and denies tools at the top of its file, by `server_tool` patterns. The last match wins. */
function rulesOf({ tools, permission, permissions }: JsonObject): Rule[] {
  const pairs = [...Object.entries(objectOr(tools)), ...Object.entries(objectOr(permission))];
  return [
    ...pairs.map(([pattern, effect]): Rule => [pattern, effect === false || effect === "deny"]),
    ...arrayOr(permissions).map(
      (rule): Rule => [String(objectOr(rule).action), objectOr(rule).effect === "deny"],
    ),
  ];
}

/** The patterns over bare tool names that a `server_tool` pattern amounts to. */
function forServer(pattern: string, server: string): string[] {
  const prefix = `${server.replace(/[^\w-]/g, "_")}_`;
  const cuts = Array.from({ length: pattern.length }, (_, at) => at + 1);
  return cuts
    .filter((cut) => matchesPattern(pattern.slice(0, cut), prefix))
    .map((cut) => pattern.slice(pattern[cut - 1] === "*" ? cut - 1 : cut))
    .filter(Boolean);
}

function toolExposureOf(server: string, rules: Rule[]): JsonObject {
  const exposure = new Map<string, string>();
  for (const [pattern, denied] of rules.toReversed()) {
    for (const key of forServer(pattern, server)) {
      const isOverruled = [...exposure.keys()].some((later) => matchesPattern(later, key));
      if (!isOverruled) exposure.set(key, denied ? "hidden" : "codemode");
    }
  }
  return [...exposure.values()].includes("hidden") ? Object.fromEntries(exposure) : {};
}

/** Version 1 keeps servers under `mcp`, and version 2 under `mcp.servers`, with a timeout for each phase. */
export function openCodeServers(file: JsonObject): JsonObject {
  const mcp = objectOr(file.mcp);
  const { servers, timeout, ...rest } = mcp;
  const all = looksLikeServer(servers) ? mcp : { ...rest, ...objectOr(servers) };
  return mapValues(all, (given, name) => {
    const raw = objectOr(given);
    const limit = raw.timeout ?? timeout;
    const more = {
      timeout: isObject(limit) ? limit.execution : limit,
      toolExposure: toolExposureOf(name, rulesOf(file)),
    };
    return compact({ ...raw, ...more });
  });
}
