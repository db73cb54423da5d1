// What an edit to a server's entry does to its stored keys.

import { findOwnedKeys, identifyOwner, type SourcedEntry } from "../config/key-owner.ts";
import type { Settings } from "../config/schema.ts";
import { listVariableNames } from "../config/values.ts";
import { findKeyProject, isNeededElsewhere } from "../secrets/keys/project.ts";
import { type KeyOwner, readAllKeys, type StoredKey } from "../secrets/keys/store.ts";
import type { Places } from "../shared/files/places.ts";
import type { JsonObject } from "../shared/json.ts";
import type { SecretEdit } from "./change-set.ts";
import { type ExtractedSecrets, hasUnextractableSecret } from "./extract-secrets.ts";

export interface EntryChange {
  /** Absent for a new server. */
  from?: SourcedEntry | undefined;
  /** Absent for a server that is removed. */
  to?: SourcedEntry | undefined;
  /** The secrets that were taken out of the new entry. */
  values?: Record<string, string>;
}

const MAX_NAMES_SHOWN = 4;

const listIds = (keys: StoredKey[]): string[] => keys.map(({ id }) => id);

const isInUse = ({ expires }: StoredKey): boolean => !expires;

export function retireKeys(keys: StoredKey[]): SecretEdit[] {
  return keys.length > 0 ? [{ kind: "retire", ids: listIds(keys) }] : [];
}

/** Another branch or clone may still have the old entry, and must not fall back to the environment. */
function leaveMarkers(keys: StoredKey[], places: Places): SecretEdit[] {
  const inRepository = keys.filter((key) => findKeyProject(key, places)?.repository);

  return inRepository.length > 0 ? [{ kind: "leave-marker", ids: listIds(inRepository) }] : [];
}

const retireWithMarkers = (keys: StoredKey[], places: Places): SecretEdit[] => [
  ...leaveMarkers(keys, places),
  ...retireKeys(keys),
];

/** A new key holds in the same checkouts as the key that it replaces, and the same projects decline it. */
export function inheritFromReplacedKey(owner: KeyOwner, replaced: StoredKey | undefined): KeyOwner {
  const inherited = { ...owner, declinedBy: replaced?.declinedBy };
  const repository = owner.project?.repository;
  if (!repository || !replaced?.project?.repository) return inherited;

  const others = replaced.project.repository.checkouts.filter(({ file }) => file !== owner.file);
  const checkouts = [...others, ...repository.checkouts];

  return { ...inherited, project: { ...owner.project, repository: { ...repository, checkouts } } };
}

/** Another repository's keys can have the same file and server name, so `stored` is needed to leave those alone. */
function planMove(stored: StoredKey[], moving: StoredKey[], owner: KeyOwner): SecretEdit[] {
  const to = { file: owner.file, server: owner.server, project: owner.project };

  return [...Map.groupBy(moving, ({ file }) => file).values()].map((group) => {
    const { file, server, project } = group.at(-1) as StoredKey;
    const others = stored.filter(
      (key) => key.file === file && key.server === server && !group.includes(key),
    );

    return { kind: "change-owner", from: { file, server, project }, to, staying: listIds(others) };
  });
}

/** The entry's keys that are in use, and that no other checkout needs. */
function findUnsharedKeys(stored: StoredKey[], entry: SourcedEntry, places: Places): StoredKey[] {
  const { project, path } = entry.source;
  const keys = findOwnedKeys(stored, entry, places).filter(isInUse);

  return project ? keys.filter((key) => !isNeededElsewhere(key, path, places)) : keys;
}

