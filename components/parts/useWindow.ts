import { useRef } from "react";

/** The first item to draw. It moves only when the cursor would leave the window. */
export function useWindow(count: number, index: number, height: number): number {
  const first = useRef(0);
  first.current = Math.max(
    0,
    Math.min(Math.max(first.current, index - height + 1), index, count - height),
  );
  return first.current;
}
