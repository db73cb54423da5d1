// Turns an action of the history into the change set that undoes or redoes it.

import { KeyStoreDraft } from "../../secrets/keys/draft.ts";
import { Failure } from "../../shared/problem.ts";
import type { ChangeSet, SecretEdit } from "../change-set.ts";
import type { ChangeContext } from "../context.ts";
import type { Action } from "../history/action.ts";
import { historyPath, readHistory } from "../history/file.ts";
import { filterActionsHere } from "../history/in-use.ts";

import {
  checkFolder,
  describeRefusal,
  findLastingObstacle,
  planFileEdits,
  withoutDeletedFiles,
} from "./files.ts";
import { planLoosening } from "./loosening.ts";

/** The last change, the first undone one, or the one with this id. */
export type Reversible = "undo" | "redo" | { id: string };

function chooseAction(actions: Action[], which: Reversible): Action | undefined {
  const lastDone = actions.findLastIndex(({ undone }) => !undone);

  if (which === "undo") return actions[lastDone];

  if (which === "redo") {
    const undone = [...actions.slice(lastDone + 1), ...actions.filter((action) => action.undone)];

    return undone.toSorted((a, b) => (b.undoNumber ?? 0) - (a.undoNumber ?? 0))[0];
  }

  return actions.find(({ id }) => id === which.id);
}

function planSecretEdits(
  { keys, undone }: Action,
  store: KeyStoreDraft,
): {
  coming: string[];
  going: string[];
  edits: SecretEdit[];
} {
  const coming = undone ? keys.added : keys.retired;
  const going = undone ? keys.retired : keys.added;
  const moves = undone
    ? keys.moved
    : keys.moved.map(({ from, to, staying }) => ({ from: to, to: from, staying })).reverse();
  const edits: SecretEdit[] = [];

  if (going.length > 0) edits.push({ kind: "retire", ids: going });

  for (const { from, to, staying } of moves) {
    const outOfUse = store.keys.filter(({ expires }) => expires).map(({ id }) => id);

    edits.push({
      kind: "change-owner",
      from,
      to,
      staying: [...(staying ?? outOfUse), ...coming, ...going],
    });
  }

  if (coming.length > 0) edits.push({ kind: "restore", ids: coming });

  return { coming, going, edits };
}

/** An action that can never be reversed must not make `undo` take back another one unannounced, or block it for good. */
function planDrop(actions: Action[], action: Action, why: string): ChangeSet {
  const verb = action.undone ? "redo" : "undo";
  const next = chooseAction(
    actions.filter((other) => other !== action),
    verb,
  );
  const then = next ? ` The next ${verb} is for "${next.summary}".` : "";

  return [
    {
      summary: `${describeRefusal(action, why)}. Nothing was changed.${then}`,
      history: { kind: "drop", action },
    },
  ];
}

export async function planReversal(context: ChangeContext, which: Reversible): Promise<ChangeSet> {
  const { places } = context;
  const history = readHistory(places);
  const actions = filterActionsHere(context, history.actions);
  const action = chooseAction(actions, which);

  if (!action)
    throw new Failure(
      `Nothing to ${which === "redo" ? "redo" : "undo"}`,
      history.fault
        ? `${historyPath(places)} ${history.fault}. The next change sets it aside.`
        : "Only the changes that you make through mcp-manager are recorded.",
    );

  const whyNot = action.undone ? action.whyNoRedo : action.whyNoUndo;
  if (whyNot) return planDrop(actions, action, whyNot);

  const store = new KeyStoreDraft(places, undefined);
  const edits = await planFileEdits(context, action, store);
  if (!edits) return planDrop(actions, action, "the secrets in it are no longer kept");

  const obstacle = findLastingObstacle(context, edits);
  if (obstacle) return planDrop(actions, action, obstacle);

  const isLastDone = action === chooseAction(actions, "undo");
  checkFolder(action, edits, isLastDone);

  const files = withoutDeletedFiles(action, edits);

  const { coming, going, edits: secrets } = planSecretEdits(action, store);
  const kept = new Set(
    coming.length + going.length > 0
      ? store.keys.flatMap(({ id, isLost }) => (isLost ? [] : id))
      : [],
  );
  const hasLostKeys = coming.some((id) => !kept.has(id));

  if (hasLostKeys && (files.length === 0 || going.some((id) => kept.has(id))))
    return planDrop(actions, action, "the key that it would bring back is no longer kept");

  if (files.length === 0 && !going.some((id) => kept.has(id)) && coming.length === 0)
    return planDrop(actions, action, "that key has been deleted since");

  const lostNote =
    "Its stored keys are no longer kept. Enter them again with `mcp-manager secret set`.";

  return [
    {
      summary: `${action.undone ? "Redid" : "Undid"}: ${action.summary}`,
      files,
      secrets,
      ...planLoosening(context, files, isLastDone),
      notes: () => (hasLostKeys ? [lostNote] : []),
      history: { kind: "reverse", action },
    },
  ];
}
