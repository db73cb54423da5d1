import stringWidth from "string-width";
import { getSpanText, type Line, type Span, toPlainText, toPrintable, toSpans } from "./text.ts";

const ASCII = /^[ -~]*$/;
let segmenter: Intl.Segmenter | undefined;

/**
 * The characters that may join a neighbour to form one grapheme, such as accents and emoji.
 * Most text, including Chinese and Russian, has none of them, and can skip the slow segmenter.
 */
const JOINING =
  /[\p{M}\p{C}\u{10000}-\u{10ffff}\u1100-\u11ff\ua960-\ua97f\ud7b0-\ud7ff\u0900-\u0eff\uff9e\uff9f]/u;
const JOINS = -1;
const UNKNOWN = -2;

/** Caches the width of each code unit. */
const widths = new Int8Array(0x10000).fill(UNKNOWN);

export function splitGraphemes(text: string): string[] {
  if (ASCII.test(text) || !JOINING.test(text)) return [...text];

  segmenter ??= new Intl.Segmenter();
  return Array.from(segmenter.segment(text), ({ segment }) => segment);
}

function measureCodeUnit(text: string, at: number): number {
  const unit = text.charCodeAt(at);
  if (widths[unit] === UNKNOWN)
    widths[unit] = JOINING.test(text.charAt(at)) ? JOINS : stringWidth(text.charAt(at));

  return widths[unit] as number;
}

export function measureWidth(text: string): number {
  if (ASCII.test(text)) return text.length;

  let width = 0;
  for (let at = 0; at < text.length; at++) {
    const unit = measureCodeUnit(text, at);
    if (unit === JOINS) return stringWidth(text);
    width += unit;
  }

  return width;
}

const withText = (span: Span, text: string): Span =>
  typeof span === "string" ? text : { ...span, text };

/** The start of the text that fits in `width` columns. */
function takeColumns(text: string, width: number): string {
  // The fast path, which lasts until a character that may join another.
  for (let end = 0, filled = 0; ; end++) {
    if (end === text.length) return text;
    const unit = measureCodeUnit(text, end);
    if (unit === JOINS) break;
    filled += unit;
    if (filled > width) return text.slice(0, end);
  }

  let taken = "";
  let used = 0;
  for (const grapheme of splitGraphemes(text.slice(0, Math.max(0, width) * 16))) {
    used += measureWidth(grapheme);
    if (used > width) break;
    taken += grapheme;
  }

  return taken;
}

/** One printable row of at most `width` columns. Everything on screen passes through here. */
export function clip(line: Line, width: number): Span[] {
  const spans = toSpans(line).map((span) =>
    withText(span, toPrintable(getSpanText(span).slice(0, 4096)).replaceAll("\n", " ")),
  );
  if (measureWidth(toPlainText(spans)) <= width) return spans;

  let freeColumns = width - 1;
  const kept: Span[] = [];
  for (const span of spans) {
    const text = takeColumns(getSpanText(span), freeColumns);
    const isCut = text.length < getSpanText(span).length;
    if (isCut) return width < 1 ? [] : [...kept, withText(span, `${text}…`)];

    kept.push(span);
    freeColumns -= measureWidth(text);
  }

  return kept;
}

/** Clips a name but keeps its end, because names often differ only there, as in `-prod` and `-test`. */
export function clipMiddle(text: string, width: number): Span[] {
  const end = splitGraphemes(text.slice(-64)).slice(-4).join("");
  if (measureWidth(text) <= width || measureWidth(end) > width / 2) return clip(text, width);

  return [...clip(text, width - measureWidth(end)), ...clip(end, width)];
}

/** Clips a text at its start, as for a path, whose end says the most. */
export function clipStart(text: string, width: number): Span[] {
  if (measureWidth(text) <= width) return clip(text, width);

  const graphemes = splitGraphemes(text);
  let start = graphemes.length;

  for (let free = width - 1; start > 0; start--) {
    free -= measureWidth(graphemes[start - 1] as string);
    if (free < 0) break;
  }

  return clip(`…${graphemes.slice(start).join("")}`, width);
}

/** Clips or pads the line to exactly `width` columns. */
export function pad(line: Line, width: number, alignRight: boolean = false): Span[] {
  const spans = clip(line, width);
  const gap = " ".repeat(Math.max(0, width - measureWidth(toPlainText(spans))));

  return alignRight ? [gap, ...spans] : [...spans, gap];
}

/** Breaks at spaces and line feeds. Rows after the first line up behind a label, such as "Runs  ". */
export function wrap(line: Line, width: number): Line[] {
  const label = /^(?:│ |[A-Z]\w{1,9} {2,}| +)/.exec(toPlainText(line))?.[0] ?? "";
  const margin = label.length > width / 2 ? "" : label.replace(/\w/g, " ");
  const rowWidth = width - margin.length;
  const rows: Span[][] = [[]];
  let freeColumns = width;

  const startRow = (): void => {
    rows.push([margin]);
    freeColumns = rowWidth;
  };

  const append = (span: Span, text: string): void => {
    rows.at(-1)?.push(withText(span, text));
    freeColumns -= measureWidth(text);
  };

  for (const span of toSpans(line)) {
    for (let word of toPrintable(getSpanText(span)).match(/\n| +|[^ \n]+/g) ?? []) {
      const size = measureWidth(word);
      const movesToNextRow = size > freeColumns && (word[0] === " " || size <= rowWidth);

      if (word === "\n" || movesToNextRow) {
        startRow();
        if (word.trim() === "") continue;
      }

      // A word that is longer than a row is cut. A row needs two columns to hold a wide character.
      for (let left = size; left > freeColumns && rowWidth >= 2; startRow()) {
        const part = takeColumns(word, freeColumns);
        append(span, part);
        word = word.slice(part.length);
        left -= measureWidth(part);
      }

      append(span, word);
    }
  }

  return rows;
}

const wrapCache = new WeakMap<Line[], { width: number; rows: Line[] }>();

/** Remembers the result, since a long page is drawn again at every key. */
export function wrapAll(lines: Line[], width: number): Line[] {
  const cached = wrapCache.get(lines);
  if (cached?.width === width) return cached.rows;

  const rows = lines.flatMap((line) => wrap(line, width));
  wrapCache.set(lines, { width, rows });

  return rows;
}
