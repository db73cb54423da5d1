import type { CommandId } from "../../src/hosts/tui/context.ts";
import { keyFor } from "../../src/hosts/tui/table.ts";
import { graphemes, widthOf } from "../../src/shared/layout.ts";
import { type Line, plain, type Span, spansOf, toned } from "../../src/shared/text.ts";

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
export function typingSpans(text: string, caret: number, width: number): Span[] {
  const before = graphemes(text.slice(Math.max(0, caret - width), caret));
  const [under = " ", ...after] = graphemes(text.slice(caret, caret + width));
  const room = width - (after.length > 0 ? 4 : 2);
  while (before.length > 0 && widthOf(before.join("")) > room) before.shift();
  return [before.join(""), toned("caret", under), after.join("")];
}

export const labelled = (label: string, ...text: Span[]): Line => [
  toned("dim", label.padEnd(7)),
  ...text,
];

export const keyHints = (...hints: [command: CommandId, label: string][]): Span[] =>
  hints.flatMap(([command, label]) => [toned("accent", keyFor(command)), ` ${label}   `]);

/** A cost as a share of the largest: heavy for what is paid in each request, light for the rest. */
export function bar(paid: number, whole: number, largest: number, width: number): Span[] {
  const cells = (tokens: number): number =>
    tokens > 0 ? Math.max(1, Math.round((tokens / largest) * width)) : 0;
  return [
    toned("accent", "━".repeat(cells(paid))),
    toned("dim", "╌".repeat(Math.max(0, cells(whole) - cells(paid)))),
  ];
}
