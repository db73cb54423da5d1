import { diffArrays, structuredPatch } from "diff";
import { shorten } from "../../shared/text.ts";
import { findEditedPart } from "./edited-part.ts";
import { maskFile } from "./mask-file.ts";

const MOST_LINES = 200;
const LONGEST_LINE = 500;

const splitIfLong = (text: string, at: RegExp): string[] =>
  text.length > LONGEST_LINE ? text.split(at) : [text];

/** A long line is shortened when it is shown, which could hide its change. So it is split at entries, or at commas. */
const splitIntoRows = (line: string): string[] =>
  splitIfLong(line, /(?<=\},)/).flatMap((entry) => splitIfLong(entry, /(?<=,)/));

/** The changed lines, each led by `+`, `-`, a space, or `@` for a line number. */
export function createTextDiff(before: string, after: string, skippedLines: number = 0): string[] {
  const splitLines = (text: string): string[][] => text.split("\n").map(splitIntoRows);
  const oldRows = splitLines(before);
  const newRows = splitLines(after);

  const patch = structuredPatch(
    "",
    "",
    oldRows.flat().join("\n"),
    newRows.flat().join("\n"),
    "",
    "",
    {
      context: 2,
      timeout: 250,
    },
  );
  if (!patch) return ["@ too many lines to show"];

  const lineNumbers = newRows.flatMap((rows, at) => rows.map(() => at + 1));
  const lines = patch.hunks
    .flatMap((hunk) => [
      `@ line ${skippedLines + (lineNumbers[hunk.newStart - 1] ?? hunk.newStart)}`,
      ...hunk.lines.filter((line) => !line.startsWith("\\")),
    ])
    .map((line) => shorten(line.trimEnd(), LONGEST_LINE));

  return lines.length > MOST_LINES
    ? [...lines.slice(0, MOST_LINES), `@ ${lines.length - MOST_LINES} more lines`]
    : lines;
}

const replaceLoneReturns = (text: string): string => text.replace(/\r(?!\n)/g, "\n");

/** The same for a config file, with its secrets masked. */
export function createMaskedDiff(before: string, after: string): string[] {
  const part = findEditedPart(replaceLoneReturns(before), replaceLoneReturns(after));
  const mask = (text: string): string => maskFile(text).text.slice(part.openingLength);
  const lines = createTextDiff(mask(part.before), mask(part.after), part.skippedLines);

  return lines.length === 0 && before !== after ? ["@ only masked values changed"] : lines;
}

/** A diff with every line of both sides. The caller must mask them first. */
export function createLineDiff(before: string[], after: string[]): string[] {
  return diffArrays(before, after).flatMap(({ value, added, removed }) => {
    if (added) return value.map((line) => `+${line}`);
    if (removed) return value.map((line) => `-${line}`);

    return value.map((line) => ` ${line}`);
  });
}

export const invertDiff = (diff: string[]): string[] =>
  diff.map((line) => line.replace(/^[+-]/, (sign) => (sign === "+" ? "-" : "+")));
