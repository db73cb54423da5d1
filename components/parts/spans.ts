import { graphemes, widthOf } from "../../src/shared/layout.ts";
import { type Line, plain, type Span, spansOf, toned } from "../../src/shared/text.ts";

export const indentLines = (lines: readonly Line[]): Line[] =>
  lines.map((line) => [" ", ...spansOf(line)]);

/** A line across the screen, with a title in it. */
export function drawDivider(title: string, width: number): Line {
  const label = title ? ` ${title} ` : "";

  return [
    toned("dim", "─"),
    toned("bold", label),
    toned("dim", "─".repeat(Math.max(0, width - 1 - widthOf(label)))),
  ];
}

/** Draws `left` at the left edge, and the first of `rightChoices` that fits at the right edge. */
export function alignToEdges(left: Span[], rightChoices: Span[][], width: number): Line {
  const room = width - widthOf(plain(left));
  const right = rightChoices.find((spans) => widthOf(plain(spans)) + 2 <= room) ?? [];
  const padding = Math.max(0, room - widthOf(plain(right)) - 1);

  return [...left, " ".repeat(padding), ...right];
}

/** A line being typed, scrolled so that the caret is in view. */
export function drawTextInput(text: string, caret: number, width: number): Span[] {
  const before = graphemes(text.slice(Math.max(0, caret - width), caret));
  const [underCaret = " ", ...after] = graphemes(text.slice(caret, caret + width));
  const room = width - (after.length > 0 ? 4 : 2);

  while (before.length > 0 && widthOf(before.join("")) > room) before.shift();

  return [before.join(""), toned("caret", underCaret), after.join("")];
}
