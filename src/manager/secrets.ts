// The user's own commands on stored keys.
import { existsSync } from "node:fs";
import { editEntry, patchesBetween, unlessChanged } from "../config/edits.ts";
import { sealHistory, unseal } from "../config/history/history.ts";
import { type Entry, entriesOf, entryOf, keysOf, keysUnder, ownerOf } from "../config/key-owner.ts";
import { stowSecrets } from "../config/stow.ts";
import { variablesIn } from "../config/values.ts";
import { expandHome } from "../files/places.ts";
import { addKeys, allKeys, deleteKeys, replaceKey, setRetired } from "../keys/changes.ts";
import { readKeys, type StoredKey, valueOfKey } from "../keys/store.ts";
import { needsReview } from "../model/describe.ts";
import { Failure, UsageFailure } from "../model/problem.ts";
import type { Server } from "../model/server.ts";
import { didYouMean, plural } from "../model/text.ts";
import type { Files } from "./doors.ts";
import { keyEditFor, shelfName, storedNotes, unstoredNotes } from "./key-edits.ts";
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
  const [owner, keys] = [ownerOf(entry, places), keysOf(readKeys(places), entry, places)];
  const hostNames = variablesIn(owner.origin);
  const unknown = hostNames.find((each) => each !== name && !keys.some((key) => key.name === each));
  if (unknown && !hostNames.includes(name))
    throw new Failure(
      `${unknown} says where ${server.name} is, and a key belongs to one origin`,
      `Export or store ${unknown} first.`,
    );
  const old = keys.find((key) => key.name === name);
  const isNewHost =
    old && hostNames.includes(name) && value !== (await valueOfKey(old, places).catch(() => ""));
  const stale = isNewHost ? keys.filter((key) => !hostNames.includes(key.name)) : [];
  await setRetired(
    places,
    stale.map(({ id }) => id),
    true,
  );
  if (old) await replaceKey(places, settings.secretStore, old, value);
  else await addKeys(places, settings.secretStore, [{ ...owner, name, value }]);
  await sealHistory(places, { values: [value], shelf: settings.secretStore }).catch(() => {});
  manager.reload();
  return `Stored ${name} for ${server.name} in ${shelfName(settings)}${stale.length > 0 ? ". Its address has changed, so enter its other keys again" : ""}`;
}

/** The keys of the files in use here, also those whose server has gone, and of files that have gone. */
export function keysHere({ places, store }: Files): StoredKey[] {
  const { sources, servers } = store.getState();
  const all = [...sources, ...[...servers.values()].map(({ origin }) => origin.source)];
  const keys = readKeys(places);
  return keys.filter(
    (key) =>
      !existsSync(expandHome(key.file, places.home)) ||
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
  const value = await valueOfKey(found, places).catch(() => undefined);
  if (value) await unseal(places, value);
  await deleteKeys(
    places,
    (key) => key.file === found.file && key.server === server && key.name === name,
  );
  manager.reload();
  return `Deleted ${name} of ${server}`;
}

/** Takes keys from the file to the keychain, or back, after the setting has changed. Returns how many. */
export async function reshelve({ places, store }: Files, servers: Server[]): Promise<number> {
  const shelf = store.getState().settings.secretStore;
  const all = allKeys(places).filter(({ item }) => (item !== undefined) !== (shelf === "keychain"));
  const inUse = servers
    .flatMap(entriesOf)
    .flatMap((entry) => keysUnder(all, entry, places))
    .filter(({ expires }) => !expires);
  for (const key of inUse) await replaceKey(places, shelf, key, await valueOfKey(key, places));
  // What is kept for an undo goes too, or ends now.
  for (const key of inUse.length > 0 ? all.filter(({ expires }) => expires) : [])
    await valueOfKey(key, places)
      .then((value) => replaceKey(places, shelf, key, value))
      .catch(() => deleteKeys(places, ({ id }) => id === key.id));
  return inUse.length;
}

/** Moves the literal secrets of these servers into the store, as one action. A shadowed entry's are in a file too. */
export async function moveSecrets(
  manager: Files,
  servers: Server[],
  { dryRun }: SaveOptions,
): Promise<Saved[]> {
  const { places, store } = manager;
  const entries = servers
    .filter(({ trusted }) => trusted)
    .flatMap(entriesOf)
    .filter(({ source }) => source.isFile);
  const [saved, action] = [[] as Saved[], crypto.randomUUID()];
  for (const inFile of Map.groupBy(entries, ({ source }) => source.path).values()) {
    const all = inFile.map((from) => ({
      from,
      ...stowSecrets({ name: from.name, entry: from.raw }, from.source),
    }));
    const moving = all.filter(({ keys }) => Object.keys(keys).length > 0);
    const { source } = inFile[0] as Entry;
    const values = moving.map(({ keys }) => keys);
    const notes = [
      ...storedNotes({ source }, moving, store.getState().settings, dryRun),
      ...all.flatMap(({ from, entry }) => unstoredNotes(from.name, entry)),
      ...(moving.length > 0 && source.project
        ? ["If that file was ever committed, change the keys too."]
        : []),
    ];
    if (notes.length === 0) continue;
    const edits = moving.map(({ from: { name, raw }, entry }) =>
      editEntry(name, unlessChanged(raw, patchesBetween(raw, entry))),
    );
    const whose = moving.length === 1 ? moving[0]?.from.name : plural(moving.length, "server");
    const edit = {
      summary: `Moved ${plural(values.flatMap(Object.keys).length, "secret")} of ${whose} to the store`,
      source,
      // An entry that is waiting must not be vouched for.
      name:
        moving.find(({ from }) => servers.some(({ name, hold }) => hold && name === from.name))
          ?.from.name ?? "",
      change: (text: string) => edits.reduce((current, each) => each(current, source.path), text),
      keys: keyEditFor(
        places,
        moving.map(({ from, entry, keys }) => ({
          from,
          to: { ...from, raw: entry },
          values: keys,
        })),
      ),
      notes,
    };
    saved.push(await save(manager, edit, { dryRun, action }));
  }
  return saved;
}
