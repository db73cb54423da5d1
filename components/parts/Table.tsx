import type { ReactElement } from "react";
import { pad } from "../../src/model/layout.ts";
import { type Line, plain, type Span, toned } from "../../src/model/text.ts";
import type { List } from "../../src/store/lists.ts";
import { Lines } from "./Lines.tsx";
import { useWindow } from "./useWindow.ts";

export interface Column<T> {
  title: string;
  /** The one column that grows takes what is left, from `width` up to `growsTo`. */
  width: number;
  growsTo?: number;
  alignRight?: boolean;
  /** On a narrow screen, columns with the highest number go first. */
  dropOrder?: number;
  cell(item: T, width: number): Line;
}

interface Props<T> {
  list: List<T>;
  columns: Column<T>[];
  width: number;
  height: number;
}

const GAP = 2;

function fit<T>(columns: Column<T>[], width: number): Column<T>[] {
  const spare = width - 1 - columns.reduce((sum, column) => sum + column.width + GAP, -GAP);
  const last = Math.max(...columns.map(({ dropOrder = 0 }) => dropOrder));
  if (spare < 0 && last > 0)
    return fit(
      columns.filter(({ dropOrder }) => dropOrder !== last),
      width,
    );
  return columns.map((column) =>
    column.growsTo ? { ...column, width: Math.min(column.growsTo, column.width + spare) } : column,
  );
}

/** Draws only the rows that fit, so a list of thousands costs the same as one of ten. */
export function Table<T>({ list, columns, width, height }: Props<T>): ReactElement {
  const shown = fit(columns, width);
  const first = useWindow(list.items.length, list.index, height - 1);
  const row = (cell: (column: Column<T>) => Line): Span[] =>
    shown.flatMap((column, at) => [
      at === 0 ? "" : " ".repeat(GAP),
      ...pad(cell(column), column.width, column.alignRight),
    ]);
  const rows = list.items.slice(first, first + height - 1).map((item, at): Line => {
    const cells = row((column) => column.cell(item, column.width));
    return first + at === list.index ? [toned("selected", `>${plain(cells)}`)] : [" ", ...cells];
  });
  return (
    <Lines
      lines={[[toned("dim", ` ${plain(row(({ title }) => title))}`)], ...rows]}
      width={width}
      height={height}
    />
  );
}
