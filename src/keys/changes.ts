import { randomUUID } from "node:crypto";
import type { Places } from "../files/places.ts";
import { readText } from "../files/read.ts";
import { updateFile } from "../files/write.ts";
import { LIMITS } from "../model/limits.ts";
import { Failure } from "../model/problem.ts";
import type { Settings } from "../model/schema.ts";
import { KEYS_VERSION, keysPath, type Owner, parseKeys, type StoredKey } from "./store.ts";

/** A key with a value, or one that shares the keychain item of an earlier key. */
export type NewKey = Owner & Pick<StoredKey, "name" | "value" | "item" | "expires">;

/** Where new values go. */
export type Shelf = Settings["secretStore"];

export const allKeys = (places: Places): StoredKey[] =>
  parseKeys(readText(keysPath(places)), keysPath(places));

async function update(places: Places, change: (keys: StoredKey[]) => StoredKey[]): Promise<void> {
  const path = keysPath(places);
  await updateFile(path, (text) => {
    const keys = change(parseKeys(text, path));
    if (text === undefined && keys.length === 0) return text;
    return `${JSON.stringify({ version: KEYS_VERSION, keys }, null, 2)}\n`;
  });
}

async function shelved(places: Places, shelf: Shelf, given: NewKey): Promise<StoredKey> {
  const { value, ...key } = { ...given, id: randomUUID() };
  if (value === undefined) return key;
  if (shelf !== "keychain") return { ...key, value };
  const { keep } = await import("./keychain.ts");
  await keep(key.id, `mcp-manager: ${key.name} for ${key.server}`, value, places);
  return { ...key, item: key.id };
}

/** Stores all or none, and returns their ids. Of two keys with one name, the newer is used. */
export async function addKeys(places: Places, shelf: Shelf, given: NewKey[]): Promise<string[]> {
  const long = given.find(({ value = "", expires }) => !expires && value.length > LIMITS.keyLength);
  if (long)
    throw new Failure(
      `The key ${long.name} is longer than ${LIMITS.keyLength / 1024} KB`,
      "Put it in a file, and give the server that file's path.",
    );
  const added: StoredKey[] = [];
  try {
    for (const key of given) added.push(await shelved(places, shelf, key));
    if (added.length > 0) await update(places, (keys) => [...keys, ...added]);
  } catch (error) {
    await eraseItems(
      places,
      added.filter(({ id, item }) => id === item),
      [],
    ).catch(() => {});
    throw error;
  }
  return added.map(({ id }) => id);
}

/** Takes keys out of use, for as long as an undo may need them, or puts them back. */
export async function setRetired(places: Places, ids: string[], isRetired: boolean): Promise<void> {
  if (ids.length === 0) return;
  const [chosen, expires] = [
    new Set(ids),
    isRetired ? Date.now() + LIMITS.secretUndoMs : undefined,
  ];
  await update(places, (keys) =>
    keys.map((key) => (chosen.has(key.id) ? { ...key, expires } : key)),
  );
}

async function eraseItems(places: Places, gone: StoredKey[], kept: StoredKey[]): Promise<void> {
  const itemsOf = (keys: StoredKey[]): Set<string> =>
    new Set(keys.flatMap(({ item }) => item ?? []));
  for (const item of itemsOf(gone).difference(itemsOf(kept)))
    await (await import("./keychain.ts")).erase(item, places);
}

/** The keychain comes first, so that no item is left that we no longer know of. */
export async function deleteKeys(
  places: Places,
  matches: (key: StoredKey) => boolean,
): Promise<void> {
  const { gone = [], kept = [] } = Object.groupBy(allKeys(places), (key) =>
    matches(key) ? "gone" : "kept",
  );
  if (gone.length === 0) return;
  await eraseItems(places, gone, kept);
  const ids = new Set(gone.map(({ id }) => id));
  await update(places, (keys) => keys.filter(({ id }) => !ids.has(id)));
}
