// The stretches of text that an edit changed, and where they are after other edits.

import type { Format } from "../../config/text/formats.ts";
import { diffTokens } from "./token-diff.ts";

/** One side of a hunk. */
export interface Stretch {
  text: string;
  offset: number;
  /** The tokens on either side, by their places in the document, and the distance to each. */
  follows?: [place: string, gap: number] | undefined;
  precedes?: [place: string, gap: number] | undefined;
}

export interface Hunk {
  before: Stretch;
  after: Stretch;
}

/** By tokens, since a line can hold a neighbour's secret. The texts may be fragments that begin at `offset`. */
export function hunksBetween(
  format: Format,
  before: string,
  after: string,
  offset: number = 0,
): Hunk[] {
  const runs = diffTokens(format.tokens(before), format.tokens(after));
  const hunks: Hunk[] = [];
  const at = { before: offset, after: offset };
  let open: Hunk | undefined;
  for (const { value, added, removed } of runs) {
    const text = value.join("");
    if (!added && !removed) open = undefined;
    else if (!open) {
      open = { before: { text: "", offset: at.before }, after: { text: "", offset: at.after } };
      hunks.push(open);
    }
    for (const side of [added ? [] : "before", removed ? [] : "after"].flat() as (keyof Hunk)[]) {
      if (open) open[side].text += text;
      at[side] += text.length;
    }
  }
  return hunks;
}

/** Notes the neighbours of each stretch of one text, in place. */
export function anchor(format: Format, stretches: Stretch[], text: string): void {
  const marks = format.marks(text);
  let next = 0;
  for (const stretch of stretches) {
    const end = stretch.offset + stretch.text.length;
    while ((marks[next]?.end ?? Infinity) <= stretch.offset) next++;
    const previous = marks[next - 1];
    while ((marks[next]?.start ?? Infinity) < end) next++;
    const following = marks[next];
    stretch.follows = previous && [previous.place, stretch.offset - previous.end];
    stretch.precedes = following && [following.place, following.start - end];
  }
}

export type Swap = [from: Stretch, to: Stretch];

/** Undefined unless each stretch is at its offset, after the one before. */
export function swapped(text: string, swaps: Swap[], offsets: number[]): string | undefined {
  let [result, position] = ["", 0];
  for (const [at, [from, to]] of swaps.entries()) {
    const offset = offsets[at] ?? -1;
    if (offset < position || !text.startsWith(from.text, offset)) return undefined;
    result += text.slice(position, offset) + to.text;
    position = offset + from.text.length;
  }
  return result + text.slice(position);
}

/** Texts that may be `text` with the swaps made, now that it has changed elsewhere. The caller must check them. */
export function swappedNearby(format: Format, text: string, swaps: Swap[]): string[] {
  const marks = new Map(format.marks(text).map((mark) => [mark.place, mark]));
  const boundaries = new Set([0]);
  let position = 0;
  for (const { length } of format.tokens(text)) {
    position += length;
    boundaries.add(position);
  }
  const options = swaps.map(([{ text: wanted, follows, precedes }]) =>
    [
      follows && (marks.get(follows[0])?.end ?? Number.NaN) + follows[1],
      precedes && (marks.get(precedes[0])?.start ?? Number.NaN) - precedes[1] - wanted.length,
      wanted ? text.indexOf(wanted) : undefined,
    ].filter((at): at is number => boundaries.has(at ?? -1) && text.startsWith(wanted, at)),
  );
  return [0, 1].flatMap(
    (choice) =>
      swapped(
        text,
        swaps,
        options.map((offsets) => offsets[choice] ?? offsets[0] ?? -1),
      ) ?? [],
  );
}
