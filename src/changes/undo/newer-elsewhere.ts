// A plain `undo` reverses the last action that applies here. The user may mean a newer one, made in another folder.
import { Failure } from "../../shared/problem.ts";
import type { ChangeContext } from "../context.ts";
import { type Action, isHeldInMemory } from "../history/action.ts";
import { describeMissingFolder, findMadeIn } from "../history/made-in.ts";

export type Direction = "undo" | "redo";

export const getDirection = ({ undone }: Action): Direction => (undone ? "redo" : "undo");

/** The actions that don't apply here, and that would have their turn before `chosen`. The first in turn comes first. */
export function listNewerElsewhere(
  all: Action[],
  here: Action[],
  chosen: Action | undefined,
  direction: Direction,
): Action[] {
  const idsHere = new Set(here.map(({ id }) => id));

  const getRank = ({ id, undoNumber = 0 }: Action): number =>
    direction === "redo" ? undoNumber : all.findIndex((action) => action.id === id);
  const chosenRank = chosen ? getRank(chosen) : -1;

  return all
    .filter((action) => getDirection(action) === direction)
    .filter(({ id, isSkipped }) => !idsHere.has(id) && !isSkipped)
    .filter((action) => getRank(action) > chosenRank)
    .sort((a, b) => getRank(b) - getRank(a));
}

/** Why we can't send the user to the folder in which the action was made. Undefined if we can. */
export function explainUnreachable({ places }: ChangeContext, action: Action): string | undefined {
  if (isHeldInMemory(action)) return "it was made to a server that another run kept only in memory";

  const madeIn = findMadeIn(action);
  const missing = describeMissingFolder(madeIn);
  if (missing) return missing;

  return madeIn.folder === places.cwd ? "its files are not in use here" : undefined;
}

/** `chosen` is the older action that applies here. */
export function describeNewerElsewhere(newer: Action, chosen: Action | undefined): Failure {
  const direction = getDirection(newer);
  const subject = newer.undone ? "A change that you undid more recently" : "A newer change";
  const { folder } = findMadeIn(newer);

  const steps = [
    "Nothing was changed.",
    `To ${direction} it, run \`mcp-manager ${direction}\` in ${folder}.`,
  ];

  if (chosen)
    steps.push(
      `To ${direction} "${chosen.summary}" instead, open it in the manager's Changes view.`,
    );

  return new Failure(`${subject} was made in another folder: "${newer.summary}"`, steps.join(" "));
}
