import * as edits from "../config/edits.ts";
import { getServerEntry } from "../config/key-owner.ts";
import type { Server } from "../config/server.ts";
import type { Patch } from "../shared/json.ts";
import { patchObject } from "../shared/patch-object.ts";
import type { ApprovalContext } from "./approve-commands.ts";
import { approveEditedEntry } from "./approve-commands.ts";
import type { ChangeSet, FileEdit, Outcome } from "./change-set.ts";
import { editConfigText, toEditedConfigFile } from "./context.ts";
import { extractSecretsFromPatches, hasUnextractableSecret } from "./extract-secrets.ts";
import { describeStoredKeys, describeUnstoredSecret, planKeyEdits } from "./key-edits.ts";

export interface UpdateOptions {
  renameTo?: string;
  secrets?: string[];
  /** The patches hold no text that the user typed, so no secret is moved from those fields to the key store. */
  storesNothing?: boolean;
}

/** Changes fields of the entry that defines the server, and perhaps its name. `server` is what the user was shown. */
export function planEntryUpdate(
  context: ApprovalContext,
  server: Server,
  summary: string,
  requestedPatches: Patch[],
  { renameTo = server.name, secrets, storesNothing }: UpdateOptions = {},
): ChangeSet {
  const { places, store } = context;
  const from = getServerEntry(server);
  const { name, source, raw } = from;
  const {
    patches,
    entry,
    keys: values,
  } = storesNothing
    ? { patches: requestedPatches, entry: patchObject(raw, requestedPatches), keys: {} }
    : extractSecretsFromPatches({ name: renameTo, entry: raw, secrets }, requestedPatches, source);
  const to = { name: renameTo, source, raw: entry };

  const file = toEditedConfigFile(context, source, name);
  const edit = edits.patchUnlessChanged(raw, patches);
  const files: FileEdit[] = [{ file, server: name, editEntry: () => ({ name, edit }) }];

  if (renameTo !== name) files.push(editConfigText(file, edits.renameEntry(name, renameTo)));

  const notes = ({ isSaved }: Outcome): string[] => [
    ...describeStoredKeys(from, [{ entry, keys: values }], store.getState().settings, isSaved),
    ...(hasUnextractableSecret(raw) ? [] : describeUnstoredSecret(renameTo, entry)),
  ];

  return [
    {
      summary,
      files,
      secrets: planKeyEdits(places, [{ from, to, values }]),
      renames: { from: name, to: renameTo },
      approves: approveEditedEntry(context, source, name, renameTo),
      notes,
    },
  ];
}
