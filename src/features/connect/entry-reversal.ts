// Adding our entry can add more than the entry: an "mcpServers" object, a line break, or the whole file.
// We keep what it takes to reverse that, so that removing the entry leaves the file as it was.

import type { FileEdit, TextEdit } from "../../changes/change-set.ts";
import { applyReversal, createReversal, type FileText } from "../../changes/history/reversal.ts";
import type { KnownClient } from "../../clients/client.ts";
import { getClientEntries } from "../../clients/connect/client-file.ts";
import { ENTRY_NAME } from "../../clients/connect/entry-format.ts";
import {
  type ClientRecord,
  editClientRecord,
  readClientRecord,
} from "../../clients/connect/record.ts";
import { getFileFormat } from "../../config/text/formats.ts";
import type { Places } from "../../shared/files/places.ts";

/** The text without what `connect` added. The same text if that part has been edited since. */
function reverseEntry(places: Places, client: KnownClient, path: string, text: FileText): FileText {
  const { entryReversal } = readClientRecord(places, client);
  if (!entryReversal) return text;

  const reversed = applyReversal(entryReversal, text, "before", getFileFormat(path));

  return reversed === false ? text : reversed;
}

/** For the edit that adds or updates our entry. */
export function withEntryReversal(places: Places, client: KnownClient, edit: TextEdit): FileEdit[] {
  const { path } = edit.file;
  let update: Pick<ClientRecord, "entryReversal"> = {};

  const editText: TextEdit["editText"] = (text, loadConfig) => {
    const next = edit.editText(text, loadConfig);
    const original = reverseEntry(places, client, path, text);
    const format = getFileFormat(path);

    // An entry that the user wrote or edited may have a key in it, which must not be copied.
    const isOursAlone = !(
      ENTRY_NAME in getClientEntries(client, format.parse(original ?? "", path))
    );
    const entryReversal = isOursAlone ? createReversal(original, next, format).reversal : undefined;

    update = next === text ? {} : { entryReversal };

    return next;
  };

  const remember = editClientRecord(places, client, (record) => ({ ...record, ...update }));

  return [{ ...edit, editText }, remember];
}

/** For the edit that removes our entry. That edit finds nothing to do unless the reversal has failed. */
export function afterEntryReversal(
  places: Places,
  client: KnownClient,
  edit: TextEdit,
): FileEdit[] {
  const editText: TextEdit["editText"] = (text, loadConfig) =>
    edit.editText(reverseEntry(places, client, edit.file.path, text), loadConfig);

  return [
    { ...edit, editText },
    editClientRecord(places, client, ({ entryReversal: _, ...record }) => record),
  ];
}
