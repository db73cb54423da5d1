// What an edit to a server's entry does to its stored keys.

import { type Entry, identifyOwner, keysUnder } from "../config/key-owner.ts";
import type { Settings } from "../config/schema.ts";
import { variablesIn } from "../config/values.ts";
import { isNeededElsewhere } from "../secrets/keys/project.ts";
import { type Owner, readAllKeys, type StoredKey } from "../secrets/keys/store.ts";
import type { Places } from "../shared/files/places.ts";
import type { JsonObject } from "../shared/json.ts";
import type { SecretEdit } from "./change-set.ts";
import { holdsSecret, type Stowed } from "./extract-secrets.ts";

export interface EntryChange {
  /** Absent for a new server. */
  from?: Entry | undefined;
  /** Absent for one that is removed. */
  to?: Entry | undefined;
  /** The secrets that were taken out of the new entry. */
  values?: Record<string, string>;
}

export function retireKeys(keys: StoredKey[]): SecretEdit[] {
  return keys.length > 0 ? [{ kind: "retire", ids: keys.map(({ id }) => id) }] : [];
}

/** A key that replaces another is the repository's in the same checkouts. */
export function withCheckoutsOf(owner: Owner, old: StoredKey | undefined): Owner {
  const repository = owner.project?.repository;
  if (!repository || !old?.project?.repository) return owner;

  const others = old.project.repository.checkouts.filter(({ file }) => file !== owner.file);
  const checkouts = [...others, ...repository.checkouts];

  return { ...owner, project: { ...owner.project, repository: { ...repository, checkouts } } };
}

/** `stored` are all keys, since those of another repository can have the same file and name. */
function planMove(stored: StoredKey[], keys: StoredKey[], owner: Owner): SecretEdit[] {
  const to = { file: owner.file, server: owner.server, project: owner.project };

  return [...Map.groupBy(keys, ({ file }) => file).values()].map((group) => {
    const { file, server, project } = group.at(-1) as StoredKey;
    const others = stored.filter(
      (key) => key.file === file && key.server === server && !group.includes(key),
    );

    return {
      kind: "change-owner",
      from: { file, server, project },
      to,
      staying: others.map(({ id }) => id),
    };
  });
}

function planForEntry(stored: StoredKey[], change: EntryChange, places: Places): SecretEdit[] {
  const { from, to, values = {} } = change;
  const isInUse = ({ expires }: StoredKey): boolean => !expires;
  const isOnlyFor =
    ({ source }: Entry) =>
    (key: StoredKey): boolean =>
      !source.project || !isNeededElsewhere(key, source.path, places);

  const withRetired = from ? keysUnder(stored, from, places) : [];
  const old = withRetired.filter(isInUse);
  const unshared = from ? old.filter(isOnlyFor(from)) : [];
  if (!to) return retireKeys(unshared);

  const isMoving = from && (from.name !== to.name || from.source.path !== to.source.path);
  // Keys that an earlier server of that name left behind are not this one's.
  const leftBehind =
    from && !isMoving ? [] : keysUnder(stored, to, places).filter(isInUse).filter(isOnlyFor(to));
  if (old.length === 0 && Object.keys(values).length === 0) return retireKeys(leftBehind);

  const owner = identifyOwner(to, places);
  const [usedBefore, used] = [variablesIn(from?.raw), variablesIn(to.raw)];
  const isOver = ({ name }: StoredKey): boolean =>
    Object.hasOwn(values, name) || (usedBefore.includes(name) && !used.includes(name));
  // Other checkouts keep a key, unless it is replaced by one that they can use.
  const isReplaced = (key: StoredKey): boolean =>
    !isMoving && Object.hasOwn(values, key.name) && key.origin === owner.origin;

  const ending = old.filter((key) => isOver(key) && (unshared.includes(key) || isReplaced(key)));
  const edits = retireKeys([...ending, ...leftBehind]);

  if (isMoving && unshared.length === old.length)
    edits.push(...planMove(stored, withRetired, owner));
  else if (isMoving)
    for (const key of old.filter((each) => !isOver(each) && !each.isLost))
      edits.push({ kind: "copy", id: key.id, to: { ...owner, origin: key.origin } });

  for (const [name, value] of Object.entries(values)) {
    const replaced = old.find((key) => key.name === name && isReplaced(key));

    edits.push({ kind: "add", key: { ...withCheckoutsOf(owner, replaced), name, value } });
  }

  return edits;
}

/** A key follows its server to a new name or file, but not to a new origin, and ends with its last use. */
export function planKeyEdits(places: Places, changes: EntryChange[]): SecretEdit[] {
  const needsStore = changes.some(
    ({ from, to }) => variablesIn([from?.raw, to?.raw]).length > 0 || !to,
  );
  if (!needsStore) return [];

  const stored = storedOrNone(places, changes);

  return changes.flatMap((change) => planForEntry(stored, change, places));
}

/** A damaged store doesn't stop the removal of an entry that uses none of it. */
function storedOrNone(places: Places, changes: EntryChange[]): StoredKey[] {
  try {
    return readAllKeys(places);
  } catch (error) {
    if (changes.every(({ from, to }) => !to && variablesIn(from?.raw).length === 0)) return [];
    throw error;
  }
}

export const shelfName = ({ secretStore }: Settings): string =>
  secretStore === "keychain" ? "the keychain" : "your private key file";

/** Tells the user where their secrets went. */
export function storedNotes(
  { source }: Pick<Entry, "source">,
  stowed: Stowed[],
  settings: Settings,
  isSaved: boolean,
): string[] {
  const all = [...new Set(stowed.flatMap(({ keys }) => Object.keys(keys)))];
  if (all.length === 0) return [];
  const names = all.length > 4 ? `${all.length} keys` : all.join(", ");
  const [verb, them] = all.length > 1 ? ["are", "them"] : ["is", "it"];
  const reader = source.isReadByPi ? "`pi mcp`" : "Another client";
  const isPastPi = stowed.some(({ entry, keys }) =>
    variablesIn([entry.args, entry.url]).some((name) => Object.hasOwn(keys, name)),
  );
  const elsewhere =
    source.isReadByPi && isPastPi
      ? '`pi mcp` expands no variable in "args" or "url", so only mcp-manager can fill it in there.'
      : `${reader} needs ${them} exported.`;
  return [`${names} ${isSaved ? verb : "would be"} stored in ${shelfName(settings)}. ${elsewhere}`];
}

/** Tells the user of a secret that stays in the file. */
export const unstoredNotes = (name: string, entry: JsonObject): string[] =>
  holdsSecret(entry)
    ? [
        `${name} still holds a secret, which can't be moved for you: put a \${VARIABLE} there, and store that.`,
      ]
    : [];
