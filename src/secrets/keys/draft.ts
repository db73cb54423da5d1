// The key store as a change would leave it. Nothing here writes a file.
import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Places } from "../../shared/files/places.ts";
import { readText } from "../../shared/files/read.ts";
import { LIMITS } from "../../shared/limits.ts";
import { Failure } from "../../shared/problem.ts";
import {
  getKeyStorePath,
  type KeyOwner,
  NEVER_EXPIRES,
  parseKeys,
  printKeys,
  readAllKeys,
  readKeyValue,
  type StoredKey,
} from "./store.ts";

export type NewKey = KeyOwner & Pick<StoredKey, "name" | "expires"> & { value: string };

/** Where new values go. */
export type SecretBackend = "file" | "keychain" | undefined;

/** A server, by the file that defines it and its name. */
export type ServerPlace = Pick<KeyOwner, "file" | "server" | "project">;

const listItems = (keys: StoredKey[]): string[] => keys.flatMap(({ item }) => item ?? []);

/** A longer key would be stored, and then stop its server from starting. */
export function checkKeyLength({ name, value }: Pick<NewKey, "name" | "value">): void {
  const limit = process.platform === "win32" ? LIMITS.keyBytesOnWindows : LIMITS.keyBytes;
  if (Buffer.byteLength(value) <= limit) return;

  throw new Failure(
    `The key ${name} is longer than ${limit / 1024} KB, which is too long to pass to a program`,
    "Nothing was changed. Put it in a file, and give the server that file's path.",
  );
}

export class KeyStoreDraft {
  readonly #places: Places;
  readonly #backend: SecretBackend;
  /** Read at the first use, so that a damaged store stops no change that leaves it alone. */
  #original: { text: string | undefined; keys: StoredKey[] } | undefined;
  #keys: StoredKey[] | undefined;
  /** The values that must be put in the keychain, by item. */
  readonly #newItems = new Map<string, string>();

  constructor(places: Places, backend: SecretBackend) {
    this.#places = places;
    this.#backend = backend;
  }

  get keys(): StoredKey[] {
    if (!this.#keys) {
      const path = getKeyStorePath(this.#places);
      const text = readText(path);

      this.#keys = parseKeys(text, path);
      this.#original = { text, keys: [...this.#keys] };
    }

    return this.#keys;
  }

  get usesKeychain(): boolean {
    return this.#backend === "keychain";
  }

  #withValue(key: Omit<StoredKey, "value" | "item">, value: string): StoredKey {
    if (!this.usesKeychain) return { ...key, value };

    const item = randomUUID();
    this.#newItems.set(item, value);

    return { ...key, item };
  }

  async readValue(key: StoredKey): Promise<string> {
    return this.#newItems.get(key.item ?? "") ?? readKeyValue(key, this.#places);
  }

  /** Returns the key's id. Of two keys with one name, the newer is used. */
  add({ value, ...key }: NewKey): string {
    const id = randomUUID();
    this.keys.push(this.#withValue({ ...key, id }, value));

    return id;
  }

  /** A retired key is out of use, and is kept for as long as an undo may need it. */
  setRetired(ids: string[], isRetired: boolean): void {
    const expires = isRetired ? Date.now() + LIMITS.secretUndoMs : undefined;

    this.update(new Set(ids), { expires });
  }

  /** See `StoredKey.markerFor`. The new marker replaces an older one for the same server and variable. */
  addMarker(id: string): void {
    const key = this.keys.find((stored) => stored.id === id);
    if (!key) return;

    const { file, server, name, origin, project, storedBefore, declinedBy } = key;
    const place = { file, server, name, origin, project, storedBefore, declinedBy };
    const isOlderMarker = (other: StoredKey): boolean =>
      other.markerFor !== undefined &&
      other.server === server &&
      other.name === name &&
      other.origin === origin &&
      other.file === file &&
      isDeepStrictEqual(other.project, project);

    this.#keys = [
      ...this.keys.filter((other) => !isOlderMarker(other)),
      { ...place, id: randomUUID(), value: "", markerFor: id, expires: NEVER_EXPIRES },
    ];
  }

  listIdsAt({ file, server }: ServerPlace): string[] {
    return this.keys
      .filter((key) => key.file === file && key.server === server && !key.markerFor)
      .map(({ id }) => id);
  }

  /** Moves the keys of a renamed or moved server along with it. Retired keys move too, since an undo may restore them. */
  changeOwner(from: ServerPlace, to: ServerPlace, staying: string[]): void {
    const moving = new Set(this.listIdsAt(from)).difference(new Set(staying));

    this.update(moving, { ...to, project: to.project, storedBefore: undefined });
  }

  update(ids: Set<string>, fields: Partial<StoredKey>): void {
    this.#keys = this.keys.map((key) => (ids.has(key.id) ? { ...key, ...fields } : key));
  }

  /** Throws if the keychain is locked, because the value would stay in it. */
  async delete(matches: (key: StoredKey) => boolean): Promise<void> {
    for (const item of listItems(this.keys.filter(matches)))
      await (await import("./keychain.ts")).checkUnlocked(item, this.#places);

    this.#keys = this.keys.filter((key) => !matches(key));
  }

  /** Takes a value from the file to the keychain, or back. */
  async moveToBackend(id: string): Promise<void> {
    const old = this.keys.find((key) => key.id === id);
    if (!old) return;

    const { value: _value, item: _item, ...fields } = old;
    const moved = this.#withValue(fields, await this.readValue(old));

    this.#keys = this.keys.map((key) => (key === old ? moved : key));
  }

  /** The keychain items that the change adds or drops. Once it is saved or taken back, the unused ones must be erased. */
  listChangedItems(): string[] {
    const before = new Set(listItems(this.#original?.keys ?? []));

    return [...before.symmetricDifference(new Set(listItems(this.#keys ?? [])))];
  }

  async saveNewItems(): Promise<void> {
    for (const { item = "", name, server } of this.#keys ?? []) {
      const value = this.#newItems.get(item);
      if (value === undefined) continue;

      const { writeItem } = await import("./keychain.ts");
      await writeItem(item, `mcp-manager: ${name} for ${server}`, value, this.#places);
    }
  }

  /**
   * The store's text before, during and after the change. Undefined when it doesn't change.
   * While config files change, the store has both the old and the new keys, so that no server falls back to the environment.
   */
  getTexts():
    | { before: string | undefined; during: string | undefined; after: string }
    | undefined {
    if (!this.#original || !this.#keys) return undefined;

    const { text: before, keys: old } = this.#original;
    const after = printKeys(this.#keys);
    if (after === printKeys(old)) return undefined;

    const oldIds = new Set(old.map(({ id }) => id));
    const unchanged = new Set(old);
    const added = this.#keys
      .filter((key) => !key.expires && !unchanged.has(key))
      .map((key) => (oldIds.has(key.id) ? { ...key, id: randomUUID() } : key));

    return {
      before,
      during: added.length > 0 ? printKeys([...old, ...added]) : before,
      after,
    };
  }
}

/** Erases each of these keychain items that no stored key uses. */
export async function eraseUnusedItems(places: Places, items: string[]): Promise<void> {
  if (items.length === 0) return;

  const { eraseItem } = await import("./keychain.ts");
  const used = new Set(listItems(readAllKeys(places)));

  for (const item of items) if (!used.has(item)) await eraseItem(item, places);
}
