import { randomUUID } from "node:crypto";
import { join } from "node:path";
import * as z from "zod/mini";
import type { Places } from "../files/places.ts";
import { readOwnJson, readText } from "../files/read.ts";
import { updateFile, withLock, writeOwnJson } from "../files/write.ts";
import { fingerprint } from "../model/json.ts";
import { MB } from "../model/limits.ts";
import { Failure } from "../model/problem.ts";

const MOST_ACTIONS = 100;
const MOST_BYTES = 2 * MB;

/** One side of an edit: the text that differs, and a hash of the whole file. Null when there was no file. */
const sideSchema = z.nullable(z.object({ text: z.string(), hash: z.string() }));
const recordSchema = z.object({
  id: z.string(),
  /** Changes that one key or command made share this, and are undone together. */
  action: z.optional(z.string()),
  at: z.number(),
  path: z.string(),
  summary: z.string(),
  diff: z.array(z.string()),
  undone: z.boolean(),
  offset: z.number(),
  before: sideSchema,
  after: sideSchema,
});
const historySchema = z.object({ version: z.literal(1), changes: z.array(recordSchema) });

export type ChangeRecord = z.infer<typeof recordSchema>;
type Text = string | undefined;

const historyPath = ({ dataDir }: Places): string => join(dataDir, "history.json");

/** Oldest first. */
export function readHistory(places: Places): ChangeRecord[] {
  return historySchema.safeParse(readOwnJson(historyPath(places))).data?.changes ?? [];
}

/** Old actions go whole, and the newest always stays, since half of one can't be undone. */
function trimmed(changes: ChangeRecord[]): ChangeRecord[] {
  const actions = [...Map.groupBy(changes, ({ action, id }) => action ?? id).values()];
  const isTooMuch = (): boolean =>
    actions.length > MOST_ACTIONS || JSON.stringify(actions).length > MOST_BYTES;
  while (actions.length > 1 && isTooMuch()) actions.shift();
  const kept = new Set(actions.flat());
  return changes.filter((change) => kept.has(change));
}

async function updateHistory(
  places: Places,
  change: (changes: ChangeRecord[]) => Promise<ChangeRecord[]>,
): Promise<void> {
  await withLock(historyPath(places), async () => {
    const changes = trimmed(await change(readHistory(places)));
    await writeOwnJson(historyPath(places), { version: 1, changes });
  });
}

/** Only the stretch between the common start and end is kept, so the history copies as little as it can. */
function difference(before: Text, after: Text): Pick<ChangeRecord, "offset" | "before" | "after"> {
  const [a, b] = [before ?? "", after ?? ""];
  const shortest = Math.min(a.length, b.length);
  let [start, end] = [0, 0];
  while (start < shortest && a[start] === b[start]) start++;
  while (end < shortest - start && a.at(-1 - end) === b.at(-1 - end)) end++;
  const side = (text: Text): ChangeRecord["before"] =>
    text === undefined
      ? null
      : { text: text.slice(start, text.length - end), hash: fingerprint(text) };
  return { offset: start, before: side(before), after: side(after) };
}

export async function recordChange(
  places: Places,
  change: Pick<ChangeRecord, "path" | "summary" | "diff" | "action">,
  texts: { before: Text; after: Text },
): Promise<void> {
  const record = {
    ...change,
    id: randomUUID(),
    at: Date.now(),
    undone: false,
    ...difference(texts.before, texts.after),
  };
  await updateHistory(places, async (changes) => [
    ...changes.filter(({ undone, path }) => !undone || path !== change.path),
    record,
  ]);
}

/** The file's text with a change undone, or redone if it is undone now. */
function reversed(record: ChangeRecord, text: Text): Text {
  const [from, to] = record.undone ? [record.before, record.after] : [record.after, record.before];
  if ((text === undefined ? undefined : fingerprint(text)) !== from?.hash) {
    const summary = `Can't ${record.undone ? "redo" : "undo"} "${record.summary}": ${record.path} has changed since`;
    throw new Failure(summary, "Nothing was touched; change it by hand.");
  }
  if (!to) return undefined;
  return (
    (text ?? "").slice(0, record.offset) +
    to.text +
    (text ?? "").slice(record.offset + (from?.text.length ?? 0))
  );
}

/**
 * Undoes or redoes changes in turn, restoring the exact bytes, and returns each one's text before and after. It refuses
 * them all when any file has been edited since.
 */
export async function reverseChanges(
  places: Places,
  records: ChangeRecord[],
  dryRun: boolean,
): Promise<[Text, Text][]> {
  const texts = new Map(records.map(({ path }) => [path, readText(path)]));
  const steps = records.map((record): [Text, Text] => {
    const before = texts.get(record.path);
    return [before, texts.set(record.path, reversed(record, before)).get(record.path)];
  });
  for (const record of dryRun ? [] : records) {
    await updateHistory(places, async (changes) => {
      await updateFile(record.path, (text) => reversed(record, text));
      return changes.map((change) =>
        change.id === record.id ? { ...change, undone: !record.undone } : change,
      );
    });
  }
  return steps;
}
