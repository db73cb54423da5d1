import { type JsonObject, stringOr } from "./json.ts";
import { escapeControls, type Line, quoteForReview, withTone } from "./text.ts";

const MAX_INLINE_LENGTH = 200;

/** `blockLength` is 0 for a value that fits on the line of its name. */
function formatArgument(name: string, value: unknown): { lines: Line[]; blockLength: number } {
  const label = withTone("accent", `${escapeControls(name)}:`);
  const inline = JSON.stringify(value) ?? "undefined";

  const isLong = inline.length > MAX_INLINE_LENGTH || stringOr(value)?.includes("\n");
  if (!isLong) return { lines: [[label, ` ${escapeControls(inline)}`]], blockLength: 0 };

  const block = stringOr(value) ?? JSON.stringify(value, null, 2);

  return { lines: [[label], ...quoteForReview(block)], blockLength: block.length };
}

/**
 * Every argument of a call, unmasked, for the user to approve.
 * Short ones come first, so that a long one can't push them off the screen.
 */
export function formatArgumentLines(args: JsonObject): Line[] {
  const formatted = Object.entries(args).map(([name, value]) => formatArgument(name, value));
  if (formatted.length === 0) return [[withTone("dim", "It has no arguments.")]];

  return formatted.sort((a, b) => a.blockLength - b.blockLength).flatMap(({ lines }) => lines);
}
