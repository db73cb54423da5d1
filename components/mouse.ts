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

type MouseInput =
  { kind: "wheel"; direction: -1 | 1 } | { kind: "click"; column: number; row: number };

/** The button numbers in a terminal's mouse reports. */
export const MOUSE_BUTTONS = { left: "0", wheelUp: "64", wheelDown: "65" };

/** What follows Esc in a report: the button, column and row, then M for a press or m for a release. */
const MOUSE_REPORT = /^\[<(\d+);(\d+);(\d+)([Mm])$/;

/** Finds wheel steps and left clicks. Reports among other text are ignored, because that is a paste. */
function parseMouseInput(input: string): MouseInput[] {
  const [leadingText, ...sequences] = input.split("\x1b");
  const reports = sequences.map((sequence) => MOUSE_REPORT.exec(sequence));

  if (leadingText || !reports.every((report) => report !== null)) return [];

  return reports.flatMap(([, button, column, row, phase]): MouseInput[] => {
    if (button === MOUSE_BUTTONS.wheelUp) return [{ kind: "wheel", direction: -1 }];
    if (button === MOUSE_BUTTONS.wheelDown) return [{ kind: "wheel", direction: 1 }];
    if (button !== MOUSE_BUTTONS.left || phase === "m") return [];

    return [{ kind: "click", column: Number(column) - 1, row: Number(row) - 1 }];
  });
}

/**
 * Ink drops mouse reports, so this hook listens to the same input itself.
 * Call it after `useInput`. As the first listener, it would take the keys before Ink saw them.
 */
export function useMouse(targets: ClickTargets, controller: Pick<Controller, "wheel">): void {
  const { stdin } = useStdin();

  useEffect(() => {
    const onData = (data: unknown): void => {
      for (const mouse of parseMouseInput(String(data))) {
        if (mouse.kind === "wheel") controller.wheel(mouse.direction);
        else targets.dispatchClick(mouse.row, mouse.column);
      }
    };

    stdin.on("data", onData);

    return () => void stdin.off("data", onData);
  }, [stdin, targets, controller]);
}

/** Gets the cell that was clicked, counted from the top left corner of its box. */
export type OnClick = (row: number, column: number) => void;

/** The boxes on screen that take clicks. */
export class ClickTargets {
  readonly handlers = new Map<RefObject<DOMElement | null>, OnClick>();

  dispatchClick(row: number, column: number): void {
    for (const [{ current: box }, onClick] of [...this.handlers]) {
      if (!box) continue;

      const { x, y, width, height } = measureElement(box);
      const isInside = row >= y && row < y + height && column >= x && column < x + width;

      if (isInside) onClick(row - y, column - x);
    }
  }
}

export const ClickTargetsContext = createContext(new ClickTargets());

/** Returns the ref to put on the box that takes the clicks. */
export function useClicks(onClick: OnClick | undefined): RefObject<DOMElement | null> {
  const { handlers } = useContext(ClickTargetsContext);
  const box = useRef<DOMElement>(null);

  useLayoutEffect(() => {
    if (onClick) handlers.set(box, onClick);

    return () => void handlers.delete(box);
  }, [handlers, onClick]);

  return box;
}
