// The user's own commands on stored keys.

import { existsSync } from "node:fs";
import { approveEditedEntry } from "../../changes/approving.ts";
import type { Change, ChangeSet, HistoryEdit } from "../../changes/change-set.ts";
import { configFile } from "../../changes/context.ts";
import { stowSecrets } from "../../changes/extract-secrets.ts";
import {
  planKeyEdits,
  retireKeys,
  shelfName,
  storedNotes,
  unstoredNotes,
  withCheckoutsOf,
} from "../../changes/key-edits.ts";
import { needsReview, shellWord } from "../../config/describe.ts";
import { patchesBetween, unlessChanged } from "../../config/edits.ts";
import {
  type Entry,
  entriesOf,
  entryOf,
  findDoubtfulKeys,
  identifyOwner,
  keysOf,
  keysUnder,
  matchSource,
} from "../../config/key-owner.ts";
import type { Server, Source } from "../../config/server.ts";
import { variablesIn } from "../../config/values.ts";
import type { Files } from "../../runtime/interfaces.ts";
import { readAllKeys, readKeys, type StoredKey, valueOfKey } from "../../secrets/keys/store.ts";
import { expandHome } from "../../shared/files/places.ts";
import { Failure, UsageFailure } from "../../shared/problem.ts";
import { didYouMean, plural, tildePath } from "../../shared/text.ts";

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

/** `server` is what the user was shown. */
export async function planSetKey(
  manager: Files,
  server: Server,
  name: string,
  typed: string,
): Promise<ChangeSet> {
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
  const [owner, keys] = [identifyOwner(entry, places), keysOf(readKeys(places), entry, places)];
  const hostNames = variablesIn(owner.origin);
  const unknown = hostNames.find((each) => each !== name && !keys.some((key) => key.name === each));
  if (unknown && !hostNames.includes(name))
    throw new Failure(
      `${unknown} says where ${server.name} is, and a key belongs to one origin`,
      `Export or store ${unknown} first.`,
    );
  const old = keys.find((key) => key.name === name);
  const isSame = old !== undefined && value === (await valueOfKey(old, places).catch(() => ""));
  const isNewHost = old && hostNames.includes(name) && !isSame;
  const stale = isNewHost ? keys.filter((key) => !hostNames.includes(key.name)) : [];
  const notes = stale.length > 0 ? ["Its address has changed, so enter its other keys again."] : [];

  return [
    {
      summary: `Stored ${name} for ${server.name} in ${shelfName(settings)}`,
      secrets: [
        ...retireKeys([...(old ? [old] : []), ...stale]),
        { kind: "add", key: { ...withCheckoutsOf(owner, old), name, value } },
      ],
      notes: () => notes,
      history: { kind: "record", scope: [configFile(manager, entry.source, server.name).path] },
    },
  ];
}

/** Gives this project a key that was stored for one which may be the same. The other project keeps its own. */
export function planReuseKey(manager: Files, server: Server, name: string): ChangeSet {
  const { places } = manager;
  const entry = entryOf(server);
  checkKeyName(server, name);

  const doubtful = findDoubtfulKeys(readKeys(places), entry, places);
  const key = doubtful.findLast((each) => each.name === name && !each.isLost);

  if (!key)
    throw new Failure(
      `No key ${name} of a project like this one is waiting to be reused`,
      `Store one with \`mcp-manager secret set ${shellWord(server.name)} ${name}\`.`,
    );

  return [
    {
      summary: `Gave ${server.name} the ${name} that was stored for ${key.file}`,
      secrets: [
        { kind: "copy", id: key.id, to: { ...identifyOwner(entry, places), origin: key.origin } },
      ],
      history: { kind: "record", scope: [entry.source.path] },
    },
  ];
}

/** The keys of the files in use here, also those whose server has gone, and of files that have gone. */
export function keysHere(
  { places, store }: Files,
  keys: StoredKey[] = readKeys(places),
): StoredKey[] {
  const { sources, servers } = store.getState();
  const all = [
    ...new Set([...sources, ...[...servers.values()].map(({ origin }) => origin.source)]),
  ];
  return keys.filter(
    (key) =>
      !existsSync(expandHome(key.file, places.home)) ||
      all.some(
        (source) =>
          key.file === tildePath(source.path, places.home) ||
          matchSource(key, source, places) !== "other",
      ),
  );
}

