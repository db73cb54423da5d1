// The text of `mcp.lock.json`. It is meant to be read in a pull request, so its order is fixed, and long texts are split into lines.
import { arrayOr, isObject, type JsonObject, mapValues, objectOr } from "../../shared/json.ts";
import { Failure, getErrorMessage } from "../../shared/problem.ts";
import { LOCKED_PARTS, type LockedPart } from "./items.ts";

const VERSION = 1;

/** For each part and name, the wordings that are allowed. Nearly all have only one. */
export type LockedServer = Record<LockedPart, Map<string, JsonObject[]>>;

export const createEmptyLock = (): LockedServer =>
  Object.fromEntries(LOCKED_PARTS.map((part) => [part, new Map()])) as LockedServer;

const NEXT_STEP = "Correct it, or delete it and run `mcp-manager lock`.";

/** The servers' entries, as they are written. Throws unless the whole file can be read. */
export function parseLockFile(text: string, path: string): Record<string, JsonObject> {
  let file: JsonObject;

  try {
    file = objectOr(JSON.parse(text.replace(/^\uFEFF/, "")));
  } catch (error) {
    const cause = /^<{7}/m.test(text) ? "it has a merge conflict" : getErrorMessage(error);

    throw new Failure(`${path} can't be read`, NEXT_STEP, { cause });
  }

  if (Number(file.version) > VERSION)
    throw new Failure(`${path} was written by a newer mcp-manager`, "Update mcp-manager.");

  const { version, servers } = file;
  if (version !== VERSION || !isObject(servers) || !Object.values(servers).every(isObject))
    throw new Failure(`${path} is not a lock file`, NEXT_STEP);

  return servers as Record<string, JsonObject>;
}

function joinLines(written: unknown): JsonObject {
  const value = objectOr(written);
  const { description } = value;

  return Array.isArray(description) ? { ...value, description: description.join("\n") } : value;
}

function splitLines(value: JsonObject): JsonObject {
  const { description } = value;
  const hasLines = typeof description === "string" && description.includes("\n");

  return hasLines ? { ...value, description: description.split("\n") } : value;
}

export function readLockedServer(entry: JsonObject): LockedServer {
  const locked = createEmptyLock();

  for (const part of LOCKED_PARTS) {
    const byName = part === "instructions" ? { "": entry[part] } : objectOr(entry[part]);

    for (const [name, written] of Object.entries(byName))
      if (written)
        locked[part].set(
          name,
          Array.isArray(written) ? written.map(joinLines) : [joinLines(written)],
        );
  }

  return locked;
}

/** The value with the keys of every object in order. `required` follows the order of keys, so it is sorted too. */
function sortKeys(value: unknown, key: string = ""): unknown {
  if (Array.isArray(value))
    return key === "required" ? arrayOr(value).toSorted() : value.map((item) => sortKeys(item));
  if (!isObject(value)) return value;

  const keys = Object.keys(value).sort();

  return Object.fromEntries(keys.map((name) => [name, sortKeys(value[name], name)]));
}

export const formatLockedValue = (value: JsonObject): string[] =>
  JSON.stringify(sortKeys(splitLines(value)), null, 2).split("\n");

export function writeLockedServer(locked: LockedServer): JsonObject {
  const writeWordings = (wordings: JsonObject[]): unknown =>
    wordings.length === 1 ? wordings.map(splitLines)[0] : wordings.map(splitLines);

  const parts = LOCKED_PARTS.filter((part) => locked[part].size > 0).map((part) => {
    const byName = mapValues(Object.fromEntries(locked[part]), writeWordings);

    return [part, part === "instructions" ? byName[""] : byName];
  });

  return Object.fromEntries(parts);
}

export const printLockFile = (servers: Record<string, JsonObject>): string =>
  `${JSON.stringify({ version: VERSION, servers: sortKeys(servers) }, null, 2)}\n`;
