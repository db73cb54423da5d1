// Turns an action of the history into the change set that undoes or redoes it.

import { KeyStoreDraft } from "../../secrets/keys/draft.ts";
import { Failure } from "../../shared/problem.ts";
import type { Change, ChangeSet, SecretEdit } from "../change-set.ts";
import type { ChangeContext } from "../context.ts";
import type { Action } from "../history/action.ts";
import { filterActionsHere } from "../history/actions-here.ts";
import { getHistoryPath, type History, readHistory } from "../history/file.ts";
import { describeFolder, findMadeIn, isSameProject } from "../history/made-in.ts";
import { hasMissingFolder } from "../history/project-folders.ts";
import {
  checkOtherProjects,
  describeRefusal,
  findPermanentObstacle,
  planFileEdits,
  withoutDeletedFiles,
} from "./files.ts";
import { mayLiftRestriction } from "./lifts.ts";
import { planLoosening } from "./loosening.ts";
import {
  type Direction,
  describeNewerElsewhere,
  explainUnreachable,
  getDirection,
  listNewerElsewhere,
} from "./newer-elsewhere.ts";

/** Which action to reverse: the last that was done, the last that was undone, or the one with this id. */
export type ReversalChoice = Direction | { id: string };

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
 * Takes an action that can't be reversed out of the way, and tells the user.
 * Passing over it would undo another action without warning, and stopping at it would block `undo` for good.
 */
function planDrop(
  action: Action,
  why: string,
  next: Action | undefined,
  isKept: boolean,
): ChangeSet {
  const nextNote = next ? ` The next ${getDirection(action)} is for "${next.summary}".` : "";

  return [
    {
      summary: `${describeRefusal(action, why)}. Nothing was changed.${nextNote}`,
      history: { kind: "drop", action, isKept },
    },
  ];
}

/** Sends the user to the folder of the first newer action, or drops that action if it is out of reach. */
function stopAtNewer(
  context: ChangeContext,
  newer: Action[],
  chosen: Action | undefined,
): ChangeSet {
  const [first, next = chosen] = newer as [Action, ...Action[]];
  const why = explainUnreachable(context, first);
  if (!why) throw describeNewerElsewhere(first, chosen);

  return planDrop(first, why, next, true);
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

/** Returns the change that reverses the action, or the reason why it can't be reversed. */
async function planChange(
  context: ChangeContext,
  action: Action,
  isLastDone: boolean,
): Promise<Change | string> {
  const whyNot = action.undone ? action.whyNoRedo : action.whyNoUndo;
  if (whyNot) return whyNot;

  const store = new KeyStoreDraft(context.places, undefined);
  const edits = await planFileEdits(context, action, store);
  if (!edits) return "the secrets in it are no longer kept";

  const obstacle = findPermanentObstacle(context, action, edits);
  if (obstacle) return obstacle;

  checkOtherProjects(action, edits, isLastDone);

  const files = withoutDeletedFiles(action, edits);
  const keys = planKeyReversal(action, store);
  const { restoresLostKey, retiresKey } = checkKeyValues(keys, store);

  if (restoresLostKey && (files.length === 0 || retiresKey))
    return "the key that it would bring back is no longer kept";

  if (files.length === 0 && !retiresKey && keys.restoredIds.length === 0)
    return "that key has been deleted since";

  const lostNote =
    "Its stored keys are no longer kept. Enter each again with `mcp-manager secret set SERVER NAME`.";

  return {
    summary: `${action.undone ? "Redid" : "Undid"}: ${action.summary}`,
    files,
    secrets: keys.edits,
    ...planLoosening(context, files, isLastDone),
    notes: () => (restoresLostKey ? [lostNote] : []),
    history: { kind: "reverse", action },
  };
}

/**
 * A plain undo or redo names no action, so the user may mean a newer one that was made in another folder.
 * It never passes over one of this project. It passes over other projects only if it lifts no restriction.
 */
export async function planReversal(
  context: ChangeContext,
  which: ReversalChoice,
): Promise<ChangeSet> {
  const history = readHistory(context.places);
  const actions = filterActionsHere(context, history.actions);
  const action = chooseAction(actions, which);

  const here = describeFolder(context.places.cwd);
  const newer =
    typeof which === "string" ? listNewerElsewhere(history.actions, actions, action, which) : [];
  const newerInProject = newer.filter((other) => isSameProject(findMadeIn(other), here));

  if (newerInProject.length > 0) return stopAtNewer(context, newerInProject, action);
  if (!action) throw describeEmptyHistory(context, history, which);

  const change = await planChange(context, action, action === chooseAction(actions, "undo"));

  if (typeof change === "string") {
    const others = actions.filter((other) => other !== action);
    const next = chooseAction(others, getDirection(action));

    return planDrop(action, change, next, hasMissingFolder(action));
  }

  if (newer.length > 0 && mayLiftRestriction(context, action, change))
    return stopAtNewer(context, newer, action);

  return [change];
}
