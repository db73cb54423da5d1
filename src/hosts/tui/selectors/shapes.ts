import type { Line } from "../../../shared/text.ts";

/** A part of the screen, in columns and rows. */
export interface Area {
  width: number;
  height: number;
}

export interface Column<T> {
  title: string;
  width: number;
  /**
   * Set on one column of a table. That column takes the spare room, up to this width.
   * It also shrinks when the table is too wide and no other column can be dropped.
   */
  growsTo?: number;
  alignRight?: boolean;
  /** On a narrow screen, the column with the highest number is dropped first. */
  dropOrder?: number | undefined;
  cell(item: T, width: number): Line;
}

/** The text that is shown beside or under a list, about the selected item. */
export interface ItemPreview {
  title: string;
  lines: Line[];
  /** Tells the user how to see the lines that don't fit. */
  overflowHint: string;
  /** Fills the rows that are left over. */
  extras?(area: Area): Line[];
}
