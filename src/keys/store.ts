import { join } from "node:path";
import type { Places } from "../files/places.ts";
import { readText } from "../files/read.ts";
import { isObject, objectOr, parseJson } from "../model/json.ts";
import { Failure } from "../model/problem.ts";

const KEYS_VERSION = 1;

/** The one server that may have a key. */
export interface Owner {
  /** The file that defines it, with `~` for the home. */
  file: string;
  server: string;
  /** Of a remote server. */
  origin?: string | undefined;
}

export interface StoredKey extends Owner {
  /** The history names the key by this. */
  id: string;
  name: string;
  /** Absent when it is in the keychain. */
  value?: string;
  /** Its item in the keychain, which is new for each value. */
  item?: string;
  /** It is out of use, and kept until then for an undo. */
  expires?: number | undefined;
}

export const keysPath = ({ dataDir }: Places): string => join(dataDir, "secrets.json");

const isKey = (key: unknown): key is StoredKey =>
  isObject(key) &&
  [key.id, key.file, key.server, key.name, key.value ?? key.item].every(
    (field) => typeof field === "string",
  );

/** Unlike our other files, this one can't be rebuilt, so a damaged one is never taken for an empty one. */
export function parseKeys(text: string | undefined, path: string): StoredKey[] {
  if (text === undefined) return [];

  const { version, keys } = objectOr(parseJson(text.trim()));
  if (typeof version === "number" && version > KEYS_VERSION)
    throw new Failure(`${path} is from a newer mcp-manager`, "Update this one.");
  if (version === KEYS_VERSION && Array.isArray(keys) && keys.every(isKey)) return keys;
  throw new Failure(`${path} is damaged`, "Correct it, or move it away and enter the keys again.");
}

export const printKeys = (keys: StoredKey[]): string =>
  `${JSON.stringify({ version: KEYS_VERSION, keys }, null, 2)}\n`;

/** Also those that are kept only for an undo. */
export const readAllKeys = (places: Places): StoredKey[] =>
  parseKeys(readText(keysPath(places)), keysPath(places));

/** The keys in use, oldest first. */
export function readKeys(places: Places): StoredKey[] {
  return readAllKeys(places).filter(({ expires }) => !expires);
}

export async function valueOfKey(
  { name, value, item = "" }: StoredKey,
  places: Places,
  signal?: AbortSignal,
): Promise<string> {
  return value ?? (await import("./keychain.ts")).lookUp(item, name, places, signal);
}
