// Turns the older formats of history.json into today's. No other code knows them.
import * as z from "zod/mini";
import { JSONC } from "../../config/text/formats.ts";
import { LIMITS } from "../../shared/limits.ts";
import { type Action, ownerChangeSchema, reversalSchema } from "./action.ts";
import { findHunks } from "./hunks.ts";
import { hideUntouchedValues, looksSecret, type Reversal } from "./reversal.ts";

/** Both formats have a record for each edit to a file. */
const commonFields = {
  id: z.string(),
  /** The records of one key or command share this. */
  action: z.optional(z.string()),
  at: z.number(),
  path: z.string(),
  summary: z.string(),
  diff: z.array(z.string()),
  undone: z.boolean(),
};

const side = z.nullable(z.object({ text: z.string(), hash: z.string() }));
const recordV1 = z.object({ ...commonFields, offset: z.number(), before: side, after: side });

const recordV2 = z.object({
  ...commonFields,
  /** As text, it is the id of the stored key that holds the reversal. */
  reversal: z.union([z.string(), reversalSchema]),
  keys: z.optional(
    z.object({
      added: z.array(z.string()),
      retired: z.array(z.string()),
      moved: z.optional(ownerChangeSchema),
    }),
  ),
  /** The file is another client's. */
  isForeign: z.optional(z.boolean()),
  expires: z.optional(z.number()),
});
type RecordV2 = z.infer<typeof recordV2>;

const oldHistory = z.union([
  z.object({ version: z.literal(1), changes: z.array(recordV1) }),
  z.object({ version: z.literal(2), changes: z.array(recordV2) }),
]);

/** Version 1 kept one span of text, from the first changed character to the last. */
function convertV1({ offset, before, after, ...record }: z.infer<typeof recordV1>): RecordV2 {
  const reversal: Reversal = {
    before: before?.hash ?? null,
    after: after?.hash ?? null,
    hunks: findHunks(JSONC, before?.text ?? "", after?.text ?? "", offset),
  };
  const expires = looksSecret(reversal) ? Date.now() + LIMITS.secretUndoMs : undefined;

  return { ...record, diff: hideUntouchedValues(record.diff, reversal), reversal, expires };
}

function joinRecords(records: RecordV2[]): Action {
  const { id, at, undone } = records[0] as RecordV2;
  const dates = records.flatMap(({ expires }) => expires ?? []);
  const paths = [...new Set(records.map(({ path }) => path))];

  return {
    id,
    at,
    undone,
    summary: [...new Set(records.map(({ summary }) => summary))].join("; "),
    scope: records.some(({ isForeign }) => isForeign) ? "everywhere" : paths,
    files: records.map(({ path, isForeign, diff, reversal }) => ({
      path,
      kind: isForeign ? "client" : "config",
      diff,
      reversal: typeof reversal === "string" ? [reversal] : reversal,
    })),
    keys: {
      added: records.flatMap(({ keys }) => keys?.added ?? []),
      retired: records.flatMap(({ keys }) => keys?.retired ?? []),
      moved: records.flatMap(({ keys }) => keys?.moved ?? []),
    },
    expires: dates.length > 0 ? Math.min(...dates) : undefined,
  };
}

/** Undefined when the value is in no older format. */
export function migrateHistory(value: unknown): Action[] | undefined {
  const history = oldHistory.safeParse(value).data;
  if (!history) return undefined;

  const records = history.version === 1 ? history.changes.map(convertV1) : history.changes;

  // Older releases could undo one record of a command alone. Such a record becomes an action of its own.
  const groups = Map.groupBy(records, ({ action, id, undone }) => `${action ?? id} ${undone}`);

  return [...groups.values()].map(joinRecords);
}
