// Applies a change set's edits to a draft of the key store.

import type { KeyStoreDraft } from "../secrets/keys/draft.ts";
import { type KeyOwner, NEVER_EXPIRES, type StoredKey } from "../secrets/keys/store.ts";
import { Failure } from "../shared/problem.ts";
import type { SecretEdit } from "./change-set.ts";
import type { Action } from "./history/action.ts";

export interface SecretOutcome {
  /** What an undo must reverse. */
  keys: Action["keys"];
  storedValues: string[];
  /** The values that have left the store for good. */
  deletedValues: string[];
}

/** A retired key that can't be read is deleted, so that it doesn't stop the other keys from moving. */
async function changeBackend(store: KeyStoreDraft, ids: string[]): Promise<void> {
  for (const key of store.keys.filter(({ id }) => ids.includes(id))) {
    try {
      await store.moveToBackend(key.id);
    } catch (error) {
      if (!key.expires) throw error;
      await store.delete(({ id }) => id === key.id);
    }
  }
}

/** Returns the values that could still be read. */
async function deleteKeys(store: KeyStoreDraft, ids: string[]): Promise<string[]> {
  const values: string[] = [];

  for (const key of store.keys.filter(({ id }) => ids.includes(id)))
    values.push(await store.readValue(key).catch(() => ""));

  await store.delete(({ id }) => ids.includes(id));

  return values.filter((value) => value !== "");
}

async function copyKey(store: KeyStoreDraft, id: string, to: KeyOwner): Promise<string> {
  const key = store.keys.find((stored) => stored.id === id);
  if (!key) throw new Failure("The key has just been deleted", "Nothing was changed.");

  return store.add({ ...to, name: key.name, value: await store.readValue(key) });
}

function declineKeys(store: KeyStoreDraft, ids: string[], projectId: string): void {
  for (const { id, declinedBy = [] } of store.keys.filter((key) => ids.includes(key.id)))
    store.update(new Set([id]), { declinedBy: [...declinedBy, projectId] });
}

/**
 * A key that the history still names is kept without its value. If an undo brings its server back,
 * the server then asks for a new key, and doesn't fall back to the environment.
 */
async function deleteExpired(store: KeyStoreDraft, actions: Action[]): Promise<void> {
  const idsInHistory = new Set(actions.flatMap(({ keys }) => [...keys.added, ...keys.retired]));
  const isExpired = ({ expires, isLost }: StoredKey): boolean =>
    expires !== undefined && (isLost === true || expires < Date.now());
  const lostKeys = store.keys.filter((key) => isExpired(key) && idsInHistory.has(key.id));

  await store.delete(isExpired);

  for (const { item: _item, ...key } of lostKeys)
    store.keys.push({ ...key, value: "", isLost: true, expires: NEVER_EXPIRES });
}

export async function applySecretEdits(
  store: KeyStoreDraft,
  edits: SecretEdit[],
  actions: Action[],
): Promise<SecretOutcome> {
  const outcome: SecretOutcome = {
    keys: { added: [], retired: [], moved: [] },
    storedValues: [],
    deletedValues: [],
  };

  for (const edit of edits) {
    switch (edit.kind) {
      case "add":
        outcome.keys.added.push(store.add(edit.key));
        outcome.storedValues.push(edit.key.value);
        break;
      case "retire":
        store.setRetired(edit.ids, true);
        outcome.keys.retired.push(...edit.ids);
        break;
      case "restore":
        store.setRetired(edit.ids, false);
        break;
      case "leave-marker":
        for (const id of edit.ids) store.addMarker(id);
        break;
      case "decline":
        declineKeys(store, edit.ids, edit.projectId);
        break;
      case "change-owner": {
        const { from, to } = edit;
        // The keys that are at the new place already must stay there when this is undone.
        const staying = [...edit.staying, ...outcome.keys.retired, ...store.listIdsAt(to)];

        store.changeOwner(from, to, staying);
        outcome.keys.moved.push({ from, to, staying });
        break;
      }
      case "copy":
        outcome.keys.added.push(await copyKey(store, edit.id, edit.to));
        break;
      case "record-project":
        store.update(new Set([edit.id]), {
          file: edit.file,
          project: edit.project,
          storedBefore: undefined,
        });
        break;
      case "change-backend":
        await changeBackend(store, edit.ids);
        break;
      case "delete":
        outcome.deletedValues.push(...(await deleteKeys(store, edit.ids)));
        break;
      case "delete-expired":
        await deleteExpired(store, actions);
        break;
    }
  }

  return outcome;
}
