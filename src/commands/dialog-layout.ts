import type { Menu, Option } from "../model/dialog.ts";
import { find } from "../model/find.ts";
import { wrapAll } from "../model/layout.ts";
import type { Line } from "../model/text.ts";
import type { OpenDialog, UiState } from "../store/ui.ts";

/** The title, the message line and the key line. */
const FRAME_ROWS = 3;
const NO_BODY: Line[] = [];

export function shownOptions({ options }: Menu, query: string): readonly Option[] {
  return find(
    options,
    query,
    ({ label }) => label,
    ({ detail }) => detail ?? "",
  );
}

/** How a dialog's rows are shared out. Scrolling keys and the drawing both go by this. */
export function dialogLayout(
  { dialog }: OpenDialog,
  size: UiState["size"],
): { body: Line[]; bodyRows: number; controlRows: number } {
  const body = wrapAll(dialog.body ?? NO_BODY, size.columns - 2);
  const room = Math.max(2, size.rows - FRAME_ROWS);
  const controls =
    dialog.kind === "menu"
      ? dialog.options.length + (dialog.searchable ? 1 : 0)
      : dialog.fields.length + 3;
  const kept = controls === 0 ? 0 : Math.min(controls + 1, Math.ceil(room * 0.6));
  const bodyRows = Math.min(body.length, room - kept);
  return { body, bodyRows, controlRows: room - bodyRows };
}
