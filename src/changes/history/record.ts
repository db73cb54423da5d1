// Works out the history that a change set leaves.
import { randomUUID } from "node:crypto";
import { getFileFormat } from "../../config/text/formats.ts";
import { LIMITS } from "../../shared/limits.ts";
import { Failure } from "../../shared/problem.ts";
import { type Change, type ChangeSet, joinSummaries } from "../change-set.ts";
import type { Draft, DraftFile } from "../draft.ts";
import { describeFile, isEffective } from "../preview.ts";
import type { Action, FileRecord } from "./action.ts";
import { describeFolder } from "./made-in.ts";
import { identifyProjectFolders } from "./project-folders.ts";
import { createReversal, hideUntouchedValues } from "./reversal.ts";

function recordStep(file: DraftFile): { record: FileRecord; holdsSecret: boolean } {
  const { path, kind, before, after } = file;
  const { reversal, holdsSecret } = createReversal(before, after, getFileFormat(path));
  const diff = file.describe
    ? describeFile(file)
    : hideUntouchedValues(describeFile(file), reversal);

  return { record: { path, kind, diff, reversal }, holdsSecret };
}

/** An edit to another client's file, or to Pi's settings, concerns every project. */
function findScope(changes: Change[]): Action["scope"] {
  const scope = new Set<string>();

  for (const { files = [], history } of changes) {
    const chosenScope = history?.kind === "record" ? history.scope : undefined;
    const isForeign = files.some(({ file }) => file.kind === "client" || file.kind === "pi");

    if (!chosenScope && isForeign) return "everywhere";
    for (const path of chosenScope ?? files.map(({ file }) => file.path)) scope.add(path);
  }

  return [...scope];
}

function listPaths({ scope, files }: Pick<Action, "scope" | "files">): Set<string> {
  const scopePaths = scope === "everywhere" ? [] : scope;

  return new Set([...scopePaths, ...files.map(({ path }) => path)]);
}

/** An action can be reversed if any of its changes can. */
function findRefusalReason(
  changes: Change[],
  field: "whyNoUndo" | "whyNoRedo",
): string | undefined {
  const reasons = changes.map(({ history }) =>
    history?.kind === "record" ? history[field] : undefined,
  );

  return reasons.every(Boolean) ? reasons[0] : undefined;
}

function createAction(changes: Change[], draft: Draft, keys: Action["keys"], cwd: string): Action {
  const steps = draft.changedFiles.flatMap((file) =>
    [file.before, ...file.steps.slice(0, -1)].map((before, index) =>
      recordStep({ ...file, before, after: file.steps[index] }),
    ),
  );
  const files = steps.map(({ record }) => record);
  const scope = findScope(changes);
  const at = Date.now();

  return {
    id: randomUUID(),
    at,
    summary: joinSummaries(changes),
    undone: false,
    scope,
    folderIds: identifyProjectFolders(listPaths({ scope, files })),
    madeIn: describeFolder(cwd),
    files,
    keys,
    expires: steps.some(({ holdsSecret }) => holdsSecret) ? at + LIMITS.secretUndoMs : undefined,
    whyNoUndo: findRefusalReason(changes, "whyNoUndo"),
    whyNoRedo: findRefusalReason(changes, "whyNoRedo"),
  };
}

/** What was undone in a file can't be redone once that file has a newer change. */
function appendAction(actions: Action[], added: Action): Action[] {
  const paths = listPaths(added);
  const kept = actions.filter(
    (action) => !action.undone || listPaths(action).isDisjointFrom(paths),
  );

  return [...kept, added];
}

export function updateActions(
  actions: Action[],
  changeSet: ChangeSet,
  draft: Draft,
  keys: Action["keys"],
  cwd: string,
): Action[] {
  const edit = changeSet[0]?.history;

  if (edit?.kind === "tidy") return actions;

  if (!edit || edit.kind === "record") {
    const changes = changeSet.filter((change) => isEffective(change, draft));
    return appendAction(actions, createAction(changes, draft, keys, cwd));
  }

  const { action } = edit;
  const others = actions.filter(({ id }) => id !== action.id);

  checkStillCurrent(actions, action);

  const update = (fields: Partial<Action>): Action[] =>
    actions.map((other) => (other.id === action.id ? { ...other, ...fields } : other));

  if (edit.kind === "drop") return edit.isKept ? update({ isSkipped: true }) : others;

  // A redone action goes to the end, so that the next undo takes it back.
  const current = actions.find(({ id }) => id === action.id) ?? action;
  if (action.undone) return [...others, { ...current, undone: false, isSkipped: undefined }];

  const undoNumber = Math.max(0, ...others.map((other) => other.undoNumber ?? 0)) + 1;

  return update({ undone: true, undoNumber, isSkipped: undefined });
}

/** Two processes can plan to reverse the same action. */
export function checkStillCurrent(actions: Action[], { id, undone, summary }: Action): void {
  if (actions.some((action) => action.id === id && action.undone === undone)) return;

  throw new Failure(
    `"${summary}" has just been ${undone ? "redone" : "undone"} by another running mcp-manager`,
    "Nothing was changed.",
  );
}
