import { diffArrays, structuredPatch } from "diff";
import { visit } from "jsonc-parser";
import { MASK, maskText, maskValue } from "../model/mask.ts";
import { flagBefore, isSecretPlace } from "../model/secret-names.ts";
import { withoutBom } from "./document.ts";

/** A config file's text with its secrets masked, comments included, and every line where it was. */
function maskFile(text: string): string {
  let masked = "";
  let position = 0;
  let items: unknown[] = [];
  const put = (offset: number, length: number, replacement: string): void => {
    masked += text.slice(position, offset) + replacement;
    position = offset + length;
  };
  visit(withoutBom(text), {
    onComment: (offset, length) =>
      put(offset, length, maskComment(text.slice(offset, offset + length))),
    onArrayBegin: () => {
      items = [];
    },
    onLiteralValue(value: unknown, offset, length, _line, _column, path) {
      const previous = flagBefore(items, items.push(value) - 1);
      const isText = typeof value === "string";
      const written = isText ? value : text.slice(offset, offset + length);
      const shown =
        isText || typeof value === "number" ? maskValue(written, path(), previous) : written;
      if (shown !== written) put(offset, length, isText ? JSON.stringify(shown) : shown);
    },
  });
  return masked + text.slice(position);
}

/** A commented-out entry has its flags and values in separate strings. */
function maskComment(comment: string): string {
  return maskText(comment).replace(/("-[\w-]{1,64}",\s*)"([^"]*)"/g, (whole, lead: string) =>
    isSecretPlace([0], lead.split('"')[1]) ? `${lead}"${MASK}"` : whole,
  );
}

const MOST_LINES = 200;

/** The changed lines, masked, each led by `+`, `-`, a space, or `@` for a line number. */
export function maskedDiff(before: string, after: string): string[] {
  const patch = structuredPatch("", "", maskFile(before), maskFile(after), "", "", {
    context: 2,
    timeout: 250,
  });
  if (!patch) return ["@ too many lines to show"];
  const lines = patch.hunks
    .flatMap((hunk) => [
      `@ line ${hunk.newStart}`,
      ...hunk.lines.filter((line) => !line.startsWith("\\")),
    ])
    .map((line) => line.slice(0, 500).trimEnd());
  if (lines.length === 0 && before !== after) return ["@ only masked values changed"];
  return lines.length > MOST_LINES
    ? [...lines.slice(0, MOST_LINES), `@ ${lines.length - MOST_LINES} more lines`]
    : lines;
}

/** Every line of both sides, which must be masked already. */
export function lineDiff(before: string[], after: string[]): string[] {
  return diffArrays(before, after).flatMap(({ value, added, removed }) => {
    const sign = (added && "+") || (removed && "-") || " ";
    return value.map((line) => sign + line);
  });
}

export const invertedDiff = (diff: string[]): string[] =>
  diff.map((line) => line.replace(/^[+-]/, (sign) => (sign === "+" ? "-" : "+")));
