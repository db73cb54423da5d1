// Plans the `secret` commands: set, reuse, remove and move.

import { existsSync } from "node:fs";
import { approveEditedEntry } from "../../changes/approve-commands.ts";
import type { Change, ChangeSet, HistoryEdit } from "../../changes/change-set.ts";
import { toEditedConfigFile } from "../../changes/context.ts";
import { extractSecrets } from "../../changes/extract-secrets.ts";
import {
  describeSecretBackend,
  describeStoredKeys,
  describeUnstoredSecret,
  inheritFromReplacedKey,
  planKeyEdits,
  retireKeys,
} from "../../changes/key-edits.ts";
import { needsReview } from "../../config/describe.ts";
import { diffEntries, patchUnlessChanged } from "../../config/edits.ts";
import {
  findDoubtfulKeys,
  findOwnedKeys,
  findUsableKeys,
  getServerEntry,
  identifyOwner,
  isDeclined,
  listServerEntries,
  matchSource,
  type SourcedEntry,
} from "../../config/key-owner.ts";
import type { Server, Source } from "../../config/server.ts";
import { listVariableNames } from "../../config/values.ts";
import { listEntryVariables } from "../../config/written-entry.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { getDeclineId, isProjectInPlace } from "../../secrets/keys/project.ts";
import {
  readAllKeys,
  readKeys,
  readKeysAndMarkers,
  readKeyValue,
  type StoredKey,
} from "../../secrets/keys/store.ts";
import { expandHome, type Places } from "../../shared/files/places.ts";
import { splitProjectFile } from "../../shared/files/project-file.ts";
import { Failure, UsageFailure } from "../../shared/problem.ts";
import { quoteShellWord } from "../../shared/shell-quote.ts";
import { didYouMean, plural } from "../../shared/text.ts";

const formatSetCommand = (server: string, name: string): string =>
  `\`mcp-manager secret set ${quoteShellWord(server)} ${name}\``;

/** Throws when this server can't have a key of that name. Call it before the user types the value. */
export function checkKeyName(server: Server, name: string): void {
  if (!/^[A-Za-z_]\w*$/.test(name))
    throw new UsageFailure(
      "A key's name may hold only letters, digits and _",
      "Give the name alone. The value is asked for, or read from stdin.",
    );

  if (needsReview(server))
    throw new Failure(
      `You have not yet let ${server.name} run, so it can't be given a key`,
      server.trusted
        ? "Start the server in the manager first, with r."
        : "Review the project with `mcp-manager trust`.",
    );

  const variables = listEntryVariables(server);
  if (variables.includes(name)) return;

  const hint =
    variables.length > 0
      ? `It uses ${variables.join(", ")}.`
      : "Write ${NAME} where the key goes, or type the key into the manager's Edit form.";

  throw new Failure(
    `The entry of ${server.name} doesn't use that name`,
    didYouMean(name, variables) ?? hint,
  );
}

/** A pasted key often comes with spaces or a line end, which are not valid in a header. */
function cleanKeyValue(typed: string): string {
  const value = typed.trim().replaceAll("\r\n", "\n");

  if (value === "") throw new Failure("The key is empty", "Nothing was stored.");
  if (value.includes("\0")) throw new Failure("The key is not UTF-8 text", "Nothing was stored.");

  return value;
}

/** `server` is the server as the user saw it, even if its file has changed since. */
export async function planSetKey(
  manager: ConfigContext,
  server: Server,
  name: string,
  typed: string,
  storedWithIt: string[] = [],
): Promise<ChangeSet> {
  const { places, store } = manager;

  checkKeyName(server, name);

  const value = cleanKeyValue(typed);
  const entry = getServerEntry(server);
  const owner = identifyOwner(entry, places);
  const keys = findUsableKeys(readKeys(places), entry, places);

  // With a URL such as `${BASE}/mcp`, a variable decides which host gets the keys.
  const hostVariables = listVariableNames(owner.origin);
  const setsHost = hostVariables.includes(name);
  const available = [...keys.map((key) => key.name), ...storedWithIt];
  const unset = hostVariables.find((variable) => !available.includes(variable));

  if (unset && !setsHost)
    throw new Failure(
      `The address of ${server.name} depends on ${unset}, and a key is stored for one address`,
      `Export or store ${unset} first.`,
    );

  const old = keys.find((key) => key.name === name);
  const isNewHost = old && setsHost && value !== (await readKeyValue(old, places).catch(() => ""));
  const stale = isNewHost ? keys.filter((key) => !hostVariables.includes(key.name)) : [];
  const notes = stale.length > 0 ? ["Its address has changed, so enter its other keys again."] : [];
  const backend = describeSecretBackend(store.getState().settings);

  return [
    {
      summary: `Stored ${name} for ${server.name} in ${backend}`,
      secrets: [
        ...retireKeys(old ? [old, ...stale] : stale),
        { kind: "add", key: { ...inheritFromReplacedKey(owner, old), name, value } },
      ],
      notes: () => notes,
      history: {
        kind: "record",
        scope: [toEditedConfigFile(manager, entry.source, server.name).path],
      },
    },
  ];
}

