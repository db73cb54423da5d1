import type { ManagerState } from "../../runtime/store/store.ts";
import { selectCurrentList } from "./selectors/views.ts";
import type { TextInput, UiState } from "./store/ui.ts";
import { editLine, insertText, type Key } from "./typing.ts";

/** Sets the view's filter, and moves the cursor to the best match. A log follows its last line. */
function applyFilter(
  state: ManagerState,
  ui: UiState,
  { text, caret }: TextInput,
): Partial<UiState> {
  const change = { filterCaret: caret, filters: { ...ui.filters, [ui.view]: text } };
  const filtered = { ...ui, ...change, cursors: { ...ui.cursors, [ui.view]: undefined } };
  const bestMatch = ui.view === "logs" ? undefined : selectCurrentList(state, filtered).keyAt(0);

  return { ...change, cursors: { ...ui.cursors, [ui.view]: bestMatch } };
}

/** Undefined unless the user is typing a filter. */
function readFilterInput({ view, filters, filterCaret: caret }: UiState): TextInput | undefined {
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
  if (key === "enter") return { filterCaret: undefined };
  if (key === "escape")
    return { filterCaret: undefined, filters: { ...ui.filters, [ui.view]: "" } };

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
