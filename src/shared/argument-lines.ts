import { isObject, type JsonObject, stringOr } from "./json.ts";
import { escapeControls, type Line, quoteForReview, type Span, withTone } from "./text.ts";
import { findTextEdit, formatTextDiff } from "./text-edits.ts";

const MAX_INLINE_LENGTH = 200;

interface Block {
  lines: Line[];
  /** 0 for a value that fits on the line of its name. */
  length: number;
}

const drawLabel = (name: string): Span[] => [withTone("accent", `${escapeControls(name)}:`)];

function formatValue(name: string, value: unknown): Block {
  const inline = JSON.stringify(value) ?? "undefined";

  const isLong = inline.length > MAX_INLINE_LENGTH || stringOr(value)?.includes("\n");
  if (!isLong) return { lines: [[...drawLabel(name), ` ${escapeControls(inline)}`]], length: 0 };

  const text = stringOr(value) ?? JSON.stringify(value, null, 2);

  return { lines: [drawLabel(name), ...quoteForReview(text)], length: text.length };
}

const isTextEdit = (value: unknown): value is JsonObject =>
  isObject(value) && findTextEdit(value) !== undefined;

/** `prefix` names the list item that these arguments are in, as in `edits[0].`. */
function formatArguments(args: JsonObject, prefix: string): Block[] {
  const edit = findTextEdit(args);

  return Object.entries(args).flatMap(([key, value]): Block[] => {
    const name = prefix + key;

    if (key === edit?.newKey) return [];

    if (key === edit?.oldKey) {
      const [oldText, newText] = [String(value), String(args[edit.newKey])];
      const lines = [drawLabel(`${name} → ${edit.newKey}`), ...formatTextDiff(oldText, newText)];

      return [{ lines, length: 1 + oldText.length + newText.length }];
    }

    if (!Array.isArray(value) || value.length === 0 || !value.every(isTextEdit))
      return [formatValue(name, value)];

    // Edits are applied in their order, so they stay together and in that order.
    const edits = value.flatMap((item, at) => formatArguments(item, `${name}[${at}].`));

    return [
      {
        lines: edits.flatMap(({ lines }) => lines),
        length: edits.reduce((sum, { length }) => sum + length, 0),
      },
    ];
  });
}

/**
 * Every argument of a call, unmasked, for the user to approve.
 * Short ones come first, so that a long one can't push them off the screen.
 */
export function formatArgumentLines(args: JsonObject): Line[] {
  const blocks = formatArguments(args, "");
  if (blocks.length === 0) return [[withTone("dim", "It has no arguments.")]];

  return blocks.sort((a, b) => a.length - b.length).flatMap(({ lines }) => lines);
}
