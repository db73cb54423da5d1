export interface Area {
  width: number;
  height: number;
}

/** The first item to draw. It moves from `last` only when the cursor would leave the window. */
export const windowStart = (last: number, count: number, index: number, height: number): number =>
  Math.max(0, Math.min(Math.max(last, index - height + 1), index, count - height));
