// Finds the arguments that replace one text with another, and shows each such pair as a diff.
import { diffArrays } from "diff";
import type { JsonObject } from "./json.ts";
import { escapeControls, type Line, type Tone, withTone } from "./text.ts";

/** Past this many changed lines, finding the shortest diff is slow. The texts are then shown one after the other. */
const MAX_EDIT_LENGTH = 500;

export interface TextEdit {
  oldKey: string;
  newKey: string;
}

/** The name of the new text for each name of an old one, such as `newText` for `oldText`. */
function guessNewKey(oldKey: string): string | undefined {
  if (/^old/i.test(oldKey))
    return oldKey.replace(/^old/i, (old) =>
      old === "OLD" ? "NEW" : old === "Old" ? "New" : "new",
    );

  return /^(?:search|find)(?=$|_|[A-Z])/.test(oldKey)
    ? oldKey.replace(/^(?:search|find)/, "replace")
    : undefined;
}

export function findTextEdit(holder: JsonObject): TextEdit | undefined {
  for (const [oldKey, value] of Object.entries(holder)) {
    const newKey = guessNewKey(oldKey);
    const isAboutText = !/path|name|file|dir|url|id$/i.test(oldKey);

    if (newKey && isAboutText && typeof value === "string" && typeof holder[newKey] === "string")
      return { oldKey, newKey };
  }

  return undefined;
}

const drawLines = (sign: string, tone: Tone | undefined, lines: string[]): Line[] =>
  lines.map((line) => [
    `│ `,
    withTone(tone, `${sign} ${escapeControls(line.replaceAll("\t", "  "))}`),
  ]);

const splitLines = (text: string): string[] => (text === "" ? [] : text.split("\n"));

/** Every line of both texts is shown, since the user approves all of them. */
export function formatTextDiff(oldText: string, newText: string): Line[] {
  const [oldLines, newLines] = [splitLines(oldText), splitLines(newText)];
  const parts = diffArrays(oldLines, newLines, { maxEditLength: MAX_EDIT_LENGTH });

  if (!parts) return [...drawLines("-", "bad", oldLines), ...drawLines("+", "good", newLines)];

  return parts.flatMap(({ added, removed, value }) => {
    if (added) return drawLines("+", "good", value);

    return removed ? drawLines("-", "bad", value) : drawLines(" ", undefined, value);
  });
}
