import { join } from "node:path";
import type { Places } from "../../shared/files/places.ts";
import { readText } from "../../shared/files/read.ts";
import { isObject, objectOr, parseJson } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";
import { migrateKeys } from "./migrations.ts";

const KEYS_VERSION = 2;

/** The `expires` of a record that is out of use and has no value to delete. */
export const NEVER_EXPIRES = Number.MAX_SAFE_INTEGER;

/** A project's config file that has used a key. The ids come from `identifyFolder`. */
export interface KeyCheckout {
  file: string;
  /** The id of the checkout's top folder. */
  topId?: string | undefined;
  /** The id of the project's folder, which may be below the top. */
  folderId?: string | undefined;
}

/** The repository in which a key was entered. */
export interface KeyRepository {
  /** The id of its git folder. */
  id?: string | undefined;
  firstCommit: string;
  /** Where it was cloned from. */
  origin?: string | undefined;
  mainCheckout: string;
  /** The path of the server's file, from the top of a checkout. */
  path: string;
  checkouts: KeyCheckout[];
}

export interface KeyProject {
  folderId?: string | undefined;
  /** Absent while the project has no repository, or no commit. */
  repository?: KeyRepository | undefined;
}

/** The one server that may have a key. */
export interface KeyOwner {
  /** The file that defines it, with `~` for the home. */
  file: string;
  server: string;
  /** The scheme, host and port of a remote server. */
  origin?: string | undefined;
  /** Set for a project's server, which is then known by more than its file's path. */
  project?: KeyProject | undefined;
  /** The projects where the user has said that the key is not theirs. See `getDeclineId`. */
  declinedBy?: string[] | undefined;
}

export interface StoredKey extends KeyOwner {
  /** The history names the key by this. */
  id: string;
  name: string;
  /** Absent when it is in the keychain. */
  value?: string;
  /** The id of its item in the keychain. Each new value gets a new item. */
  item?: string;
  /** Set when the key is retired: it is out of use, and is kept until this time for an undo. */
  expires?: number | undefined;
  /** The key expired, so its value is gone. If an undo brings its server back, the server asks for a new key. */
  isLost?: true;
  /**
   * Set on a marker, which has no value and never expires. It records that the key with this id left
   * a repository's server. Other branches and clones may still have that server, and there the marker
   * stops it from using the environment's variable.
   */
  markerFor?: string;
  /** For a key with no `project`: a folder that was made after this time is not the one that it was stored for. */
  storedBefore?: number | undefined;
}

export const getKeyStorePath = ({ dataDir }: Places): string => join(dataDir, "secrets.json");

const isRepository = (value: unknown): boolean =>
  value === undefined ||
  (isObject(value) && typeof value.path === "string" && Array.isArray(value.checkouts));

const isKey = (key: unknown): key is StoredKey =>
  isObject(key) &&
  [key.id, key.file, key.server, key.name, key.value ?? key.item].every(
    (field) => typeof field === "string",
  ) &&
  isRepository(objectOr(key.project).repository);

/** Unlike our other files, this one can't be rebuilt, so we never treat a damaged one as empty. */
export function parseKeys(text: string | undefined, path: string): StoredKey[] {
  if (text === undefined) return [];

  const { version, keys } = objectOr(parseJson(text.trim()));
  if (typeof version === "number" && version > KEYS_VERSION)
    throw new Failure(`${path} is from a newer mcp-manager`, "Update mcp-manager to read it.");

  if (Array.isArray(keys) && keys.every(isKey)) {
    const current = version === KEYS_VERSION ? keys : migrateKeys(version, keys, path);
    if (current) return current;
  }

  throw new Failure(`${path} is damaged`, "Correct it, or move it away and enter the keys again.");
}

export const printKeys = (keys: StoredKey[]): string =>
  `${JSON.stringify({ version: KEYS_VERSION, keys }, null, 2)}\n`;

/** Includes retired keys and markers. */
export const readAllKeys = (places: Places): StoredKey[] =>
  parseKeys(readText(getKeyStorePath(places)), getKeyStorePath(places));

/** The keys in use, oldest first. */
export function readKeys(places: Places): StoredKey[] {
  return readAllKeys(places).filter(({ expires }) => !expires);
}

/** All that decides which value a server's variable gets. */
export function readKeysAndMarkers(places: Places): StoredKey[] {
  return readAllKeys(places).filter(({ expires, markerFor }) => !expires || markerFor);
}

export async function readKeyValue(
  { name, value, item = "" }: StoredKey,
  places: Places,
  signal?: AbortSignal,
): Promise<string> {
  if (value !== undefined) return value;

  const { readItem } = await import("./keychain.ts");

  return readItem(item, name, places, signal);
}
