// An exact undo needs the real bytes, so a reversal can hold a secret that now belongs in the key store.
// Such a reversal is kept in the key store too, for a day.
import type { KeyStoreDraft } from "../../secrets/keys/draft.ts";
import type { StoredKey } from "../../secrets/keys/store.ts";
import { LIMITS } from "../../shared/limits.ts";
import type { Action, FileRecord } from "./action.ts";
import { containsAnyValue, type Reversal } from "./reversal.ts";

/** The owner under which reversals are stored. No server has an empty file name. */
const OWNER = { file: "", server: "the history", name: "an undo" };

/** Keychains cut long values short, so a reversal is stored in parts of this many characters. */
const PARTS = /.{1,700}/gsu;

const listPartIds = ({ files }: Action): string[] =>
  files.flatMap(({ reversal }) => (Array.isArray(reversal) ? reversal : []));

/** Undefined when the key store no longer has it. */
export async function loadReversal(
  { reversal }: FileRecord,
  store: KeyStoreDraft,
): Promise<Reversal | undefined> {
  if (!Array.isArray(reversal)) return reversal;

  const keys = new Map(store.keys.map((key) => [key.id, key]));
  let text = "";

  for (const id of reversal) {
    const key = keys.get(id);
    if (!key) return undefined;

    text += await store.readValue(key);
  }

  return JSON.parse(text);
}

/** Moves each of the action's reversals that holds one of these values into the key store. */
export function storeUndoSecrets(action: Action, values: string[], store: KeyStoreDraft): Action {
  const expires = action.expires ?? Date.now() + LIMITS.secretUndoMs;

  const files = action.files.map((file) => {
    if (Array.isArray(file.reversal) || !containsAnyValue(file.reversal, values)) return file;

    const text = JSON.stringify(file.reversal);
    const parts = store.usesKeychain ? (text.match(PARTS) ?? []) : [text];

    return { ...file, reversal: parts.map((value) => store.add({ ...OWNER, value, expires })) };
  });

  const isChanged = files.some((file, at) => file !== action.files[at]);

  return isChanged ? { ...action, files, expires } : action;
}

/**
 * Deletes every reversal that holds one of these values, and returns the updated actions.
 * An action that loses its reversals can no longer be undone.
 */
export async function deleteUndoSecrets(
  actions: Action[],
  values: string[],
  store: KeyStoreDraft,
): Promise<Action[]> {
  const kept: Action[] = [];

  for (const action of actions) {
    const reversals = [];
    for (const file of action.files) reversals.push(await loadReversal(file, store));

    const holdsValue = reversals.some((reversal) => reversal && containsAnyValue(reversal, values));
    const why = "a key in it has been deleted";

    kept.push(holdsValue ? { ...action, files: [], whyNoUndo: why, whyNoRedo: why } : action);
  }

  const needed = new Set(kept.flatMap(listPartIds));
  const isUnneeded = ({ file, id }: StoredKey): boolean => file === OWNER.file && !needed.has(id);
  await store.delete(isUnneeded);

  return kept;
}
