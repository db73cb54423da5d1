import { join } from "node:path";
import type { Places } from "../../shared/files/places.ts";
import { readText } from "../../shared/files/read.ts";
import { isObject, objectOr, parseJson } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";
import { migrateKeys } from "./migrations.ts";

const KEYS_VERSION = 2;

export interface KeyRepository {
  firstCommit: string;
  /** Where it was cloned from. */
  origin?: string | undefined;
  mainCheckout: string;
  /** The path of the server's file, from the top of a checkout. */
  path: string;
  /** The files that have used the key, each with the id of its git folder. */
  checkouts: { file: string; id?: string | undefined }[];
}

export interface KeyProject {
  folderId?: string | undefined;
  /** Absent while the project has no repository, or no commit. */
  repository?: KeyRepository | undefined;
}

/** The one server that may have a key. */
export interface Owner {
  /** The file that defines it, with `~` for the home. */
  file: string;
  server: string;
  /** Of a remote server. */
  origin?: string | undefined;
  /** Set for a project's server, which is then known by more than its file's path. */
  project?: KeyProject | undefined;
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
  /** Its day ran out, so its value is gone. If an undo brings its server back, that asks for the key again. */
  isLost?: true;
  /** For a key with no `project`: a folder that was made after this time is not the one that it was stored for. */
  storedBefore?: number | undefined;
}

export const keysPath = ({ dataDir }: Places): string => join(dataDir, "secrets.json");

const isRepository = (value: unknown): boolean =>
  value === undefined ||
  (isObject(value) && typeof value.path === "string" && Array.isArray(value.checkouts));

const isKey = (key: unknown): key is StoredKey =>
  isObject(key) &&
  [key.id, key.file, key.server, key.name, key.value ?? key.item].every(
    (field) => typeof field === "string",
  ) &&
  isRepository(objectOr(key.project).repository);

/** Unlike our other files, this one can't be rebuilt, so a damaged one is never taken for an empty one. */
export function parseKeys(text: string | undefined, path: string): StoredKey[] {
  if (text === undefined) return [];

  const { version, keys } = objectOr(parseJson(text.trim()));
  if (typeof version === "number" && version > KEYS_VERSION)
    throw new Failure(`${path} is from a newer mcp-manager`, "Update this one.");

  const isSound = Array.isArray(keys) && keys.every(isKey);
  const current = isSound && (version === KEYS_VERSION ? keys : migrateKeys(version, keys, path));
  if (current) return current;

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