/** Deletes it for good, with any copy that was kept for an undo. */
export function planRemoveKey(manager: Files, server: string, name: string): ChangeSet {
  const { places, store } = manager;
  const named = keysHere(manager, readAllKeys(places)).filter((key) => key.server === server);
  const current = store.getState().servers.get(server);
  const its = current ? keysUnder(named, entryOf(current), places) : [];
  const candidates = (its.some((key) => key.name === name) ? its : named).filter(
    (key) => key.name === name,
  );
  const found = candidates.find(({ expires }) => !expires) ?? candidates[0];
  if (!found)
    throw new Failure(
      `No key of that name is stored for ${server}`,
      didYouMean(
        name,
        named.map((key) => key.name),
      ) ?? "`mcp-manager secret list` shows them all.",
    );

  const copies = candidates.filter((key) => its.includes(key) || key.file === found.file);

  return [
    {
      summary: `Deleted ${name} of ${server}`,
      secrets: [{ kind: "delete", ids: copies.map(({ id }) => id) }],
      history: recordAsFinal(manager, "a key is deleted for good"),
    },
  ];
}

/** Shows where the user's own file is in use, which is everywhere. */
const recordAsFinal = ({ targets }: Files, whyNoUndo: string): HistoryEdit => ({
  kind: "record",
  scope: [targets.user.path],
  whyNoUndo,
});

/** Takes keys from the file to the keychain, or back, after the setting has changed. */
export function moveToChosenStore(manager: Files, servers: Server[]): ChangeSet {
  const { places, store } = manager;
  const { settings } = store.getState();
  const wantsKeychain = settings.secretStore === "keychain";

  const misplaced = readAllKeys(places).filter(
    ({ item, isLost }) => !isLost && (item !== undefined) !== wantsKeychain,
  );
  const inUse = servers
    .flatMap(entriesOf)
    .flatMap((entry) => keysUnder(misplaced, entry, places))
    .filter(({ expires }) => !expires);
  if (inUse.length === 0) return [];

  const keptForUndo = misplaced.filter(({ expires }) => expires);

  return [
    {
      summary: `Moved ${plural(inUse.length, "stored key")} to ${shelfName(settings)}`,
      secrets: [{ kind: "change-backend", ids: [...inUse, ...keptForUndo].map(({ id }) => id) }],
      history: recordAsFinal(
        manager,
        'keys go back when you change "settings.secretStore" and move them again',
      ),
    },
  ];
}

/** Undefined when the file's entries hold no literal secret. */
function moveSecretsOfFile(manager: Files, entries: Entry[], source: Source): Change | undefined {
  const all = entries.map((from) => ({
    from,
    ...stowSecrets({ name: from.name, entry: from.raw }, source),
  }));
  const moving = all.filter(({ keys }) => Object.keys(keys).length > 0);
  const unstored = all.flatMap(({ from, entry }) => unstoredNotes(from.name, entry));
  if (moving.length === 0 && unstored.length === 0) return undefined;

  const file = configFile(manager, source);
  const files = moving.map(({ from: { name, raw }, entry }) => ({
    file,
    server: name,
    editEntry: () => ({ name, edit: unlessChanged(raw, patchesBetween(raw, entry)) }),
  }));
  const changes = moving.map(({ from, entry, keys }) => ({
    from,
    to: { ...from, raw: entry },
    values: keys,
  }));

  const count = moving.flatMap(({ keys }) => Object.keys(keys)).length;
  const whose = moving.length === 1 ? moving[0]?.from.name : plural(moving.length, "server");
  const mayBeCommitted = moving.length > 0 && source.project !== undefined;

  return {
    summary: `Moved ${plural(count, "secret")} of ${whose} to the store`,
    files: files.length > 0 ? files : [{ file, editText: (text) => text }],
    secrets: planKeyEdits(manager.places, changes),
    approves: (configs) =>
      moving.flatMap(({ from }) => [...approveEditedEntry(manager, source, from.name)(configs)]),
    notes: ({ isSaved }) => [
      ...storedNotes({ source }, moving, manager.store.getState().settings, isSaved),
      ...unstored,
      ...(mayBeCommitted ? ["If that file was ever committed, change the keys too."] : []),
    ],
  };
}

/** Moves the literal secrets of these servers into the store. A shadowed entry's are in a file too. */
export function moveSecrets(manager: Files, servers: Server[]): ChangeSet {
  const entries = servers
    .filter(({ trusted }) => trusted)
    .flatMap(entriesOf)
    .filter(({ source }) => source.isFile);

  return [...Map.groupBy(entries, ({ source }) => source.path).values()].flatMap(
    (inFile) => moveSecretsOfFile(manager, inFile, (inFile[0] as Entry).source) ?? [],
  );
}
