// The user's own commands on stored keys.
import { editEntry, patchesBetween, unlessChanged } from "../config/edits.ts";
import { sealHistory } from "../config/history/history.ts";
import { entryOf, keysOf, keysUnder, ownerOf } from "../config/key-owner.ts";
import { holdsSecret, stowSecrets } from "../config/stow.ts";
import { variablesIn } from "../config/values.ts";
import { addKeys, deleteKeys } from "../keys/changes.ts";
import { readKeys, type StoredKey, valueOfKey } from "../keys/store.ts";
import { needsReview } from "../model/describe.ts";
import { Failure, UsageFailure } from "../model/problem.ts";
import type { Server } from "../model/server.ts";
import { didYouMean, plural } from "../model/text.ts";
import type { Files } from "./doors.ts";
import { keyEditFor, shelfName, storedNotes } from "./key-edits.ts";
import { type Saved, type SaveOptions, save } from "./saver.ts";

/** Throws when a key of that name can't be stored for it, so that nobody types one in vain. */
export function checkKeyName(server: Server, name: string): void {
  if (!/^[A-Za-z_]\w*$/.test(name))
    throw new UsageFailure(
      "A key's name may hold only letters, digits and _",
      "Give the name alone; the value is asked for, or read from stdin.",
    );
  if (needsReview(server))
    throw new Failure(
      `You have not yet let ${server.name} run, and a key would go to whatever it is`,
      server.trusted ? "Start it in the manager first." : "Review it with `mcp-manager trust`.",
    );
  const used = variablesIn(server.raw);
  if (used.includes(name)) return;
  throw new Failure(
    `The entry of ${server.name} doesn't use that name`,
    didYouMean(name, used) ??
      (used.length > 0
        ? `It uses ${used.join(", ")}.`
        : "Write ${NAME} where the key goes, or type the key into the manager's Edit form."),
  );
}

/** Returns what to tell the user. `server` is what they were shown. */
export async function setKey(
  manager: Files,
  server: Server,
  name: string,
  typed: string,
): Promise<string> {
  const { places, store } = manager;
  const { settings } = store.getState();
  checkKeyName(server, name);
  // A pasted key brings spaces or a line end along, and a header that has one is refused.
  const value = typed.trim().replaceAll("\r\n", "\n");
  if (value === "" || value.includes("\0"))
    throw new Failure(
      value ? "The key is not UTF-8 text" : "The key is empty",
      "Nothing was stored.",
    );
  const entry = entryOf(server);
  const old = keysUnder(readKeys(places), entry, places).filter((key) => key.name === name);
  await addKeys(places, settings.secretStore, [{ ...ownerOf(entry, places), name, value }]);
  // Its item may be one that the keychain has lost, or can no longer be asked about.
  await deleteKeys(places, ({ id }) => old.some((key) => key.id === id)).catch(() => {});
  await sealHistory(places, { values: [value], shelf: settings.secretStore }).catch(() => {});
  manager.reload();
  return `Stored ${name} for ${server.name} in ${shelfName(settings)}`;
}

/** The keys of the files in use here, also those whose server has gone. */
export function keysHere({ places, store }: Files): StoredKey[] {
  const { sources, servers } = store.getState();
  const all = [...sources, ...[...servers.values()].map(({ origin }) => origin.source)];
  const keys = readKeys(places);
  return keys.filter((key) =>
    all.some((source) => keysUnder([key], { name: key.server, source }, places).length > 0),
  );
}

/** Deletes it for good, with any copy that was kept for an undo. */
export async function removeKey(manager: Files, server: string, name: string): Promise<string> {
  const { places, store } = manager;
  const named = keysHere(manager).filter((key) => key.server === server);
  const current = store.getState().servers.get(server);
  const its = current ? keysUnder(named, entryOf(current), places) : [];
  const found = [...its, ...named].find((key) => key.name === name);
  if (!found)
    throw new Failure(
      `No key of that name is stored for ${server}`,
      didYouMean(
        name,
        named.map((key) => key.name),
      ) ?? "`mcp-manager secret list` shows them all.",
    );
  await deleteKeys(
    places,
    (key) => key.file === found.file && key.server === server && key.name === name,
  );
  manager.reload();
  return `Deleted ${name} of ${server}`;
}

/** Takes keys from the file to the keychain, or back, after the setting has changed. Returns how many. */
async function reshelve({ places, store }: Files, keys: StoredKey[]): Promise<number> {
  const shelf = store.getState().settings.secretStore;
  const misplaced = keys.filter(({ item }) => (item !== undefined) !== (shelf === "keychain"));
  for (const { id, item, ...key } of misplaced) {
    const value = await valueOfKey({ ...key, id, item }, places);
    await addKeys(places, shelf, [{ ...key, value }]);
    await deleteKeys(
      places,
      (other) =>
        other.id === id ||
        (other.value === value && shelf === "keychain" && other.expires !== undefined),
    );
  }
  return misplaced.length;
}

/** Moves the literal secrets of these servers into the store, as one action. */
export async function moveSecrets(
  manager: Files,
  servers: Server[],
  { dryRun }: SaveOptions,
): Promise<Saved[]> {
  const { places, store } = manager;
  const { settings } = store.getState();
  const [all, action] = [[] as Saved[], crypto.randomUUID()];
  for (const server of servers.filter(({ origin, trusted }) => origin.source.isFile && trusted)) {
    // An entry that another one shadows has its secrets in a file all the same.
    for (const { source, raw } of [{ ...server.origin, raw: server.raw }, ...server.shadows]) {
      if (!source.isFile) continue;
      const { name } = server;
      const from = { name, source, raw };
      const stored = keysOf(readKeys(places), from, places);
      const moved = dryRun ? 0 : await reshelve(manager, stored);
      const { entry, keys: values } = stowSecrets({ name, entry: raw }, source);
      const count = Object.keys(values).length;
      const notes = [
        ...storedNotes(from, [values], settings, dryRun),
        ...(moved > 0
          ? [`Moved ${plural(moved, "stored key")} of ${name} to ${shelfName(settings)}.`]
          : []),
        ...(holdsSecret(entry)
          ? [
              `${name} still holds a secret, in a script or a command: put a \${VARIABLE} there, and store that.`,
            ]
          : []),
        ...(count > 0 && source.project
          ? ["If that file was ever committed, change the key too."]
          : []),
      ];
      if (notes.length === 0) continue;
      const edit = editEntry(name, unlessChanged(raw, patchesBetween(raw, entry)));
      const change = (text: string): string => edit(text, source.path);
      const keys = keyEditFor(places, [{ from, to: { ...from, raw: entry }, values }]);
      const summary = `Moved ${plural(count, "secret")} of ${name} to the store`;
      all.push(
        await save(manager, { summary, source, name, change, keys, notes }, { dryRun, action }),
      );
    }
  }
  manager.reload();
  return all;
}
