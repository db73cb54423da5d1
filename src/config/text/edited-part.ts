// An edit usually changes a few lines, and the file may have a hundred thousand.
// This cuts those lines out, so that a diff or an undo record costs as much as the edit, and not as much as the file.
import type { Node } from "jsonc-parser";
import { getPropertyKey, parseDocument } from "./document.ts";

/** A diff shows two unchanged lines on each side, and must not show a line that was cut. */
const MARGIN_LINES = 3;
/** A part begins at a top-level field or at an entry. Inside an entry, earlier values decide which later ones are secrets. */
const DEEPEST_START = 2;
/** A neighbouring value may be huge, and a whole file may be one line. So a margin is cut at this length. */
const LONGEST_MARGIN = 64 * 1024;
const CHUNK_LENGTH = 4096;

/** Both texts begin with the objects that are open at that place, so each value keeps its path. They may end early. */
export interface EditedPart {
  before: string;
  after: string;
  /** The length of the text that opens those objects, which is not the file's own. */
  openingLength: number;
  /** Add it to an offset in the part, to get the offset in the file. */
  shift: number;
  skippedLines: number;
}

export const takeWhole = (before: string, after: string): EditedPart => ({
  before,
  after,
  openingLength: 0,
  shift: 0,
  skippedLines: 0,
});

/** How many characters are the same, of at most `limit`. `read` gives those at a distance from the start or from the end. */
function countEqual(
  [first, second]: [string, string],
  limit: number,
  read: (text: string, from: number, to: number) => string,
): number {
  let count = 0;

  for (const step of [CHUNK_LENGTH, 1])
    while (
      count + step <= limit &&
      read(first, count, count + step) === read(second, count, count + step)
    )
      count += step;

  return count;
}

/** The offsets in `before` between which the two texts differ. */
function findChange(before: string, after: string): { start: number; end: number } {
  const shorter = Math.min(before.length, after.length);
  const leading = countEqual([before, after], shorter, (text, from, to) => text.slice(from, to));
  const trailing = countEqual([before, after], shorter - leading, (text, from, to) =>
    text.slice(text.length - to, text.length - from),
  );

  return { start: leading, end: before.length - trailing };
}

/** The end of the line that is `count` lines above the one with `offset`. */
function goLinesUp(text: string, offset: number, count: number): number {
  return count === 0
    ? offset
    : goLinesUp(text, Math.max(0, text.lastIndexOf("\n", offset - 1)), count - 1);
}

/** The start of the line that is `count` lines below the one with `offset`. */
function goLinesDown(text: string, offset: number, count: number): number {
  return count === 0
    ? offset
    : goLinesDown(text, text.indexOf("\n", offset) + 1 || text.length, count - 1);
}

/** The last top-level field or entry that begins by `offset`, with the text that opens the objects around it. */
function findStart(root: Node, offset: number): { start: number; opening: string } {
  let found = { start: 0, opening: "" };
  let opening = "{";
  let object: Node | undefined = root;

  for (let depth = 0; depth < DEEPEST_START && object?.type === "object"; depth++) {
    const property: Node | undefined = object.children?.findLast((child) => child.offset <= offset);
    if (!property) break;

    found = { start: property.offset, opening };
    opening += `${JSON.stringify(getPropertyKey(property))}:{`;
    object = property.children?.[1];
  }

  return found;
}

/** The end of the first whole value that begins at `offset` or later. A cut there is in no string and no comment. */
function findEnd(node: Node, offset: number): number | undefined {
  if (node.type === "property") return findEnd(node.children?.[1] ?? node, offset);
  if (!node.children) return node.offset >= offset ? node.offset + node.length : undefined;

  for (const child of node.children) {
    const end = child.offset + child.length > offset ? findEnd(child, offset) : undefined;
    if (end !== undefined) return end;
  }

  return undefined;
}

function includeIndent(text: string, offset: number): number {
  let start = offset;

  while (text[start - 1] === " " || text[start - 1] === "\t") start--;

  return start;
}

function countLineBreaks(text: string, end: number): number {
  let count = 0;

  for (let at = text.indexOf("\n"); at >= 0 && at < end; at = text.indexOf("\n", at + 1)) count++;

  return count;
}

function tryParseRoot(text: string): Node | undefined {
  try {
    return parseDocument(text, "").root;
  } catch {
    return undefined;
  }
}

/** For JSON with comments. If `before` doesn't parse, the part is the whole of both texts. */
export function findEditedPart(before: string, after: string): EditedPart {
  const root = tryParseRoot(before);
  if (!root) return takeWhole(before, after);

  const change = findChange(before, after);
  const withMargin = findStart(root, goLinesUp(before, change.start, MARGIN_LINES + 1));
  const { start: keyOffset, opening } =
    change.start - withMargin.start > LONGEST_MARGIN
      ? findStart(root, Math.max(goLinesUp(before, change.start, 1), change.start - LONGEST_MARGIN))
      : withMargin;

  const start = includeIndent(before, keyOffset);
  const marginEnd = goLinesDown(before, change.end, MARGIN_LINES + 1);
  const end = findEnd(root, Math.min(marginEnd, change.end + LONGEST_MARGIN));
  const droppedAtEnd = before.length - (end ?? before.length);
  const cut = (text: string): string => opening + text.slice(start, text.length - droppedAtEnd);

  return {
    before: cut(before),
    after: cut(after),
    openingLength: opening.length,
    shift: start - opening.length,
    skippedLines: countLineBreaks(before, start),
  };
}
