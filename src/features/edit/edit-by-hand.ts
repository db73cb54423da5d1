// Records an edit that the user made in their own editor in the history, so that it can be undone.
import type { Change, ChangeSet, EditedFile } from "../../changes/change-set.ts";
import { toEditedConfigFile } from "../../changes/context.ts";
import { readEditedFile } from "../../changes/draft.ts";
import type { Action } from "../../changes/history/action.ts";
import { readHistory } from "../../changes/history/file.ts";
import { applyReversal, type FileText } from "../../changes/history/reversal.ts";
import { getFileFormat } from "../../config/text/formats.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { readFileStamp } from "../../shared/files/read.ts";

/** The file and the history, as they were when the editor opened. */
export interface Snapshot {
  file: EditedFile;
  stamp: string;
  /** Null when it can't be read, as when it is not UTF-8. */
  text: FileText | null;
  actions: Action[];
}

function readOrNull(context: ConfigContext, file: EditedFile): FileText | null {
  try {
    return readEditedFile(context, file);
  } catch {
    return null;
  }
}

/** Creates the user's file before the editor opens. We make it private, and an editor would not. */
export function planUserFile(context: ConfigContext): ChangeSet {
  const file = toEditedConfigFile(context, context.targets.user);
  const editText = (text: FileText): FileText => text ?? '{\n  "mcpServers": {}\n}\n';

  return [{ summary: "Created your mcp.json", files: [{ file, editText }] }];
}

export function takeSnapshot(context: ConfigContext, path: string): Snapshot {
  const source = context.store
    .getState()
    .sources.find((source) => source.path === path && source.defines);

  // Another program's file gets no diff, because it can hold secrets that we wouldn't know to mask.
  const file: EditedFile = source
    ? toEditedConfigFile(context, source)
    : { kind: "client", path, describe: () => [] };

  return {
    file,
    stamp: readFileStamp(path),
    text: readOrNull(context, file),
    actions: readHistory(context.places).actions,
  };
}

/**
 * Applies to `start` what other commands saved while the editor was open.
 * Otherwise, undoing the user's edit would undo those changes too.
 */
function replayOtherActions(
  context: ConfigContext,
  { file, actions }: Snapshot,
  start: FileText,
): FileText {
  const wasUndone = new Map(actions.map(({ id, undone }) => [id, undone]));

  // An action that is new since the snapshot counts as undone at that time.
  const doneOrUndoneSince = readHistory(context.places).actions.filter(
    ({ id, undone }) => undone !== (wasUndone.get(id) ?? true),
  );

  const undone = doneOrUndoneSince.filter(({ undone }) => undone).reverse();
  const done = doneOrUndoneSince.filter(({ undone }) => !undone);
  let text = start;

  for (const action of [...undone, ...done]) {
    for (const { path, reversal } of action.files) {
      if (path !== file.path || Array.isArray(reversal)) continue;

      const side = action.undone ? "before" : "after";
      const replayed = applyReversal(reversal, text, side, getFileFormat(path));
      if (replayed !== false) text = replayed;
    }
  }

  return text;
}

/** `approved` has the launch keys of the commands that the user wrote in the editor. They need no approval. */
export function planEditByHand(
  context: ConfigContext,
  snapshot: Snapshot,
  name: string,
  approved: Set<string>,
): ChangeSet {
  const { file, stamp, text } = snapshot;
  const summary = `Edited ${name} in the editor`;
  const scope = [file.source ? file.path : context.places.cwd];

  if (readFileStamp(file.path) === stamp) return [];

  if (text === null || readOrNull(context, file) === null)
    return [
      {
        summary,
        history: { kind: "record", isForced: true, scope, whyNoUndo: "the file could not be read" },
      },
    ];

  const change: Change = {
    summary,
    files: [{ file, textBefore: replayOtherActions(context, snapshot, text) }],
    mayLoosen: "anything",
    approves: () => approved,
    history: { kind: "record", scope },
  };

  return [change];
}
