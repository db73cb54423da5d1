// Finds the spans of text that an edit changed, and finds them again after other edits.

import type { EditedPart } from "../../config/text/edited-part.ts";
import type { Format } from "../../config/text/formats.ts";
import { diffTokens } from "./token-diff.ts";

/** One side of a hunk. */
export interface Span {
  text: string;
  offset: number;
  /** The tokens on either side, by their places in the document, and the distance to each. */
  follows?: [place: string, gap: number] | undefined;
  precedes?: [place: string, gap: number] | undefined;
}

export interface Hunk {
  before: Span;
  after: Span;
}

/**
 * Compares by tokens and not by lines, because a changed line can also hold another field's secret.
 * The texts may be fragments that begin at `offset`.
 */
export function findHunks(
  format: Format,
  before: string,
  after: string,
  offset: number = 0,
): Hunk[] {
  const runs = diffTokens(format.splitTokens(before), format.splitTokens(after));
  const hunks: Hunk[] = [];
  let beforeOffset = offset;
  let afterOffset = offset;
  let current: Hunk | undefined;

  for (const { value, added, removed } of runs) {
    const text = value.join("");

    if (added || removed) {
      if (!current) {
        current = {
          before: { text: "", offset: beforeOffset },
          after: { text: "", offset: afterOffset },
        };
        hunks.push(current);
      }

      current[added ? "after" : "before"].text += text;
    } else {
      current = undefined;
    }

    if (!added) beforeOffset += text.length;
    if (!removed) afterOffset += text.length;
  }

  return hunks;
}

/** Sets `follows` and `precedes` on each span of this text. The spans must be in order. */
function recordNeighbours(format: Format, spans: Span[], text: string): void {
  const marks = format.listMarks(text);
  let index = 0;

  for (const span of spans) {
    const end = span.offset + span.text.length;

    while ((marks[index]?.end ?? Infinity) <= span.offset) index++;
    const previous = marks[index - 1];

    while ((marks[index]?.start ?? Infinity) < end) index++;
    const next = marks[index];

    span.follows = previous && [previous.place, span.offset - previous.end];
    span.precedes = next && [next.place, next.start - end];
  }
}

/** The hunks of an edit to a whole file, each with its neighbours. */
export function findPlacedHunks(format: Format, part: EditedPart): Hunk[] {
  const hunks = findHunks(format, part.before, part.after);

  for (const side of ["before", "after"] as const) {
    const spans = hunks.map((hunk) => hunk[side]);

    recordNeighbours(format, spans, part[side]);
    for (const span of spans) span.offset += part.shift;
  }

  return hunks;
}

export type Swap = [from: Span, to: Span];

/** Replaces each swap's text at its offset. Undefined if a text is not there, or the offsets are out of order. */
export function applySwaps(text: string, swaps: Swap[], offsets: number[]): string | undefined {
  let result = "";
  let position = 0;

  for (const [index, [from, to]] of swaps.entries()) {
    const offset = offsets[index] ?? -1;
    if (offset < position || !text.startsWith(from.text, offset)) return undefined;

    result += text.slice(position, offset) + to.text;
    position = offset + from.text.length;
  }

  return result + text.slice(position);
}

function findTokenBoundaries(format: Format, text: string): Set<number> {
  const boundaries = new Set([0]);
  let position = 0;

  for (const { length } of format.splitTokens(text)) {
    position += length;
    boundaries.add(position);
  }

  return boundaries;
}

/**
 * Applies the swaps to a text that has changed elsewhere, by finding each span next to its old neighbours.
 * Returns up to two guesses, which the caller must check.
 */
export function guessSwappedTexts(format: Format, text: string, swaps: Swap[]): string[] {
  const marks = new Map(format.listMarks(text).map((mark) => [mark.place, mark]));
  const boundaries = findTokenBoundaries(format, text);

  const guessOffsets = ({ text: wanted, follows, precedes }: Span): number[] => {
    const previous = follows && marks.get(follows[0]);
    const next = precedes && marks.get(precedes[0]);
    const offsets: number[] = [];

    if (previous) offsets.push(previous.end + follows[1]);
    if (next) offsets.push(next.start - precedes[1] - wanted.length);
    if (wanted) offsets.push(text.indexOf(wanted));

    return offsets.filter((offset) => boundaries.has(offset) && text.startsWith(wanted, offset));
  };

  const guesses = swaps.map(([from]) => guessOffsets(from));
  const firstChoices = guesses.map(([first]) => first ?? -1);
  const secondChoices = guesses.map(([first, second]) => second ?? first ?? -1);

  return [firstChoices, secondChoices].flatMap((offsets) => applySwaps(text, swaps, offsets) ?? []);
}
