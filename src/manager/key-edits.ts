// What an edit to a server's entry does to its stored keys.
import type { SecretEdit } from "../changes/change-set.ts";
import { type Entry, keysUnder, ownerOf } from "../config/key-owner.ts";
import { holdsSecret, type Stowed } from "../config/stow.ts";
import { variablesIn } from "../config/values.ts";
import type { Places } from "../files/places.ts";
import type { ServerPlace } from "../keys/draft.ts";
import { readKeys, type StoredKey } from "../keys/store.ts";
import type { JsonObject } from "../model/json.ts";
import type { Settings } from "../model/schema.ts";

export interface EntryChange {
  /** Absent for a new server. */
  from?: Entry | undefined;
  /** Absent for one that is removed. */
  to?: Entry | undefined;
  /** The secrets that were taken out of the new entry. */
  values?: Record<string, string>;
}

function placeOf(entry: Entry, places: Places): ServerPlace {
  const { file, server } = ownerOf(entry, places);

  return { file, server };
}

export function retireKeys(keys: StoredKey[]): SecretEdit[] {
  return keys.length > 0 ? [{ kind: "retire", ids: keys.map(({ id }) => id) }] : [];
}

function planForEntry(stored: StoredKey[], change: EntryChange, places: Places): SecretEdit[] {
  const { from, to, values = {} } = change;
  const old = from ? keysUnder(stored, from, places) : [];
  if (!to) return retireKeys(old);

  const usedBefore = variablesIn(from?.raw);
  const used = variablesIn(to.raw);
  const isOver = ({ name }: StoredKey): boolean =>
    Object.hasOwn(values, name) || (usedBefore.includes(name) && !used.includes(name));

  const isMoving = from && (from.name !== to.name || from.source.path !== to.source.path);
  // Keys that an earlier server of that name left behind are not this one's.
  const leftBehind = from && !isMoving ? [] : keysUnder(stored, to, places);
  const edits = retireKeys([...old.filter(isOver), ...leftBehind]);

  if (isMoving)
    edits.push({ kind: "change-owner", from: placeOf(from, places), to: placeOf(to, places) });

  for (const [name, value] of Object.entries(values))
    edits.push({ kind: "add", key: { ...ownerOf(to, places), name, value } });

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
    return readKeys(places);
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
