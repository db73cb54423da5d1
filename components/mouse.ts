import { type DOMElement, measureElement, useStdin } from "ink";
import {
  createContext,
  type RefObject,
  useContext,
  useEffect,
  useLayoutEffect,
  useRef,
} from "react";
import type { Controller } from "../src/hosts/tui/controller.ts";

type Mouse = { kind: "wheel"; direction: -1 | 1 } | { kind: "click"; column: number; row: number };

/** The wheel steps and left presses in a terminal's input. Reports amid other text count for nothing: that is a paste. */
function mouseIn(input: string): Mouse[] {
  const [before, ...parts] = input.split("\x1b");
  const reports = parts.map((part) => /^\[<(\d+);(\d+);(\d+)([Mm])$/.exec(part));
  if (before || !reports.every((report) => report !== null)) return [];
  return reports.flatMap(([, button, column, row, phase]): Mouse[] => {
    if (button === "64" || button === "65")
      return [{ kind: "wheel", direction: button === "64" ? -1 : 1 }];
    if (button !== "0" || phase === "m") return [];
    return [{ kind: "click", column: Number(column) - 1, row: Number(row) - 1 }];
  });
}

/** Ink drops mouse reports, so this looks at what Ink reads. It must come after `useInput`, or it would drain the keys. */
export function useMouse(clicks: Clicks, controller: Pick<Controller, "wheel">): void {
  const { stdin } = useStdin();
  useEffect(() => {
    const onData = (data: unknown): void => {
      for (const mouse of mouseIn(String(data))) {
        if (mouse.kind === "wheel") controller.wheel(mouse.direction);
        else clicks.deliver(mouse.row, mouse.column);
      }
    };
    stdin.on("data", onData);
    return () => void stdin.off("data", onData);
  }, [stdin, clicks, controller]);
}

/** Gets the cell that was clicked, counted from its box's corner. */
export type OnClick = (row: number, column: number) => void;

/** The boxes on screen that take clicks. */
export class Clicks {
  readonly targets = new Map<RefObject<DOMElement | null>, OnClick>();

  deliver(row: number, column: number): void {
    for (const [{ current }, onClick] of [...this.targets]) {
      const { x = 0, y = 0, width = 0, height = 0 } = current ? measureElement(current) : {};
      if (row >= y && row < y + height && column >= x && column < x + width)
        onClick(row - y, column - x);
    }
  }
}

export const ClicksContext = createContext(new Clicks());

/** Returns the ref for the box. */
export function useClicks(onClick: OnClick | undefined): RefObject<DOMElement | null> {
  const { targets } = useContext(ClicksContext);
  const box = useRef<DOMElement>(null);
  useLayoutEffect(() => {
    if (onClick) targets.set(box, onClick);
    return () => void targets.delete(box);
  }, [targets, onClick]);
  return box;
}
