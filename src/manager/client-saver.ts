import { entriesDiff } from "../config/connect/client-file.ts";
import { valueAt } from "../config/document.ts";
import { formatOf } from "../config/formats.ts";
import { recordChange } from "../config/history/history.ts";
import type { KnownClient } from "../config/import/clients.ts";
import { readText } from "../files/read.ts";
import { updateFile } from "../files/write.ts";
import type { JsonObject, Patch } from "../model/json.ts";
import { LIMITS } from "../model/limits.ts";
import { literalSecrets } from "../model/mask.ts";
import type { Files } from "./doors.ts";
import { loadChanges, NOT_RECORDED, type Saved, type SaveOptions } from "./saver.ts";

export interface ClientEdit {
  client: KnownClient;
  path: string;
  summary: string;
  /** Gets the file as read under the lock. */
  patches(file: JsonObject): Patch[];
}

/** Writes an edit to another client's file, and records it. */
export async function saveForClient(
  manager: Files,
  { client, path, summary, patches }: ClientEdit,
  { dryRun, action }: SaveOptions,
): Promise<Saved> {
  const maxBytes = LIMITS.importBytes;
  let diff: string[] = [];
  let secrets: string[] = [];
  const change = (text: string | undefined): string | undefined => {
    const before = formatOf(path).parse(text ?? "", path);
    const changes = patches(before);
    const next = changes.length > 0 ? formatOf(path).patch(text ?? "", changes, path) : text;
    diff =
      next === text
        ? []
        : entriesDiff(client, path, before, formatOf(path).parse(next ?? "", path));
    secrets = changes.flatMap((patch) => literalSecrets(valueAt(before, patch.path)));
    return next;
  };
  const seen = readText(path, maxBytes);
  // Taking the lock would create the client's folder, also when there is nothing to write.
  const isIdle = (dryRun || seen === undefined) && change(seen) === seen;
  if (dryRun || isIdle) return { summary, path, changed: !isIdle, diff, notes: [] };

  const texts = await updateFile(path, change, { maxBytes });
  const changed = texts.before !== texts.after;
  if (!changed) return { summary, path, changed, diff, notes: [] };
  const stored = { values: secrets, shelf: manager.store.getState().settings.secretStore };
  const record = { path, summary, diff, action, isForeign: true };
  const notes = await recordChange(manager.places, record, texts, stored).then(
    () => [],
    () => [NOT_RECORDED],
  );
  loadChanges(manager);
  return { summary, path, changed, diff, notes };
}