function planEntryKeys(stored: StoredKey[], change: EntryChange, places: Places): SecretEdit[] {
  const { from, to, values = {} } = change;

  const unshared = from ? findUnsharedKeys(stored, from, places) : [];
  if (!to) return retireWithMarkers(unshared, places);

  const isMoving = from && (from.name !== to.name || from.source.path !== to.source.path);
  const isNewPlace = !from || isMoving;

  // A new server must not get the keys that an earlier server of that name left behind.
  const leftBehind = isNewPlace ? findUnsharedKeys(stored, to, places) : [];

  const oldWithRetired = from ? findOwnedKeys(stored, from, places) : [];
  const old = oldWithRetired.filter(isInUse);
  if (old.length === 0 && Object.keys(values).length === 0)
    return retireWithMarkers(leftBehind, places);

  const owner = identifyOwner(to, places);
  const droppedNames = new Set(listVariableNames(from?.raw)).difference(
    new Set(listVariableNames(to.raw)),
  );
  const isObsolete = ({ name }: StoredKey): boolean =>
    Object.hasOwn(values, name) || droppedNames.has(name);
  const isReplaced = (key: StoredKey): boolean =>
    !isMoving && Object.hasOwn(values, key.name) && key.origin === owner.origin;

  // Other checkouts keep a key, unless it is replaced by one that they can use.
  const dropped = unshared.filter((key) => isObsolete(key) && !isReplaced(key));
  const edits = [
    ...retireKeys(old.filter(isReplaced)),
    ...retireWithMarkers([...dropped, ...leftBehind], places),
  ];

  const stillUsed = old.filter((key) => !isObsolete(key));

  if (isMoving && unshared.length === old.length) {
    edits.push(...leaveMarkers(stillUsed, places), ...planMove(stored, oldWithRetired, owner));
  } else if (isMoving) {
    for (const key of stillUsed.filter(({ isLost }) => !isLost))
      edits.push({ kind: "copy", id: key.id, to: { ...owner, origin: key.origin } });
  }

  for (const [name, value] of Object.entries(values)) {
    const replaced = old.find((key) => key.name === name && isReplaced(key));

    edits.push({ kind: "add", key: { ...inheritFromReplacedKey(owner, replaced), name, value } });
  }

  return edits;
}

/** A damaged store doesn't stop the removal of an entry that uses no variable. */
function readKeysIfNeeded(places: Places, changes: EntryChange[]): StoredKey[] {
  try {
    return readAllKeys(places);
  } catch (error) {
    if (changes.every(({ from, to }) => !to && listVariableNames(from?.raw).length === 0))
      return [];
    throw error;
  }
}

/** A key follows its server to a new name or file, but not to a new origin. It is retired when no entry uses it. */
export function planKeyEdits(places: Places, changes: EntryChange[]): SecretEdit[] {
  const needsStore = changes.some(
    ({ from, to }) => !to || listVariableNames([from?.raw, to.raw]).length > 0,
  );
  if (!needsStore) return [];

  const stored = readKeysIfNeeded(places, changes);

  return changes.flatMap((change) => planEntryKeys(stored, change, places));
}

export const describeSecretBackend = ({ secretStore }: Settings): string =>
  secretStore === "keychain" ? "the keychain" : "your private key file";

/** Tells the user where their secrets went. */
export function describeStoredKeys(
  { source }: Pick<SourcedEntry, "source">,
  extracted: ExtractedSecrets[],
  settings: Settings,
  isSaved: boolean,
): string[] {
  const names = [...new Set(extracted.flatMap(({ keys }) => Object.keys(keys)))];
  if (names.length === 0) return [];

  const subject = names.length > MAX_NAMES_SHOWN ? `${names.length} keys` : names.join(", ");
  const verb = names.length > 1 ? "are" : "is";
  const note = `${subject} ${isSaved ? verb : "would be"} stored in ${describeSecretBackend(settings)}.`;

  if (source.isReadByPi) return [note];

  return [
    `${note} Other programs that read this file can't use stored keys, so set ${subject} in their environment.`,
  ];
}

/** Tells the user of a secret that stays in the file. */
export function describeUnstoredSecret(name: string, entry: JsonObject): string[] {
  if (!hasUnextractableSecret(entry)) return [];

  return [
    `${name} still holds a secret, which can't be stored for you. Put a \${VARIABLE} in its place, and store the value with \`mcp-manager secret set SERVER VARIABLE\`.`,
  ];
}
