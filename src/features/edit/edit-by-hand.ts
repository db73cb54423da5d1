// Makes an edit in the user's own editor an action of the history, like any other.
import type { Change, ChangeSet, EditedFile } from "../../changes/change-set.ts";
import { configFile } from "../../changes/context.ts";
import { readEditedFile } from "../../changes/draft.ts";
import type { Action } from "../../changes/history/action.ts";
import { readHistory } from "../../changes/history/file.ts";
import { reversed, type Text } from "../../changes/history/reversal.ts";
import { formatOf } from "../../config/text/formats.ts";
import type { Files } from "../../runtime/interfaces.ts";
import { fileStamp } from "../../shared/files/read.ts";

/** The file and the history, as they were when the editor opened. */
export interface Snapshot {
  file: EditedFile;
  stamp: string;
  /** Null when it can't be read, as when it is not UTF-8. */
  text: Text | null;
  actions: Action[];
}

function readOrNull(manager: Files, file: EditedFile): Text | null {
  try {
    return readEditedFile(manager, file);
  } catch {
    return null;
  }
}

/** Made here, the user's file is private. An editor would make it readable to all. */
export function planUserFile(manager: Files): ChangeSet {
  const file = configFile(manager, manager.targets.user);
  const editText = (text: Text): Text => text ?? '{\n  "mcpServers": {}\n}\n';

  return [{ summary: "Created your mcp.json", files: [{ file, editText }] }];
}

export function takeSnapshot(manager: Files, path: string): Snapshot {
  const source = manager.store
    .getState()
    .sources.find((each) => each.path === path && each.defines);
  // Another program's file can hold secrets that masking doesn't know.
  const file: EditedFile = source
    ? configFile(manager, source)
    : { kind: "client", path, describe: () => [] };

  return {
    file,
    stamp: fileStamp(path),
    text: readOrNull(manager, file),
    actions: readHistory(manager.places).actions,
  };
}

/** Applies what other commands saved to the file while the editor was open, since that is no part of this edit. */
function replayOtherActions(manager: Files, { file, actions }: Snapshot, start: Text): Text {
  const wasUndone = new Map(actions.map(({ id, undone }) => [id, undone]));
  const flipped = readHistory(manager.places).actions.filter(
    ({ id, undone }) => undone !== (wasUndone.get(id) ?? true),
  );

  const undone = flipped.filter(({ undone }) => undone).reverse();
  const done = flipped.filter(({ undone }) => !undone);
  let text = start;

  for (const action of [...undone, ...done]) {
    for (const { path, reversal } of action.files) {
      if (path !== file.path || Array.isArray(reversal)) continue;

      const next = reversed(reversal, text, action.undone ? "before" : "after", formatOf(path));
      if (next !== false) text = next;
    }
  }

  return text;
}

/** `approved` are the launch keys of the commands that the user wrote there. */
export function planEditByHand(
  manager: Files,
  snapshot: Snapshot,
  name: string,
  approved: Set<string>,
): ChangeSet {
  const { file, stamp, text } = snapshot;
  const summary = `Edited ${name} in the editor`;
  const scope = [file.source ? file.path : manager.places.cwd];

  if (fileStamp(file.path) === stamp) return [];

  if (text === null || readOrNull(manager, file) === null)
    return [
      {
        summary,
        history: { kind: "record", isForced: true, scope, whyNoUndo: "the file could not be read" },
      },
    ];

  const change: Change = {
    summary,
    files: [{ file, textBefore: replayOtherActions(manager, snapshot, text) }],
    mayLoosen: "anything",
    approves: () => approved,
    history: { kind: "record", scope },
  };

  return [change];
}
