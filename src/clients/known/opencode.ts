import { join } from "node:path";
import { looksLikeServer } from "../../config/server-list.ts";
import type { OrderedRule } from "../../policy/ordered-rules.ts";
import type { Access } from "../../policy/types.ts";
import {
  arrayOr,
  getOwn,
  isObject,
  type JsonObject,
  mapValues,
  objectOr,
  omitEmptyValues,
} from "../../shared/json.ts";
import type { KnownClient } from "../client.ts";
import { mergeDeep } from "../read/merge-files.ts";
import { addOrderedRules, normalizeKeyword, stripPrefixFromPattern } from "../read/tool-rules.ts";

/** `"permission": "ask"` is short for `"permission": {"*": "ask"}`. */
const readPermissionTable = ({ permission }: JsonObject): JsonObject =>
  typeof permission === "string" ? { "*": permission } : objectOr(permission);

/** An effect that we don't know refuses. */
function convertEffect(effect: unknown): Access {
  if (isObject(effect)) {
    // Its keys are patterns over a call's input. Where the outcome depends on those, the user is asked.
    const accesses = new Set(Object.values(effect).map(convertEffect));
    if (accesses.size > 1) return "ask";

    const [access = "allow"] = accesses;

    return access === "allow" && !("*" in effect) ? "ask" : access;
  }

  if (effect === true || normalizeKeyword(effect) === "allow") return "allow";

  return normalizeKeyword(effect) === "ask" ? "ask" : "refuse";
}

/** OpenCode keeps tool rules outside the entries, as `server_tool` patterns. The last match wins. */
function readSectionRules(section: JsonObject, server: string): OrderedRule[] {
  const written = [
    ...Object.entries(objectOr(section.tools)),
    ...Object.entries(readPermissionTable(section)),
    ...arrayOr(section.permissions)
      .map(objectOr)
      .map(({ action, resource = "*", effect }) => [action, { [String(resource)]: effect }]),
  ];

  return written.flatMap(([pattern, effect]) => {
    const access = convertEffect(effect);

    // Our patterns have no `?`. Turning it into `*` matches more tools, which is safe only for a restriction.
    const starPattern = access === "allow" ? String(pattern) : String(pattern).replaceAll("?", "*");
    const prefix = `${server.replace(/[^\w-]/g, "_")}_`;

    return stripPrefixFromPattern(prefix, starPattern).map((tool) => ({ tool, access }));
  });
}

/** The default agent's rules come after the general ones. The list is reversed, since with us the first match wins. */
function readServerRules(file: JsonObject, server: string): OrderedRule[] {
  const agent = getOwn(objectOr(file.agent ?? file.agents), String(file.default_agent ?? "build"));

  return [file, objectOr(agent)]
    .flatMap((section) => readSectionRules(section, server))
    .toReversed();
}

function mergeOpenCodeFiles(lower: JsonObject, higher: JsonObject): JsonObject {
  return {
    ...mergeDeep(lower, higher),
    permission: mergeDeep(readPermissionTable(lower), readPermissionTable(higher)),
    permissions: [...arrayOr(lower.permissions), ...arrayOr(higher.permissions)],
  };
}

/** Version 1 keeps servers under `mcp`, and version 2 under `mcp.servers`, with a timeout for each phase. */
function readOpenCodeServers(file: JsonObject): JsonObject {
  const mcp = objectOr(file.mcp);
  const { servers, timeout, ...versionOneServers } = mcp;
  const entries = looksLikeServer(servers) ? mcp : mergeDeep(versionOneServers, objectOr(servers));

  return mapValues(entries, (entry, name) => {
    const raw = objectOr(entry);
    const entryTimeout = raw.timeout ?? timeout;
    const timeouts = {
      timeout: isObject(entryTimeout) ? entryTimeout.execution : entryTimeout,
      startup_timeout_ms: objectOr(entryTimeout).startup,
    };

    return addOrderedRules(
      name,
      omitEmptyValues({ ...raw, ...timeouts }),
      readServerRules(file, name),
    );
  });
}

/** Where a new server goes. */
function findServerListPath(file: JsonObject): string[] {
  const { servers } = objectOr(file.mcp);

  return isObject(servers) && !looksLikeServer(servers) ? ["mcp", "servers"] : ["mcp"];
}

export const openCode: KnownClient = {
  id: "opencode",
  name: "OpenCode",
  syntax: "opencode",
  millisecondTimeout: true,
  userFiles: ({ configHome }) => [
    join(configHome, "opencode", "opencode.json"),
    join(configHome, "opencode", "opencode.jsonc"),
  ],
  projectFiles: [
    "opencode.json",
    "opencode.jsonc",
    ".opencode/opencode.json",
    ".opencode/opencode.jsonc",
  ],
  readServerEntries: readOpenCodeServers,
  merge: mergeOpenCodeFiles,
  connectFormat: {
    getServerListPath: findServerListPath,
    requiredFields: { type: "local" },
    hasCommandList: true,
    forwarding: { kind: "everything" },
  },
};
