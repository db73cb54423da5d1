import { splitGraphemes } from "../../shared/layout.ts";
import { toPrintable } from "../../shared/text.ts";
import type { TextInput } from "./store/ui.ts";

/** A key by its name, such as "enter" or "ctrl+x", or the character that it types. */
export type Key = string;

/** Inserts text at the caret. Line breaks inside it become spaces. */
export function insertText({ text, caret }: TextInput, added: string): TextInput {
  const line = toPrintable(added.replace(/^[\r\n]+|[\r\n]+$/g, "").replace(/\r\n?|\n/g, " "));

  return { text: text.slice(0, caret) + line + text.slice(caret), caret: caret + line.length };
}

/** The most code units that we expect in one character, such as a family emoji. */
const LONGEST_CHARACTER = 32;

/** Edits a line as a shell does. Undefined when the key is not for editing. */
export function editLine(typing: TextInput, key: Key): TextInput | undefined {
  const { text, caret } = typing;
  const before = splitGraphemes(text.slice(Math.max(0, caret - LONGEST_CHARACTER), caret));
  const after = splitGraphemes(text.slice(caret, caret + LONGEST_CHARACTER));
  const previous = caret - (before.at(-1)?.length ?? 0);
  const next = caret + (after[0]?.length ?? 0);

  const cut = (from: number, to: number): TextInput => ({
    text: text.slice(0, from) + text.slice(to),
    caret: from,
  });

  switch (key) {
    case "left":
      return { text, caret: previous };
    case "right":
      return { text, caret: next };
    case "home":
    case "ctrl+a":
      return { text, caret: 0 };
    case "end":
    case "ctrl+e":
      return { text, caret: text.length };
    case "backspace":
      return cut(previous, caret);
    case "delete":
      return cut(caret, next);
    case "ctrl+u":
      return cut(0, caret);
    case "ctrl+k":
      return cut(caret, text.length);
    case "ctrl+w":
      return cut(text.slice(0, caret).trimEnd().lastIndexOf(" ") + 1, caret);
    case "space":
      return insertText(typing, " ");
    default:
      return splitGraphemes(key).length === 1 ? insertText(typing, key) : undefined;
  }
}
