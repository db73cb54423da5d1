import type { PastChange } from "../../../changes/context.ts";
import { abbreviateHome, formatClockTime, formatMonthDay, withTone } from "../../../shared/text.ts";
import { getCommandKey } from "../commands.ts";
import type { AppState } from "../context.ts";
import { diffLines } from "./line-parts.ts";
import { selectChangeList } from "./lists.ts";
import type { Column, ItemPreview } from "./shapes.ts";

export const CHANGE_COLUMNS: Column<PastChange>[] = [
  {
    title: "WHEN",
    width: 15,
    dropOrder: 1,
    cell: ({ at }) => [withTone("dim", `${formatMonthDay(at)} ${formatClockTime(at)}`)],
  },
  {
    title: "CHANGE",
    width: 56,
    growsTo: Infinity,
    cell: ({ summary, undone }) => (undone ? [withTone("dim", `(undone) ${summary}`)] : summary),
  },
];

export function selectChangePreview(
  change: PastChange,
  _scene: AppState,
  home: string,
): ItemPreview {
  return {
    title: abbreviateHome(change.path, home),
    lines: diffLines(change.diff),
    overflowHint: "⏎ shows all",
  };
}

/** What to show instead of the table. Undefined when the table has rows. */
export function selectNoChangesText({ state, ui }: AppState): string | undefined {
  if (selectChangeList(state, ui).selected) return undefined;

  return `No changes to show. Each edit is listed here with its diff; ${getCommandKey("undo")} undoes the last, and ${getCommandKey("redo")} redoes it.`;
}
