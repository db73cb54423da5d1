import { randomUUID } from "node:crypto";
import type { Places } from "../../files/places.ts";
import { readText } from "../../files/read.ts";
import { updateFile } from "../../files/write.ts";
import {
  addKeys,
  allKeys,
  deleteKeys,
  handOver,
  type Place,
  type Shelf,
  setRetired,
} from "../../keys/changes.ts";
import { valueOfKey } from "../../keys/store.ts";
import { LIMITS } from "../../model/limits.ts";
import { Failure } from "../../model/problem.ts";
import { formatOf } from "../formats.ts";
import { escapeValue } from "../values.ts";
import { type ChangeRecord, updateHistory } from "./records.ts";
import {
  type Reversal,
  reversalOf,
  reversed,
  type Text,
  textsIn,
  withoutNeighbours,
} from "./reversal.ts";

/** Values that now belong in the store alone. */
export interface Stored {
  values: string[];
  shelf: Shelf;
}

/** TOML's single quotes have no escapes. */
const isWrittenIn = (text: string, value: string): boolean =>
  text.includes(value) ||
  [value, escapeValue(value)].some((form) => text.includes(JSON.stringify(form).slice(1, -1)));

/** Deletes the reversals in the store that hold this value. Their changes can then no longer be undone. */
export async function unseal(places: Places, value: string): Promise<void> {
  for (const key of allKeys(places).filter(({ file }) => file === "")) {
    const reversal: Reversal = JSON.parse(await valueOfKey(key, places));
    if (isWrittenIn(textsIn(reversal).join("\n"), value))
      await deleteKeys(places, ({ id }) => id === key.id);
  }
}

/** Moves a record's reversal into the store, if it holds one of the values. One that can't go there is dropped. */
async function sealed(
  places: Places,
  record: ChangeRecord,
  stored: Stored,
): Promise<ChangeRecord[]> {
  const { reversal } = record;
  if (typeof reversal === "string") return [record];
  const copied = textsIn(reversal).join("\n");
  if (!stored.values.some((value) => isWrittenIn(copied, value))) return [record];
  const expires = record.expires ?? Date.now() + LIMITS.secretUndoMs;
  const key = {
    file: "",
    server: "the history",
    name: "an undo",
    value: JSON.stringify(reversal),
    expires,
  };
  const ids = await addKeys(places, stored.shelf, [key]).catch(() => []);
  return ids.map((id) => ({ ...record, reversal: id, expires }));
}

async function allSealed(
  places: Places,
  records: ChangeRecord[],
  stored: Stored,
): Promise<ChangeRecord[]> {
  const all: ChangeRecord[] = [];
  for (const record of records) all.push(...(await sealed(places, record, stored)));
  return all;
}

/** Leaves no copy of these values in the history. */
export const sealHistory = (places: Places, stored: Stored): Promise<void> =>
  updateHistory(places, (changes) => allSealed(places, changes, stored));

/** Throws when the change can't be kept. */
export async function recordChange(
  places: Places,
  change: Pick<ChangeRecord, "path" | "summary" | "diff" | "action" | "keys" | "isForeign">,
  texts: { before: Text; after: Text },
  stored: Stored,
): Promise<void> {
  const { reversal, holdsSecret } = reversalOf(texts.before, texts.after, formatOf(change.path));
  const at = Date.now();
  const expires = holdsSecret ? at + LIMITS.secretUndoMs : undefined;
  const kept = await sealed(
    places,
    {
      ...change,
      diff: change.isForeign ? change.diff : withoutNeighbours(change.diff, reversal),
      id: randomUUID(),
      at,
      undone: false,
      reversal,
      expires,
    },
    stored,
  );
  await updateHistory(places, async (changes) => {
    // What was undone in this file can't be redone now, and so neither can the rest of its action.
    const overtaken = changes.filter(({ undone, path }) => undone && path === change.path);
    const earlier = changes.filter(
      ({ id, undone, action }) =>
        !undone || !overtaken.some((each) => each.id === id || (action && each.action === action)),
    );
    return [...(await allSealed(places, earlier, stored)), ...kept];
  });
  if (kept.length === 0) throw new Error("The store did not take it");
}

