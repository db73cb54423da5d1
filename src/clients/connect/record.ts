// What `connect --remove` needs to know of an earlier `connect`. The history can't tell it, since that expires.
import { join } from "node:path";
import * as z from "zod/mini";
import type { FileEdit } from "../../changes/change-set.ts";
import { reversalSchema } from "../../changes/history/action.ts";
import type { FileText } from "../../changes/history/reversal.ts";
import type { Places } from "../../shared/files/places.ts";
import { readText } from "../../shared/files/read.ts";
import { objectOr, parseJson } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";
import type { Client } from "../client.ts";
import { CLIENTS } from "../table.ts";

const VERSION = 1;

const recordSchema = z.object({
  /** The servers that were moved out of the client, by their names here. */
  moved: z.array(z.string()),
  /** What our entry held back from the client when it was removed, for servers that may go back later. */
  profile: z.optional(z.string()),
  entryRules: z.optional(z.record(z.string(), z.record(z.string(), z.unknown()))),
  /** Takes our entry out again, with the braces and line breaks that came with it. */
  entryReversal: z.optional(reversalSchema),
});

export type ClientRecord = z.infer<typeof recordSchema>;

const getRecordPath = ({ dataDir }: Places, { id }: Client): string =>
  join(dataDir, "clients", `${id}.json`);

/** A damaged record reads as empty. The servers themselves are safe in our config, and `export` prints them. */
function parseRecord(text: FileText, path: string): ClientRecord {
  const content = objectOr(parseJson(text ?? ""));

  if (Number(content.version) > VERSION)
    throw new Failure(`${path} was written by a newer mcp-manager`, "Update mcp-manager.");

  return recordSchema.safeParse(content).data ?? { moved: [] };
}

export function readClientRecord(places: Places, client: Client): ClientRecord {
  const path = getRecordPath(places, client);

  return parseRecord(readText(path), path);
}

export function editClientRecord(
  places: Places,
  client: Client,
  edit: (record: ClientRecord) => ClientRecord,
): FileEdit {
  const path = getRecordPath(places, client);

  const editText = (text: FileText): FileText => {
    const before = parseRecord(text, path);
    const after = edit(before);

    if (JSON.stringify(after) === JSON.stringify(before)) return text;
    if (after.moved.length === 0 && !after.entryReversal) return undefined;

    return `${JSON.stringify({ version: VERSION, ...after })}\n`;
  };

  return { file: { kind: "record", path, describe: () => [] }, editText };
}

/** A server that is renamed can still go back to its client. One that is removed, with no `to`, can't. */
export function followInRecords(places: Places, from: string, to: string | undefined): FileEdit[] {
  const follow = (name: string): string[] => (name === from ? [to ?? []].flat() : [name]);

  const edit = ({ moved, entryRules, ...record }: ClientRecord): ClientRecord => ({
    ...record,
    moved: moved.flatMap(follow),
    entryRules: Object.fromEntries(
      Object.entries(entryRules ?? {}).flatMap(([name, rules]) =>
        follow(name).map((next) => [next, rules]),
      ),
    ),
  });

  return CLIENTS.filter((client) => readClientRecord(places, client).moved.includes(from)).map(
    (client) => editClientRecord(places, client, edit),
  );
}