export async function planSetKeys(
  manager: ConfigContext,
  server: Server,
  values: Record<string, string>,
): Promise<ChangeSet> {
  const names = Object.keys(values);
  const plans = Object.entries(values).map(([name, value]) =>
    planSetKey(manager, server, name, value, names),
  );

  return (await Promise.all(plans)).flat();
}

/** The keys and markers of this name that may be the server's. The likeliest comes last. */
function findDoubtfulKeysByName(server: Server, name: string, places: Places): StoredKey[] {
  const doubtful = findDoubtfulKeys(readKeysAndMarkers(places), getServerEntry(server), places);

  return doubtful.filter((key) => key.name === name);
}

/** Gives the server a copy of a key that may be its own. The key's owner keeps the original. */
export function planReuseKey({ places }: ConfigContext, server: Server, name: string): ChangeSet {
  const entry = getServerEntry(server);
  const next = `Enter one with ${formatSetCommand(server.name, name)}.`;

  checkKeyName(server, name);

  if (
    findUsableKeys(readKeys(places), entry, places).some((key) => key.name === name && !key.isLost)
  )
    throw new Failure(`${server.name} already has a stored key ${name}`, "Nothing was changed.");

  const doubtful = findDoubtfulKeysByName(server, name, places).at(-1);
  if (!doubtful) throw new Failure(`There is no key ${name} that ${server.name} could reuse`, next);

  const originalId = doubtful.markerFor ?? doubtful.id;
  const key = readAllKeys(places).find(({ id, isLost }) => id === originalId && !isLost);
  if (!key) throw new Failure(`The stored key ${name} is no longer kept`, next);

  return [
    {
      summary: `Gave ${server.name} the ${name} that was stored for ${doubtful.file}`,
      secrets: [
        { kind: "copy", id: key.id, to: { ...identifyOwner(entry, places), origin: key.origin } },
      ],
      history: { kind: "record", scope: [entry.source.path] },
    },
  ];
}

function listSourcesHere({ store }: ConfigContext): Source[] {
  const { sources, servers } = store.getState();

  return [...new Set([...sources, ...[...servers.values()].map(({ origin }) => origin.source)])];
}

/** Whether the key's file or project can't be found. Such a key can be deleted from any folder. */
function isOrphan(key: StoredKey, places: Places): boolean {
  const path = expandHome(key.file, places.home);

  return splitProjectFile(path) ? !isProjectInPlace(key, places) : !existsSync(path);
}

/** The keys that may belong to a file in use here, even if their server is gone, and the orphans. */
export function listKeysHere(manager: ConfigContext): StoredKey[] {
  const { places } = manager;
  const sources = listSourcesHere(manager);

  return readKeys(places).filter(
    (key) =>
      isOrphan(key, places) ||
      sources.some((source) => matchSource(key, source, places) !== "other"),
  );
}

/** The action is tied to the user's own file, so that it shows in every folder. */
const recordWithoutUndo = ({ targets }: ConfigContext, whyNoUndo: string): HistoryEdit => ({
  kind: "record",
  scope: [targets.user.path],
  whyNoUndo,
});

function planDelete(
  manager: ConfigContext,
  server: string,
  name: string,
  keys: StoredKey[],
): Change {
  return {
    summary: `Deleted ${name} of ${server}`,
    secrets: [{ kind: "delete", ids: keys.map(({ id }) => id) }],
    history: recordWithoutUndo(manager, "a key is deleted for good"),
  };
}

/** Lets the server use the environment's variable, and leaves these keys to their owners. */
function planDecline(
  manager: ConfigContext,
  server: Server,
  name: string,
  keys: StoredKey[],
): Change {
  const projectId = getDeclineId(server.origin.source.path, manager.places);
  const files = [...new Set(keys.filter((key) => !key.markerFor).map(({ file }) => file))];

  return {
    summary: `${server.name} now gets ${name} from the environment in this project`,
    secrets: [{ kind: "decline", ids: keys.map(({ id }) => id), projectId }],
    notes: () => files.map((file) => `The key that was stored for ${file} is kept.`),
    history: recordWithoutUndo(manager, "only `mcp-manager secret reuse` changes that answer"),
  };
}

/** For a server that is defined here. Empty when no key of that name concerns it. */
function planRemoveFromServer(manager: ConfigContext, server: Server, name: string): ChangeSet {
  const { places } = manager;
  const entry = getServerEntry(server);
  const named = readAllKeys(places).filter((key) => key.server === entry.name && key.name === name);

  const markers = named.filter(
    (key) => key.markerFor && matchSource(key, entry.source, places) === "same",
  );
  const deleted = [...findOwnedKeys(named, entry, places), ...markers];
  const declined = findDoubtfulKeysByName(server, name, places).filter(
    (key) => !isDeclined(key, entry, places) && !deleted.some(({ id }) => id === key.id),
  );

  const changeSet: ChangeSet = [];

  if (deleted.length > 0) changeSet.push(planDelete(manager, server.name, name, deleted));
  if (declined.length > 0) changeSet.push(planDecline(manager, server, name, declined));

  return changeSet;
}

