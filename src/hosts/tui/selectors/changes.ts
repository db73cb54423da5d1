import type { PastChange } from "../../../changes/context.ts";
import { clock, day, tildePath, toned } from "../../../shared/text.ts";
import type { Scene } from "../context.ts";
import { changeList } from "../store/lists.ts";
import { keyFor } from "../table.ts";
import { diffLines } from "./line-parts.ts";
import type { Column, ItemPreview } from "./shapes.ts";

export const CHANGE_COLUMNS: Column<PastChange>[] = [
  {
    title: "WHEN",
    width: 15,
    dropOrder: 1,
    cell: ({ at }) => [toned("dim", `${day(at)} ${clock(at)}`)],
  },
  {
    title: "CHANGE",
    width: 56,
    growsTo: Infinity,
    cell: ({ summary, undone }) => (undone ? [toned("dim", `(undone) ${summary}`)] : summary),
  },
];

export function selectChangePreview(change: PastChange, _scene: Scene, home: string): ItemPreview {
  return {
    title: tildePath(change.path, home),
    lines: diffLines(change.diff),
    overflowHint: "⏎ shows all",
  };
}

/** What to show instead of the table. Undefined when the table has rows. */
export function selectNoChangesText({ state, ui }: Scene): string | undefined {
  if (changeList(state, ui).selected) return undefined;

  return `No changes to show. Each edit is listed here with its diff; ${keyFor("undo")} undoes the last, and ${keyFor("redo")} redoes it.`;
}
