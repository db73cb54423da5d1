// What `undo` and `redo` must do after a command, when it did `all` of its change and when `none`.
//
// Each function gets three states: `original` is from before the earlier change that every
// scenario makes, and `before` and `after` are from either side of the command.
import { USER_FILE } from "./state.ts";

/** The earlier change hides these tools. */
export const HIDDEN_TOOLS = "delete_*";

const undoEarlierChange = (state) => ({ command: "undo", state, code: 0, says: HIDDEN_TOOLS });

export function undoable({ original, before }) {
  return {
    all: [{ command: "undo", state: before, code: 0 }],
    none: [undoEarlierChange(original)],
  };
}

/** A change that was rolled back must not look like one that the user undid. */
export function undoableWithNothingToRedo(states) {
  const { all, none } = undoable(states);

  return { all, none: [{ command: "redo", state: states.before }, ...none] };
}

export function irreversible({ original, after }) {
  return {
    all: [{ command: "undo", state: after, code: 1, says: "Can't undo" }],
    none: [undoEarlierChange(original)],
  };
}

export function outsideHistory({ original, after }) {
  return {
    all: [undoEarlierChange({ ...after, [USER_FILE]: original[USER_FILE] })],
    none: [undoEarlierChange(original)],
  };
}

export function afterUndo({ original, after }) {
  return {
    all: [undoEarlierChange(original)],
    none: [{ command: "undo", state: after, code: 0 }],
  };
}

export function afterRedo({ before, after }) {
  return {
    all: [{ command: "undo", state: before, code: 0 }],
    none: [{ command: "redo", state: after, code: 0 }],
  };
}