/** Deletes the records and keys whose day is over. */
export async function forgetExpired(places: Places): Promise<void> {
  await updateHistory(places, async (changes) => changes);
  await deleteKeys(places, ({ expires = Infinity }) => expires < Date.now());
}

function refusal({ undone, summary }: ChangeRecord, why: string): Failure {
  const what = `Can't ${undone ? "redo" : "undo"} "${summary}": ${why}`;
  return new Failure(what, "Nothing was touched; change it by hand.");
}

async function reverserOf(places: Places, record: ChangeRecord): Promise<(text: Text) => Text> {
  const { reversal: given, undone, path } = record;
  const key = typeof given === "string" && allKeys(places).find(({ id }) => id === given);
  if (key === undefined) throw refusal(record, "the secrets in it are no longer kept");
  const reversal = (key ? JSON.parse(await valueOfKey(key, places)) : given) as Reversal;
  return (text) => {
    const next = reversed(reversal, text, undone ? "after" : "before", formatOf(path));
    if (next !== false) return next;
    formatOf(path).parse(text ?? "", path);
    throw refusal(record, `that part of ${path} has changed since`);
  };
}

const maxBytesOf = ({ isForeign }: ChangeRecord): number =>
  isForeign ? LIMITS.importBytes : LIMITS.configBytes;

function keysOfReversal({ keys, undone }: ChangeRecord): {
  coming: string[];
  going: string[];
  moved: { from: Place; to: Place } | undefined;
} {
  const { added = [], retired = [], moved } = keys ?? {};
  return undone
    ? { coming: added, going: retired, moved }
    : { coming: retired, going: added, moved: moved && { from: moved.to, to: moved.from } };
}

/** Says so if keys that it would bring back have been deleted. It refuses if others would go in their place. */
function lostKeys(places: Places, record: ChangeRecord): string[] {
  const { coming, going } = keysOfReversal(record);
  const kept = new Set(coming.length > 0 ? allKeys(places).map(({ id }) => id) : []);
  if (coming.every((id) => kept.has(id))) return [];
  if (going.some((id) => kept.has(id)))
    throw refusal(record, "the key that it replaced is no longer kept");
  return ["Its stored keys are no longer kept. Enter them again, or it uses the environment's."];
}

/**
 * Undoes or redoes changes in turn, and returns each one's text before and after. It refuses them all when what any of
 * them changed has been edited since.
 */
export async function reverseChanges(
  places: Places,
  records: ChangeRecord[],
  dryRun: boolean,
): Promise<{ steps: [Text, Text][]; notes: string[] }> {
  const texts = new Map(
    records.map((record) => [record.path, readText(record.path, maxBytesOf(record))]),
  );
  const steps = [];
  for (const record of records) {
    const reverse = await reverserOf(places, record);
    const before = texts.get(record.path);
    const after = reverse(before);
    texts.set(record.path, after);
    steps.push({ record, reverse, before, after });
  }
  const notes = records.flatMap((record) => lostKeys(places, record));
  for (const { record, reverse } of dryRun ? [] : steps) {
    const { coming, going, moved } = keysOfReversal(record);
    await updateHistory(places, async (changes) => {
      await updateFile(record.path, reverse, { maxBytes: maxBytesOf(record) });
      await setRetired(places, going, true);
      if (moved) await handOver(places, moved.from, moved.to);
      await setRetired(places, coming, false);
      return changes.map((change) =>
        change.id === record.id ? { ...change, undone: !record.undone } : change,
      );
    });
  }
  return { steps: steps.map(({ before, after }) => [before, after]), notes };
}
