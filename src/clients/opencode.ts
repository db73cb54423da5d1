import { looksLikeServer } from "../config/server-list.ts";
import type { OrderedRule } from "../policy/ordered-rules.ts";
import type { Access } from "../policy/types.ts";
import {
  arrayOr,
  getOwn,
  isObject,
  type JsonObject,
  mapValues,
  objectOr,
  omitEmptyValues,
} from "../shared/json.ts";
import { mergeDeep } from "./read/merge-files.ts";
import { addOrderedRules, toolsBehind, wordOf } from "./read/tool-rules.ts";

/** One word stands for every tool. */
const permissionOf = ({ permission }: JsonObject): JsonObject =>
  typeof permission === "string" ? { "*": permission } : objectOr(permission);

/** An effect that we don't know refuses. */
function accessOf(effect: unknown): Access {
  if (isObject(effect)) {
    // Its keys are patterns over a call's input, which the user then judges.
    const accesses = new Set(Object.values(effect).map(accessOf));
    const [only = "allow"] = accesses;
    return accesses.size > 1 || (only === "allow" && !("*" in effect)) ? "ask" : only;
  }
  if (effect === true || wordOf(effect) === "allow") return "allow";
  return wordOf(effect) === "ask" ? "ask" : "refuse";
}

/** OpenCode judges tools outside their entries, by `server_tool` patterns. The last match wins. */
function rulesIn(holder: JsonObject, server: string): OrderedRule[] {
  const written = [
    ...Object.entries(objectOr(holder.tools)),
    ...Object.entries(permissionOf(holder)),
    ...arrayOr(holder.permissions)
      .map(objectOr)
      .map(({ action, resource = "*", effect }) => [action, { [String(resource)]: effect }]),
  ];
  return written.flatMap(([pattern, effect]) => {
    const access = accessOf(effect);
    // We have no `?`. A wider pattern may restrict, but not allow.
    const wide = access === "allow" ? String(pattern) : String(pattern).replaceAll("?", "*");
    const prefix = `${server.replace(/[^\w-]/g, "_")}_`;
    return toolsBehind(prefix, wide).map((tool) => ({ tool, access }));
  });
}

/** The rules of the agent that it starts with come after the general ones. */
function rulesOf(file: JsonObject, server: string): OrderedRule[] {
  const agent = getOwn(objectOr(file.agent ?? file.agents), String(file.default_agent ?? "build"));
  return [file, objectOr(agent)].flatMap((holder) => rulesIn(holder, server)).toReversed();
}

export function mergeOpenCode(lower: JsonObject, higher: JsonObject): JsonObject {
  return {
    ...mergeDeep(lower, higher),
    permission: mergeDeep(permissionOf(lower), permissionOf(higher)),
    permissions: [...arrayOr(lower.permissions), ...arrayOr(higher.permissions)],
  };
}

/** Version 1 keeps servers under `mcp`, and version 2 under `mcp.servers`, with a timeout for each phase. */
export function openCodeServers(file: JsonObject): JsonObject {
  const mcp = objectOr(file.mcp);
  const { servers, timeout, ...rest } = mcp;
  const all = looksLikeServer(servers) ? mcp : mergeDeep(rest, objectOr(servers));
  return mapValues(all, (given, name) => {
    const raw = objectOr(given);
    const limit = raw.timeout ?? timeout;
    const more = {
      timeout: isObject(limit) ? limit.execution : limit,
      startup_timeout_ms: objectOr(limit).startup,
    };

    return addOrderedRules(name, omitEmptyValues({ ...raw, ...more }), rulesOf(file, name));
  });
}

/** Where a new server goes. */
export function openCodeList(file: JsonObject): string[] {
  const { servers } = objectOr(file.mcp);
  return isObject(servers) && !looksLikeServer(servers) ? ["mcp", "servers"] : ["mcp"];
}
