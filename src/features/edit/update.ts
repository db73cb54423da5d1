import { approveEditedEntry } from "../../changes/approve-commands.ts";
import type { ChangeSet, FileEdit } from "../../changes/change-set.ts";
import { editConfigText, toEditedConfigFile } from "../../changes/context.ts";
import { copyReviewedTools, moveLock } from "../../changes/review-edits.ts";
import { copySkillChoices } from "../../changes/skill-edits.ts";
import { planEntryUpdate, type UpdateOptions } from "../../changes/update-entry.ts";
import * as edits from "../../config/edits.ts";
import { isForOneProject, type Server } from "../../config/server.ts";
import { applyPatches } from "../../config/text/json-edit.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { copyToolHistory } from "../../runtime/review/tool-history.ts";
import type { Patch } from "../../shared/json.ts";
import { checkServerName } from "../../shared/naming.ts";
import type { Fix } from "../../shared/problem.ts";
import { Failure } from "../../shared/problem.ts";
import { noteStricterTools } from "./move-rules.ts";
import { listUncovered } from "./uncovered.ts";

/** Changes fields of a server's entry, and perhaps its name. `server` is what the user was shown. */
export async function planUpdate(
  context: ConfigContext,
  server: Server,
  summary: string,
  patches: Patch[],
  options: UpdateOptions = {},
): Promise<ChangeSet> {
  const { renameTo = server.name } = options;

  if (renameTo === server.name) return planEntryUpdate(context, server, summary, patches, options);

  checkServerName(renameTo);
  const { checkRenameIsSafe: refuseRename } = await import("./rename-checks.ts");
  refuseRename(context, server.name, renameTo);

  const [uncovered] = listUncovered(context, server, true);
  if (uncovered)
    throw new Failure(
      `${server.name} can't be renamed. ${uncovered.warning.slice(0, -1)}`,
      "Remove or rename that one first.",
    );

  const { followInRecords } = await import("../../clients/connect/record.ts");
  const records = isForOneProject(server.origin.source)
    ? []
    : followInRecords(context.places, server.name, renameTo);

  const { places } = context;
  const lock = moveLock(server, { name: renameTo, source: server.origin.source }, places);
  const reviewed = copyReviewedTools(places, server.name, renameTo);
  const skills = copySkillChoices(places, server.name, renameTo);

  const changeSet = planEntryUpdate(context, server, summary, patches, options).map((change) => ({
    ...change,
    files: [...lock.add, reviewed, skills, ...(change.files ?? []), ...records, ...lock.remove],
    onSaved: () => copyToolHistory(places, server.name, renameTo),
  }));

  return noteStricterTools(context, changeSet, server, renameTo);
}

/**
 * Applies the fix that a problem offers. Without `path`, it changes the server's entry.
 * With `path`, it changes the top level of that file, or the server's override in it.
 */
export function planFix(
  context: ConfigContext,
  server: Server,
  { label, patches, isTopLevel }: Fix,
  path: string | undefined,
): ChangeSet {
  const { name, override } = server;
  const summary = `Fixed ${name} (${label})`;

  const source = context.store.getState().sources.find((candidate) => candidate.path === path);
  if (!source) return planEntryUpdate(context, server, summary, patches);

  const file = toEditedConfigFile(context, source);
  const entryEdit = {
    name: override?.name ?? name,
    edit: edits.patchUnlessChanged(override?.raw ?? {}, patches),
  };
  const edit: FileEdit = isTopLevel
    ? editConfigText(file, (text) => applyPatches(text, patches, source.path))
    : { file, server: name, editEntry: () => entryEdit };

  return [{ summary, files: [edit], approves: approveEditedEntry(context, source, name) }];
}
