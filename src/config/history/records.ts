// history.json, and its older format.
import { join } from "node:path";
import * as z from "zod/mini";
import type { Places } from "../../files/places.ts";
import { readOwnJson } from "../../files/read.ts";
import { withLock, writeOwnJson } from "../../files/write.ts";
import { LIMITS, MB } from "../../model/limits.ts";
import { JSONC } from "../formats.ts";
import { hunksBetween } from "./hunks.ts";
import { looksSecret, type Reversal, withoutNeighbours } from "./reversal.ts";

const MOST_ACTIONS = 100;
const MOST_BYTES = 2 * MB;

const common = {
  id: z.string(),
  /** Changes that one key or command made share this, and are undone together. */
  action: z.optional(z.string()),
  at: z.number(),
  path: z.string(),
  summary: z.string(),
  diff: z.array(z.string()),
  undone: z.boolean(),
};
const place = z.object({ file: z.string(), server: z.string() });
const hash = z.nullable(z.string());
const neighbour = z.optional(z.tuple([z.string(), z.number()]));
const stretch = z.object({
  text: z.string(),
  offset: z.number(),
  follows: neighbour,
  precedes: neighbour,
});
const recordSchema = z.object({
  ...common,
  /** As text, it is the id of the stored key that holds the reversal. */
  reversal: z.union([
    z.string(),
    z.object({
      before: hash,
      after: hash,
      hunks: z.array(z.object({ before: stretch, after: stretch })),
      fields: z.optional(
        z.array(z.object({ path: z.array(z.string()), before: hash, after: hash })),
      ),
    }),
  ]),
  /** The ids of the stored keys that it put into use, and took out of it. */
  keys: z.optional(
    z.object({
      added: z.array(z.string()),
      retired: z.array(z.string()),
      moved: z.optional(z.object({ from: place, to: place })),
    }),
  ),
  /** The file is another client's. The change then shows in every project, and its diff has only whole entries. */
  isForeign: z.optional(z.boolean()),
  /** Set when it holds a secret. */
  expires: z.optional(z.number()),
});
export type ChangeRecord = z.infer<typeof recordSchema>;

const side = z.nullable(z.object({ text: z.string(), hash: z.string() }));
const firstRecord = z.object({ ...common, offset: z.number(), before: side, after: side });
const historySchema = z.union([
  z.object({ version: z.literal(2), changes: z.array(recordSchema) }),
  z.object({ version: z.literal(1), changes: z.array(firstRecord) }),
]);

/** Version 1 kept one stretch, from the first change to the last, with whatever lay between. */
function migrated({ offset, before, after, ...rest }: z.infer<typeof firstRecord>): ChangeRecord {
  const reversal: Reversal = {
    before: before?.hash ?? null,
    after: after?.hash ?? null,
    hunks: hunksBetween(JSONC, before?.text ?? "", after?.text ?? "", offset),
  };
  const expires = looksSecret(reversal) ? Date.now() + LIMITS.secretUndoMs : undefined;
  return { ...rest, diff: withoutNeighbours(rest.diff, reversal), reversal, expires };
}

const historyPath = ({ dataDir }: Places): string => join(dataDir, "history.json");

/** Oldest first. */
export function readHistory(places: Places): ChangeRecord[] {
  const history = historySchema.safeParse(readOwnJson(historyPath(places))).data;
  if (history?.version === 1) return history.changes.map(migrated);
  const changes = history?.changes ?? [];
  // Half of an action can't be undone.
  const ended = new Set(
    changes.filter(({ expires = Infinity }) => expires < Date.now()).map(actionOf),
  );
  return changes.filter((change) => !ended.has(actionOf(change)));
}

const actionOf = ({ action, id }: ChangeRecord): string => action ?? id;

/** Old actions go whole, and the newest always stays. */
function trimmed(changes: ChangeRecord[]): ChangeRecord[] {
  const actions = [...Map.groupBy(changes, actionOf).values()];
  const isTooMuch = (): boolean =>
    actions.length > MOST_ACTIONS || JSON.stringify(actions).length > MOST_BYTES;
  while (actions.length > 1 && isTooMuch()) actions.shift();
  const kept = new Set(actions.flat());
  return changes.filter((change) => kept.has(change));
}

export async function updateHistory(
  places: Places,
  change: (changes: ChangeRecord[]) => Promise<ChangeRecord[]>,
): Promise<void> {
  await withLock(historyPath(places), async () => {
    const changes = trimmed(await change(readHistory(places)));
    await writeOwnJson(historyPath(places), { version: 2, changes });
  });
}
