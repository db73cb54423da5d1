import type { Key as InkKey } from "ink";
import type { Key } from "../src/hosts/tui/typing.ts";
import { splitGraphemes } from "../src/shared/layout.ts";

const NAMED_KEYS: [keyof InkKey, Key][] = [
  ["upArrow", "up"],
  ["downArrow", "down"],
  ["leftArrow", "left"],
  ["rightArrow", "right"],
  ["pageUp", "pageup"],
  ["pageDown", "pagedown"],
  ["home", "home"],
  ["end", "end"],
  ["return", "enter"],
  ["escape", "escape"],
  ["backspace", "backspace"],
  ["delete", "delete"],
];

const CHARACTER_KEYS: Record<string, Key> = {
  " ": "space",
  "\r": "enter",
  "\n": "enter",
  "\r\n": "enter",
  "\t": "tab",
  "\x7f": "backspace",
  "\b": "backspace",
};

/** Empty for a control character that stands for no key. */
function parseCharacter(char: string): Key[] {
  const named = CHARACTER_KEYS[char];
  if (named) return [named];

  // Ctrl+A to Ctrl+Z arrive as the codes 1 to 26.
  const code = char.charCodeAt(0);
  if (code >= 1 && code <= 26) return [`ctrl+${String.fromCharCode(code + 96)}`];

  return /\p{Cc}/u.test(char) ? [] : [char];
}

/** The keys in one of Ink's input events. Fast typing arrives as one event with many characters. */
export function parseKeys(input: string, key: Partial<InkKey>): Key[] {
  if (key.eventType === "release") return [];
  if (key.tab) return [key.shift ? "shift+tab" : "tab"];

  const named = NAMED_KEYS.find(([flag]) => key[flag]);
  if (named) return [named[1]];
  if (key.ctrl) return [`ctrl+${input}`];
  if (key.meta) return [];

  return splitGraphemes(input).flatMap(parseCharacter);
}

/** How a server's README snippet begins: JSON, a code fence, a comment, a link or a command. */
const SNIPPET_START =
  /^\s*(?:[{"[]|```|(?:#|\/\/|\$|<a) |(?:https?|cursor|vscode[\w-]*):|(?:npx|uvx|bunx|claude|pi|docker|env|export) |[\w-]+ (?:mcp add|--add-mcp)|[A-Z_]+=\S* +[^\s=]+(?:\s|$))/;

/** A terminal without bracketed paste sends a snippet as typing, where each letter would be a command. */
export const looksPasted = (input: string): boolean =>
  input.length > 12 && SNIPPET_START.test(input);

/** Rewrites the two encodings that Ink is slow on or drops: a bare Esc, and xterm's modifyOtherKeys. */
export function toKittyEncoding(data: string): string {
  if (data === "\x1b") return "\x1b[27u";
  if (!data.startsWith("\x1b")) return data;

  const [, modifiers, code] = /^\[27;(\d+);(\d+)~$/.exec(data.slice(1)) ?? [];

  return code ? `\x1b[${code};${modifiers}u` : data;
}
