import stringWidth from "string-width";
import { type Line, plain, printable, type Span, spansOf, textOf } from "./text.ts";

const ASCII = /^[ -~]*$/;
let segmenter: Intl.Segmenter | undefined;

/** In most text, such as Chinese or Russian, each code unit stands alone. These may join a neighbour. */
const JOINING =
  /[\p{M}\p{C}\u{10000}-\u{10ffff}\u1100-\u11ff\ua960-\ua97f\ud7b0-\ud7ff\u0900-\u0eff\uff9e\uff9f]/u;
const [JOINS, UNKNOWN] = [-1, -2];
/** The width of each code unit that has been met. */
const widths = new Int8Array(0x10000).fill(UNKNOWN);

export function graphemes(text: string): string[] {
  if (ASCII.test(text) || !JOINING.test(text)) return [...text];
  segmenter ??= new Intl.Segmenter();
  return Array.from(segmenter.segment(text), ({ segment }) => segment);
}

function unitWidth(text: string, at: number): number {
  const unit = text.charCodeAt(at);
  if (widths[unit] === UNKNOWN)
    widths[unit] = JOINING.test(text.charAt(at)) ? JOINS : stringWidth(text.charAt(at));
  return widths[unit] as number;
}

export function widthOf(text: string): number {
  if (ASCII.test(text)) return text.length;
  let width = 0;
  for (let at = 0; at < text.length; at++) {
    const unit = unitWidth(text, at);
    if (unit === JOINS) return stringWidth(text);
    width += unit;
  }
  return width;
}

const withText = (span: Span, text: string): Span =>
  typeof span === "string" ? text : { ...span, text };

/** The start of the text that fits in `width` columns. */
function head(text: string, width: number): string {
  for (let end = 0, filled = 0; ; end++) {
    if (end === text.length) return text;
    const unit = unitWidth(text, end);
    if (unit === JOINS) break;
    filled += unit;
    if (filled > width) return text.slice(0, end);
  }
  let taken = "";
  let used = 0;
  for (const grapheme of graphemes(text.slice(0, Math.max(0, width) * 16))) {
    used += widthOf(grapheme);
    if (used > width) break;
    taken += grapheme;
  }
  return taken;
}

/** One printable row of at most `width` columns. Everything on screen passes through here. */
export function clip(line: Line, width: number): Span[] {
  const spans = spansOf(line).map((span) =>
    withText(span, printable(textOf(span).slice(0, 4096)).replaceAll("\n", " ")),
  );
  if (widthOf(plain(spans)) <= width) return spans;
  let room = width - 1;
  const kept: Span[] = [];
  for (const span of spans) {
    const text = head(textOf(span), room);
    if (text.length < textOf(span).length)
      return width < 1 ? [] : [...kept, withText(span, `${text}…`)];
    kept.push(span);
    room -= widthOf(text);
  }
  return kept;
}

/** For names, which often differ only at the end, as in `-prod` and `-test`. */
export function clipMiddle(text: string, width: number): Span[] {
  const end = graphemes(text.slice(-64)).slice(-4).join("");
  if (widthOf(text) <= width || widthOf(end) > width / 2) return clip(text, width);
  return [...clip(text, width - widthOf(end)), ...clip(end, width)];
}

/** Exactly `width` columns. */
export function pad(line: Line, width: number, alignRight: boolean = false): Span[] {
  const spans = clip(line, width);
  const gap = " ".repeat(Math.max(0, width - widthOf(plain(spans))));
  return alignRight ? [gap, ...spans] : [...spans, gap];
}

/** Breaks at spaces and line feeds. Rows after the first line up behind a label, such as "Runs  ". */
export function wrap(line: Line, width: number): Line[] {
  const label = /^(?:│ |[A-Z]\w{1,9} {2,}| +)/.exec(plain(line))?.[0] ?? "";
  const margin = label.length > width / 2 ? "" : label.replace(/\w/g, " ");
  const rows: Span[][] = [[]];
  let room = width;
  const newRow = (): void => {
    rows.push([margin]);
    room = width - margin.length;
  };
  const put = (span: Span, text: string): void => {
    rows.at(-1)?.push(withText(span, text));
    room -= widthOf(text);
  };
  for (const span of spansOf(line)) {
    for (let word of printable(textOf(span)).match(/\n| +|[^ \n]+/g) ?? []) {
      const size = widthOf(word);
      if (word === "\n" || (size > room && (word[0] === " " || size <= width - margin.length))) {
        newRow();
        if (word.trim() === "") continue;
      }
      for (let left = size; left > room && width - margin.length >= 2; newRow()) {
        const part = head(word, room);
        put(span, part);
        word = word.slice(part.length);
        left -= widthOf(part);
      }
      put(span, word);
    }
  }
  return rows;
}

const wrapped = new WeakMap<Line[], { width: number; rows: Line[] }>();

/** Remembers the result, since a long page is drawn again at every key. */
export function wrapAll(lines: Line[], width: number): Line[] {
  const known = wrapped.get(lines);
  if (known?.width === width) return known.rows;
  const rows = lines.flatMap((line) => wrap(line, width));
  wrapped.set(lines, { width, rows });
  return rows;
}
