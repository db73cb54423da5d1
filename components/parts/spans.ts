import { measureWidth, splitGraphemes } from "../../src/shared/layout.ts";
import { type Line, type Span, toPlainText, toSpans, withTone } from "../../src/shared/text.ts";

export const indentLines = (lines: readonly Line[]): Line[] =>
  lines.map((line) => [" ", ...toSpans(line)]);

/** A line across the screen, with a title in it. */
export function drawDivider(title: string, width: number): Line {
  const label = title ? ` ${title} ` : "";

  return [
    withTone("dim", "─"),
    withTone("bold", label),
    withTone("dim", "─".repeat(Math.max(0, width - 1 - measureWidth(label)))),
  ];
}

/** Draws `left` at the left edge, and the first of `rightChoices` that fits at the right edge. */
export function alignToEdges(left: Span[], rightChoices: Span[][], width: number): Line {
  const room = width - measureWidth(toPlainText(left));
  const right = rightChoices.find((spans) => measureWidth(toPlainText(spans)) + 2 <= room) ?? [];
  const padding = Math.max(0, room - measureWidth(toPlainText(right)) - 1);

  return [...left, " ".repeat(padding), ...right];
}

/** A line being typed, scrolled so that the caret is in view. */
export function drawTextInput(text: string, caret: number, width: number): Span[] {
  const before = splitGraphemes(text.slice(Math.max(0, caret - width), caret));
  const [underCaret = " ", ...after] = splitGraphemes(text.slice(caret, caret + width));
  const room = width - (after.length > 0 ? 4 : 2);

  while (before.length > 0 && measureWidth(before.join("")) > room) before.shift();

  return [before.join(""), withTone("caret", underCaret), after.join("")];
}
