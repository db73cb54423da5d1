import { randomUUID } from "node:crypto";
import type { Places } from "../files/places.ts";
import { readText } from "../files/read.ts";
import { updateFile } from "../files/write.ts";
import { LIMITS } from "../model/limits.ts";
import { Failure } from "../model/problem.ts";
import type { Settings } from "../model/schema.ts";
import { KEYS_VERSION, keysPath, type Owner, parseKeys, type StoredKey } from "./store.ts";

export type NewKey = Owner & Pick<StoredKey, "name" | "expires"> & { value: string };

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

async function shelved(
  places: Places,
  shelf: Shelf,
  given: NewKey,
  id: string,
): Promise<StoredKey> {
  const { value, ...key } = { ...given, id };
  if (!key.expires && value.length > LIMITS.keyLength)
    throw new Failure(
      `The key ${key.name} is longer than ${LIMITS.keyLength / 1024} KB`,
      "Put it in a file, and give the server that file's path.",
    );
  if (shelf !== "keychain") return { ...key, value };
  const [{ keep }, item] = [await import("./keychain.ts"), randomUUID()];
  await keep(item, `mcp-manager: ${key.name} for ${key.server}`, value, places);
  return { ...key, item };
}

/** Stores all or none, and returns their ids. Of two keys with one name, the newer is used. */
export async function addKeys(places: Places, shelf: Shelf, given: NewKey[]): Promise<string[]> {
  const added: StoredKey[] = [];
  try {
    for (const key of given) added.push(await shelved(places, shelf, key, randomUUID()));
    if (added.length > 0) await update(places, (keys) => [...keys, ...added]);
  } catch (error) {
    await eraseItems(places, added).catch(() => {});
    throw error;
  }
  return added.map(({ id }) => id);
}

/** Gives a key a new value, or moves its value to another shelf. */
export async function replaceKey(
  places: Places,
  shelf: Shelf,
  old: StoredKey,
  value: string,
): Promise<void> {
  const { id, item, ...rest } = old;
  const next = await shelved(places, shelf, { ...rest, value }, id);
  await update(places, (keys) => [...keys.filter((key) => key.id !== id), next]);
  // The keychain may have lost the old item, or be out of reach by now.
  await eraseItems(places, [old]).catch(() => {});
}

export type Place = Pick<Owner, "file" | "server">;

/** Gives the keys of a server that was renamed or moved to what it is now. */
export async function handOver(places: Places, from: Place, to: Place): Promise<void> {
  const isIts = ({ file, server, expires }: StoredKey): boolean =>
    !expires && file === from.file && server === from.server;
  if (allKeys(places).some(isIts))
    await update(places, (keys) => keys.map((key) => (isIts(key) ? { ...key, ...to } : key)));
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

async function eraseItems(places: Places, keys: StoredKey[]): Promise<void> {
  for (const { item } of keys) if (item) await (await import("./keychain.ts")).erase(item, places);
}

/** The keychain comes first, so that no item is left that we no longer know of. */
export async function deleteKeys(
  places: Places,
  matches: (key: StoredKey) => boolean,
): Promise<void> {
  const gone = allKeys(places).filter(matches);
  if (gone.length === 0) return;
  await eraseItems(places, gone);
  const ids = new Set(gone.map(({ id }) => id));
  await update(places, (keys) => keys.filter(({ id }) => !ids.has(id)));
}
