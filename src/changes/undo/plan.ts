// Turns an action of the history into the change set that undoes or redoes it.

import { KeyStoreDraft } from "../../secrets/keys/draft.ts";
import { Failure } from "../../shared/problem.ts";
import type { ChangeSet, SecretEdit } from "../change-set.ts";
import type { ChangeContext } from "../context.ts";
import type { Action } from "../history/action.ts";
import { filterActionsHere } from "../history/actions-here.ts";
import { getHistoryPath, type History, readHistory } from "../history/file.ts";
import {
  checkOtherProjects,
  describeRefusal,
  findPermanentObstacle,
  planFileEdits,
  withoutDeletedFiles,
} from "./files.ts";
import { planLoosening } from "./loosening.ts";

/** Which action to reverse: the last that was done, the last that was undone, or the one with this id. */
export type ReversalChoice = "undo" | "redo" | { id: string };

function chooseAction(actions: Action[], which: ReversalChoice): Action | undefined {
  const lastDone = actions.findLastIndex(({ undone }) => !undone);

  if (which === "undo") return actions[lastDone];

  if (which === "redo") {
    // Actions from older releases have no undo number. Of those, the first after the last done one wins.
    const undone = [...actions.slice(lastDone + 1), ...actions.filter((action) => action.undone)];

    return undone.toSorted((a, b) => (b.undoNumber ?? 0) - (a.undoNumber ?? 0))[0];
  }

  return actions.find(({ id }) => id === which.id);
}

interface KeyReversal {
  restoredIds: string[];
  retiredIds: string[];
  edits: SecretEdit[];
}

function planKeyReversal({ keys, undone }: Action, store: KeyStoreDraft): KeyReversal {
  const restoredIds = undone ? keys.added : keys.retired;
  const retiredIds = undone ? keys.retired : keys.added;
  const moves = undone
    ? keys.moved
    : keys.moved.map(({ from, to, staying }) => ({ from: to, to: from, staying })).reverse();
  const edits: SecretEdit[] = [];

  if (retiredIds.length > 0) edits.push({ kind: "retire", ids: retiredIds });

  for (const { from, to, staying } of moves) {
    const outOfUse = store.keys.filter(({ expires }) => expires).map(({ id }) => id);

    edits.push({
      kind: "change-owner",
      from,
      to,
      staying: [...(staying ?? outOfUse), ...restoredIds, ...retiredIds],
    });
  }

  if (restoredIds.length > 0) edits.push({ kind: "restore", ids: restoredIds });

  return { restoredIds, retiredIds, edits };
}

/**
 * Takes an action that can never be reversed out of the history, and tells the user.
 * Skipping it would undo another action without warning, and keeping it would block `undo` for good.
 */
function planDrop(actions: Action[], action: Action, why: string): ChangeSet {
  const verb = action.undone ? "redo" : "undo";
  const next = chooseAction(
    actions.filter((other) => other !== action),
    verb,
  );
  const nextNote = next ? ` The next ${verb} is for "${next.summary}".` : "";

  return [
    {
      summary: `${describeRefusal(action, why)}. Nothing was changed.${nextNote}`,
      history: { kind: "drop", action },
    },
  ];
}

function describeEmptyHistory(
  { places }: ChangeContext,
  { fault }: History,
  which: ReversalChoice,
): Failure {
  const next = fault
    ? `${getHistoryPath(places)} ${fault}. Your next change renames it, and starts a new history.`
    : "Only the changes that you make through mcp-manager are recorded.";

  return new Failure(`Nothing to ${which === "redo" ? "redo" : "undo"}`, next);
}

/** Which of the keys that a reversal needs still have their values. */
function checkKeyValues(
  { restoredIds, retiredIds }: KeyReversal,
  store: KeyStoreDraft,
): { restoresLostKey: boolean; retiresKey: boolean } {
  const hasValue = (id: string): boolean => store.keys.some((key) => key.id === id && !key.isLost);

  return { restoresLostKey: !restoredIds.every(hasValue), retiresKey: retiredIds.some(hasValue) };
}

export async function planReversal(
  context: ChangeContext,
  which: ReversalChoice,
): Promise<ChangeSet> {
  const { places } = context;
  const history = readHistory(places);
  const actions = filterActionsHere(context, history.actions);
  const action = chooseAction(actions, which);
  if (!action) throw describeEmptyHistory(context, history, which);

  const whyNot = action.undone ? action.whyNoRedo : action.whyNoUndo;
  if (whyNot) return planDrop(actions, action, whyNot);

  const store = new KeyStoreDraft(places, undefined);
  const edits = await planFileEdits(context, action, store);
  if (!edits) return planDrop(actions, action, "the secrets in it are no longer kept");

  const obstacle = findPermanentObstacle(context, action, edits);
  if (obstacle) return planDrop(actions, action, obstacle);

  const isLastDone = action === chooseAction(actions, "undo");
  checkOtherProjects(action, edits, isLastDone);

  const files = withoutDeletedFiles(action, edits);
  const keys = planKeyReversal(action, store);
  const { restoresLostKey, retiresKey } = checkKeyValues(keys, store);

  if (restoresLostKey && (files.length === 0 || retiresKey))
    return planDrop(actions, action, "the key that it would bring back is no longer kept");

  if (files.length === 0 && !retiresKey && keys.restoredIds.length === 0)
    return planDrop(actions, action, "that key has been deleted since");

  const lostNote =
    "Its stored keys are no longer kept. Enter each again with `mcp-manager secret set SERVER NAME`.";

  return [
    {
      summary: `${action.undone ? "Redid" : "Undid"}: ${action.summary}`,
      files,
      secrets: keys.edits,
      ...planLoosening(context, files, isLastDone),
      notes: () => (restoresLostKey ? [lostNote] : []),
      history: { kind: "reverse", action },
    },
  ];
}
