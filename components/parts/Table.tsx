import { type ReactElement, useRef } from "react";
import type { AppState } from "../../src/hosts/tui/context.ts";
import { moveCursorToRow } from "../../src/hosts/tui/navigation.ts";
import type { List } from "../../src/hosts/tui/selectors/lists.ts";
import type { Area, Column } from "../../src/hosts/tui/selectors/shapes.ts";
import { topScreen, type UiState } from "../../src/hosts/tui/store/ui.ts";
import type { ManagerState } from "../../src/runtime/store/store.ts";
import { pad } from "../../src/shared/layout.ts";
import { type Line, type Span, toPlainText, withTone } from "../../src/shared/text.ts";
import { useAppEnvironment, useSelector } from "../context.ts";
import { Lines } from "./Lines.tsx";
import { scrollToCursor } from "./scroll.ts";

export interface TableSelectors<T> {
  list(state: ManagerState, ui: UiState): List<T>;
  columns(scene: AppState): Column<T>[];
}

interface TableLayout<T> {
  columns: Column<T>[];
  gap: number;
}

const WIDE_GAP = 2;
const NARROW_GAP = 1;

/** The width that these columns ask for, with one more for the cursor. */
export const measureColumns = <T,>(columns: Column<T>[], gap: number = WIDE_GAP): number =>
  columns.reduce((sum, column) => sum + column.width + gap, 1 - gap);

/** Narrows the gaps first, then drops columns in a fixed order. So a wider window never shows less. */
function fitColumns<T>(columns: Column<T>[], width: number): TableLayout<T> {
  const nextToDrop = Math.max(...columns.map(({ dropOrder = 0 }) => dropOrder));

  if (measureColumns(columns, NARROW_GAP) > width && nextToDrop > 0) {
    const remaining = columns.filter(({ dropOrder }) => dropOrder !== nextToDrop);

    return fitColumns(remaining, width);
  }

  const gap = measureColumns(columns) <= width ? WIDE_GAP : NARROW_GAP;
  const spare = width - measureColumns(columns, gap);
  const resized = columns.map((column) =>
    column.growsTo ? { ...column, width: Math.min(column.growsTo, column.width + spare) } : column,
  );

  return { columns: resized, gap };
}

function drawCells<T>(
  { columns, gap }: TableLayout<T>,
  drawCell: (column: Column<T>) => Line,
): Span[] {
  return columns.flatMap((column, index) => [
    index === 0 ? "" : " ".repeat(gap),
    ...pad(drawCell(column), column.width, column.alignRight),
  ]);
}

/** An open panel has the cursor, so the selected row is then marked less strongly. */
function highlightRow(cells: Span[], ui: UiState): Line {
  const text = toPlainText(cells);

  return [topScreen(ui) ? withTone("bold", `›${text}`) : withTone("selected", `>${text}`)];
}

/** Selects only the rows that fit, so a list of thousands costs the same as one of ten. */
export function Table<T>({ list, columns, width, height }: TableSelectors<T> & Area): ReactElement {
  const { controller } = useAppEnvironment();
  const firstShown = useRef(0);

  const { lines, rowKeys } = useSelector((scene) => {
    const { items, index, keyAt } = list(scene.state, scene.ui);
    const layout = fitColumns(columns(scene), width);
    const start = scrollToCursor(firstShown.current, items.length, index, height - 1);
    firstShown.current = start;

    const titles = drawCells(layout, ({ title }) => title);
    const rows = items.slice(start, start + height - 1).map((item, offset): Line => {
      const cells = drawCells(layout, (column) => column.cell(item, column.width));

      return start + offset === index ? highlightRow(cells, scene.ui) : [" ", ...cells];
    });

    return {
      lines: [[withTone("dim", ` ${toPlainText(titles)}`)], ...rows],
      rowKeys: rows.map((_, offset) => keyAt(start + offset)),
    };
  });

  const onClick = (row: number): void => {
    const key = rowKeys[row - 1];
    if (key !== undefined) controller.click((context) => moveCursorToRow(context, key));
  };

  return <Lines lines={lines} width={width} height={height} onClick={onClick} />;
}
