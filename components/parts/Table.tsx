import { type ReactElement, useRef } from "react";
import type { Scene } from "../../src/hosts/tui/context.ts";
import { moveTo } from "../../src/hosts/tui/navigation.ts";
import type { List } from "../../src/hosts/tui/store/lists.ts";
import { topScreen, type UiState } from "../../src/hosts/tui/store/ui.ts";
import type { ManagerState } from "../../src/runtime/store/store.ts";
import { pad } from "../../src/shared/layout.ts";
import { type Line, plain, type Span, toned } from "../../src/shared/text.ts";
import { useScene, useSurroundings } from "../context.ts";
import { type Area, windowStart } from "./area.ts";
import { Lines } from "./Lines.tsx";

export interface Column<T> {
  title: string;
  width: number;
  /** The one column that gives way when nothing else can, and that takes what is spare up to this width. */
  growsTo?: number;
  alignRight?: boolean;
  /** On a narrow screen, columns with the highest number go first. */
  dropOrder?: number | undefined;
  cell(item: T, width: number): Line;
}

/** The selectors of a list and its columns. */
export interface Listing<T> {
  list(state: ManagerState, ui: UiState): List<T>;
  columns(scene: Scene): Column<T>[];
}

const GAP = 2;

export const naturalWidth = <T,>(columns: Column<T>[], gap: number = GAP): number =>
  columns.reduce((sum, column) => sum + column.width + gap, 1 - gap);

/** The gaps narrow before a column goes, and columns go in a fixed order, so a wider window never shows less. */
function fit<T>(columns: Column<T>[], width: number): { shown: Column<T>[]; gap: number } {
  const last = Math.max(...columns.map(({ dropOrder = 0 }) => dropOrder));
  if (naturalWidth(columns, 1) > width && last > 0)
    return fit(
      columns.filter(({ dropOrder }) => dropOrder !== last),
      width,
    );
  const gap = naturalWidth(columns) <= width ? GAP : 1;
  const spare = width - naturalWidth(columns, gap);
  const shown = columns.map((column) =>
    column.growsTo ? { ...column, width: Math.min(column.growsTo, column.width + spare) } : column,
  );
  return { shown, gap };
}

/** Selects only the rows that fit, so a list of thousands costs the same as one of ten. */
export function Table<T>({ list, columns, width, height }: Listing<T> & Area): ReactElement {
  const { controller } = useSurroundings();
  const first = useRef(0);
  const { lines, keys } = useScene((scene) => {
    const { items, index, keyAt } = list(scene.state, scene.ui);
    const { shown, gap } = fit(columns(scene), width);
    const start = windowStart(first.current, items.length, index, height - 1);
    first.current = start;
    const row = (cell: (column: Column<T>) => Line): Span[] =>
      shown.flatMap((column, at) => [
        at === 0 ? "" : " ".repeat(gap),
        ...pad(cell(column), column.width, column.alignRight),
      ]);
    // Under a panel the cursor is there, and this row is only what the panel is about.
    const [pointer, tone] = topScreen(scene.ui)
      ? (["›", "bold"] as const)
      : ([">", "selected"] as const);
    const rows = items.slice(start, start + height - 1).map((item, at): Line => {
      const cells = row((column) => column.cell(item, column.width));
      return start + at === index ? [toned(tone, pointer + plain(cells))] : [" ", ...cells];
    });
    return {
      lines: [[toned("dim", ` ${plain(row(({ title }) => title))}`)], ...rows],
      keys: rows.map((_, at) => keyAt(start + at)),
    };
  });
  const onClick = (row: number): void => {
    const key = keys[row - 1];
    if (key !== undefined) controller.click((context) => moveTo(context, key));
  };
  return <Lines lines={lines} width={width} height={height} onClick={onClick} />;
}
