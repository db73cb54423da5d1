import type { ManagerState } from "../../runtime/store/store.ts";
import type { Typing, UiState } from "./store/ui.ts";
import { currentList } from "./store/views.ts";
import { editLine, insertText, type Key } from "./typing.ts";

/** Sets the view's filter, and moves the cursor to the best match. A log follows its last line. */
function applyFilter(state: ManagerState, ui: UiState, { text, caret }: Typing): Partial<UiState> {
  const change = { finding: caret, filters: { ...ui.filters, [ui.view]: text } };
  const filtered = { ...ui, ...change, cursors: { ...ui.cursors, [ui.view]: undefined } };
  const bestMatch = ui.view === "logs" ? undefined : currentList(state, filtered).keyAt(0);

  return { ...change, cursors: { ...ui.cursors, [ui.view]: bestMatch } };
}

/** Undefined unless the user is typing a filter. */
function readFilterInput({ view, filters, finding: caret }: UiState): Typing | undefined {
  return caret === undefined ? undefined : { text: filters[view] ?? "", caret };
}

/** Undefined when no filter is being typed, or when the key is for the list, such as an arrow. */
export function handleFilterKey(
  state: ManagerState,
  ui: UiState,
  key: Key,
): Partial<UiState> | undefined {
  const input = readFilterInput(ui);
  if (!input) return undefined;

  const edited = editLine(input, key);

  if (edited) return applyFilter(state, ui, edited);
  if (key === "enter") return { finding: undefined };
  if (key === "escape") return { finding: undefined, filters: { ...ui.filters, [ui.view]: "" } };

  return undefined;
}

/** Undefined when no filter is being typed. */
export function handleFilterPaste(
  state: ManagerState,
  ui: UiState,
  pasted: string,
): Partial<UiState> | undefined {
  const input = readFilterInput(ui);

  return input && applyFilter(state, ui, insertText(input, pasted));
}
