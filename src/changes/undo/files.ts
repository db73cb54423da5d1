// Plans the file edits that undo or redo an action, and finds what prevents them.

import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { isOverride } from "../../config/entry.ts";
import { isPrivateFile, readPrivateProject } from "../../config/private-files.ts";
import { listServers } from "../../config/server-list.ts";
import { invertDiff } from "../../config/text/diff.ts";
import { getFileFormat } from "../../config/text/formats.ts";
import { trustPath } from "../../config/trust.ts";
import type { KeyStoreDraft } from "../../secrets/keys/draft.ts";
import { splitProjectFile } from "../../shared/files/project-file.ts";
import { readText } from "../../shared/files/read.ts";
import { Failure } from "../../shared/problem.ts";
import type { EditedFile } from "../change-set.ts";
import type { ChangeContext } from "../context.ts";
import { readEditedFile } from "../draft.ts";
import type { Action, FileRecord } from "../history/action.ts";
import { readHistory } from "../history/file.ts";
import { describeMissingFolder } from "../history/made-in.ts";
import { checkStillCurrent } from "../history/record.ts";
import { applyReversal, type FileText, type Reversal } from "../history/reversal.ts";
import { loadReversal } from "../history/undo-secrets.ts";

export interface ReverseEdit {
  file: EditedFile;
  editText(text: FileText): FileText;
}

export const describeRefusal = ({ undone, summary }: Action, why: string): string =>
  `Can't ${undone ? "redo" : "undo"} "${summary}": ${why}`;

function reopenFile(
  context: ChangeContext,
  { undone, files }: Action,
  record: FileRecord,
): EditedFile {
  const { path, kind } = record;
  const { sources, servers } = context.store.getState();

  if (kind === "config")
    return { path, kind, source: sources.find((source) => source.path === path) };

  if (kind === "registered") {
    const server = [...servers.values()].find(
      ({ name }) => context.registered.getVirtualPath(name) === path,
    );
    return { path, kind, source: server?.origin.source };
  }

  const diff = files.filter((file) => file.path === path).flatMap((file) => file.diff);

  return { path, kind, describe: () => (undone ? diff : invertDiff(diff)) };
}

function reverseText(
  { places }: ChangeContext,
  action: Action,
  path: string,
  reversal: Reversal,
  text: FileText,
): FileText {
  const format = getFileFormat(path);
  const next = applyReversal(reversal, text, action.undone ? "after" : "before", format);
  if (next !== false) return next;

  checkStillCurrent(readHistory(places).actions, action);

  // If the file doesn't parse, that is the more useful thing to say.
  format.parse(text ?? "", path);

  throw new Failure(
    describeRefusal(action, `that part of ${path} has changed since`),
    "Nothing was touched. Edit the file by hand instead.",
  );
}

/** Undefined when a reversal that held a secret is no longer kept. */
export async function planFileEdits(
  context: ChangeContext,
  action: Action,
  store: KeyStoreDraft,
): Promise<ReverseEdit[] | undefined> {
  const edits: ReverseEdit[] = [];

  for (const record of action.undone ? action.files : action.files.toReversed()) {
    const reversal = await loadReversal(record, store);
    if (!reversal) return undefined;

    edits.push({
      file: reopenFile(context, action, record),
      editText: (text) => reverseText(context, action, record.path, reversal, text),
    });
  }

  return edits;
}

function findProjectFolder(path: string): string {
  const folder = dirname(path);

  return basename(folder) === ".pi" ? dirname(folder) : folder;
}

/** Why the action can never be reversed. An edit by hand doesn't count, since the user can take that back. */
export function findPermanentObstacle(
  context: ChangeContext,
  action: Action,
  edits: ReverseEdit[],
): string | undefined {
  for (const { file, editText } of edits) {
    const folder = findProjectFolder(file.path);
    const mayBeMissing = file.kind === "config" && !file.source;
    const folderId = splitProjectFile(file.path) && action.folderIds?.[folder];
    const missing = (mayBeMissing || folderId) && describeMissingFolder({ folder, folderId });

    if (missing) return missing;

    if (file.path !== trustPath(context.places)) continue;

    try {
      editText(readEditedFile(context, file));
    } catch {
      return "a later decision on trust has replaced it";
    }
  }

  return undefined;
}

/** An import or a removal can write a restriction for another project. Reversing that brings no server back there. */
function editsOnlyPrivateRules({ file: { path }, editText }: ReverseEdit): boolean {
  if (!isPrivateFile(path)) return false;

  const before = readText(path);
  const definesServer = (text: FileText): boolean =>
    listServers(getFileFormat(path).parse(text ?? "", path), path).some(
      ({ raw }) => !isOverride(raw),
    );

  return !definesServer(before) && !definesServer(editText(before));
}

/** Another project's rules and trust can be checked only there. Undoing the last change needs no check. */
export function checkOtherProjects(
  action: Action,
  edits: ReverseEdit[],
  isLastDone: boolean,
): void {
  const foreign = edits.find(
    (edit) => edit.file.kind === "config" && !edit.file.source && !editsOnlyPrivateRules(edit),
  );
  if (!foreign || isLastDone) return;

  throw new Failure(
    describeRefusal(action, `it also changes ${foreign.file.path}`),
    `Nothing was changed. Run it in ${readPrivateProject(foreign.file.path) ?? findProjectFolder(foreign.file.path)}.`,
  );
}

/** If `git clean` has taken the file that a server was moved to, its undo must still bring the server back. */
export function withoutDeletedFiles({ undone }: Action, edits: ReverseEdit[]): ReverseEdit[] {
  const present = edits.filter(({ file }) => !file.source?.project || existsSync(file.path));
  const isFirstPresent = present[0] === edits[0];

  return !undone && isFirstPresent ? present : edits;
}
