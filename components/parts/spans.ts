import { graphemes, widthOf } from "../../src/model/layout.ts";
import { type Line, plain, type Span, spansOf, toned } from "../../src/model/text.ts";

export const indented = (lines: readonly Line[]): Line[] =>
  lines.map((line) => [" ", ...spansOf(line)]);

/** A rule across the screen, with a title in it. */
export function rule(title: string, width: number): Line {
  const label = title && ` ${title} `;
  return [
    toned("dim", "─"),
    toned("bold", label),
    toned("dim", "─".repeat(Math.max(0, width - 1 - widthOf(label)))),
  ];
}

/** `left`, and then the first of `rights` that fits, pushed to the edge. */
export function spread(left: Span[], rights: Span[][], width: number): Line {
  const room = width - widthOf(plain(left));
  const right = rights.find((spans) => widthOf(plain(spans)) + 2 <= room) ?? [];
  return [...left, " ".repeat(Math.max(0, room - widthOf(plain(right)) - 1)), ...right];
}

/** A line being typed, scrolled so that the caret is in view. */
export function typingSpans(
  text: string,
  caret: number,
  width: number,
  secret: boolean = false,
): Span[] {
  const shown = (part: string): string[] => graphemes(part).map((char) => (secret ? "•" : char));
  const before = shown(text.slice(Math.max(0, caret - width), caret));
  const [under = " ", ...after] = shown(text.slice(caret, caret + width));
  const room = width - (after.length > 0 ? 4 : 2);
  while (before.length > 0 && widthOf(before.join("")) > room) before.shift();
  return [before.join(""), toned("caret", under), after.join("")];
}
