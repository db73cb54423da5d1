// Applies a change set's edits to a draft of the key store.

import type { KeyStoreDraft } from "../secrets/keys/draft.ts";
import type { Owner, StoredKey } from "../secrets/keys/store.ts";
import { Failure } from "../shared/problem.ts";
import type { SecretEdit } from "./change-set.ts";
import type { Action } from "./history/action.ts";

export interface SecretOutcome {
  /** What an undo must reverse. */
  keys: Action["keys"];
  /** The values that are new in the store, and those that have left it for good. */
  storedValues: string[];
  deletedValues: string[];
}

/** A key that is only kept for an undo isn't worth failing for, so one that can't be read is deleted. */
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

async function copyKey(store: KeyStoreDraft, id: string, to: Owner): Promise<string> {
  const key = store.keys.find((each) => each.id === id);
  if (!key) throw new Failure("The key has just been deleted", "Nothing was changed.");

  return store.add({ ...to, name: key.name, value: await store.readValue(key) });
}

/** A key that an undo could still ask for leaves its name behind, so that the environment's doesn't stand in. */
async function deleteExpired(store: KeyStoreDraft, actions: Action[]): Promise<void> {
  const named = new Set(actions.flatMap(({ keys }) => [...keys.added, ...keys.retired]));
  const isOver = ({ expires, isLost }: StoredKey): boolean =>
    expires !== undefined && (isLost === true || expires < Date.now());
  const stillNamed = store.keys.filter((key) => isOver(key) && named.has(key.id));

  await store.delete(isOver);

  for (const { item: _item, ...key } of stillNamed)
    store.keys.push({ ...key, value: "", isLost: true, expires: Number.MAX_SAFE_INTEGER });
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