/**
 * Deletes the server's key for good, with any copy that was kept for an undo.
 * A key that may be another project's is only declined here, and never deleted while that project exists.
 */
export function planRemoveKey(manager: ConfigContext, serverName: string, name: string): ChangeSet {
  const { places, store } = manager;
  const server = store.getState().servers.get(serverName);

  const changeSet = server ? planRemoveFromServer(manager, server, name) : [];
  if (changeSet.length > 0) return changeSet;

  // What remains are the keys of a server that was removed or is shadowed, and the orphans.
  const sources = listSourcesHere(manager);
  const serverKeys = readAllKeys(places).filter((key) => key.server === serverName);
  const local = serverKeys.filter((key) =>
    sources.some((source) => matchSource(key, source, places) === "same"),
  );
  const orphans = serverKeys.filter((key) => isOrphan(key, places));

  for (const group of [local, orphans]) {
    const named = group.filter((key) => key.name === name);
    const found = named.find(({ expires }) => !expires) ?? named[0];
    const copies = named.filter((key) => key.file === found?.file);

    if (copies.length > 0) return [planDelete(manager, serverName, name, copies)];
  }

  const names = [...local, ...orphans].map((key) => key.name);

  throw new Failure(
    `No key of that name is stored for ${serverName} here`,
    didYouMean(name, names) ?? "Run `mcp-manager secret list` to see the stored keys.",
  );
}

/** Takes keys from the file to the keychain, or back, after the setting has changed. */
export function moveToChosenStore(manager: ConfigContext, servers: Server[]): ChangeSet {
  const { places, store } = manager;
  const { settings } = store.getState();
  const wantsKeychain = settings.secretStore === "keychain";

  const misplaced = readAllKeys(places).filter(
    ({ item, isLost, markerFor }) =>
      !isLost && !markerFor && (item !== undefined) !== wantsKeychain,
  );
  const inUse = servers
    .flatMap(listServerEntries)
    .flatMap((entry) => findOwnedKeys(misplaced, entry, places))
    .filter(({ expires }) => !expires);
  if (inUse.length === 0) return [];

  const keptForUndo = misplaced.filter(({ expires }) => expires);

  return [
    {
      summary: `Moved ${plural(inUse.length, "stored key")} to ${describeSecretBackend(settings)}`,
      secrets: [{ kind: "change-backend", ids: [...inUse, ...keptForUndo].map(({ id }) => id) }],
      history: recordWithoutUndo(
        manager,
        'keys go back when you change "settings.secretStore" and move them again',
      ),
    },
  ];
}

/** Undefined when the file's entries hold no literal secret. */
function moveSecretsOfFile(
  manager: ConfigContext,
  entries: SourcedEntry[],
  source: Source,
): Change | undefined {
  const extracted = entries.map((from) => ({
    from,
    ...extractSecrets({ name: from.name, entry: from.raw }, source),
  }));
  const moving = extracted.filter(({ keys }) => Object.keys(keys).length > 0);
  const unstored = extracted.flatMap(({ from, entry }) => describeUnstoredSecret(from.name, entry));
  if (moving.length === 0 && unstored.length === 0) return undefined;

  const file = toEditedConfigFile(manager, source);
  const files = moving.map(({ from: { name, raw }, entry }) => ({
    file,
    server: name,
    editEntry: () => ({ name, edit: patchUnlessChanged(raw, diffEntries(raw, entry)) }),
  }));
  const changes = moving.map(({ from, entry, keys }) => ({
    from,
    to: { ...from, raw: entry },
    values: keys,
  }));

  const count = moving.flatMap(({ keys }) => Object.keys(keys)).length;
  const owners = moving.length === 1 ? moving[0]?.from.name : plural(moving.length, "server");
  const mayBeCommitted = moving.length > 0 && source.project !== undefined;

  return {
    summary: `Moved ${plural(count, "secret")} of ${owners} to the store`,
    files: files.length > 0 ? files : [{ file, editText: (text) => text }],
    secrets: planKeyEdits(manager.places, changes),
    approves: (configs) =>
      moving.flatMap(({ from }) => [...approveEditedEntry(manager, source, from.name)(configs)]),
    notes: ({ isSaved }) => [
      ...describeStoredKeys({ source }, moving, manager.store.getState().settings, isSaved),
      ...unstored,
      ...(mayBeCommitted ? ["If that file was ever committed, change the keys too."] : []),
    ],
  };
}

/** Moves the literal secrets of these servers into the store, including those of the entries that they shadow. */
export function planMoveSecrets(manager: ConfigContext, servers: Server[]): ChangeSet {
  const entries = servers
    .filter(({ trusted }) => trusted)
    .flatMap(listServerEntries)
    .filter(({ source }) => source.isFile);

  return [...Map.groupBy(entries, ({ source }) => source.path).values()].flatMap(
    (inFile) => moveSecretsOfFile(manager, inFile, (inFile[0] as SourcedEntry).source) ?? [],
  );
}
