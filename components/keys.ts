import type { Key as InkKey } from "ink";
import type { Key } from "../src/hosts/tui/typing.ts";
import { graphemes } from "../src/shared/layout.ts";

const NAMED: [keyof InkKey, Key][] = [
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

const CHARACTERS: Record<string, Key> = {
  " ": "space",
  "\r": "enter",
  "\n": "enter",
  "\r\n": "enter",
  "\t": "tab",
  "\x7f": "backspace",
  "\b": "backspace",
};

function keyOfCharacter(char: string): Key[] {
  const code = char.charCodeAt(0);
  const key =
    CHARACTERS[char] ?? (code >= 1 && code <= 26 ? `ctrl+${String.fromCharCode(code + 96)}` : char);
  return /\p{Cc}/u.test(key) ? [] : [key];
}

/** The keys in one of Ink's input events. Fast typing arrives as one event with many characters. */
export function keysOf(input: string, key: Partial<InkKey>): Key[] {
  if (key.eventType === "release") return [];
  if (key.tab) return [key.shift ? "shift+tab" : "tab"];
  const named = NAMED.find(([flag]) => key[flag]);
  if (named) return [named[1]];
  if (key.ctrl) return [`ctrl+${input}`];
  return key.meta ? [] : graphemes(input).flatMap(keyOfCharacter);
}

const SNIPPET_START =
  /^\s*(?:[{"[]|```|(?:#|\/\/|\$|<a) |(?:https?|cursor|vscode[\w-]*):|(?:npx|uvx|bunx|claude|pi|docker|env|export) |[\w-]+ (?:mcp add|--add-mcp)|[A-Z_]+=\S* +[^\s=]+(?:\s|$))/;

/** A terminal without bracketed paste sends a snippet as typing, where each letter would be a command. */
export const looksPasted = (input: string): boolean =>
  input.length > 12 && SNIPPET_START.test(input);

/** Rewrites the two encodings that Ink is slow on or drops: a bare Esc, and xterm's modifyOtherKeys. */
export function forInk(data: string): string {
  if (data === "\x1b") return "\x1b[27u";
  const [, modifiers, code] = data.startsWith("\x1b")
    ? (/^\[27;(\d+);(\d+)~$/.exec(data.slice(1)) ?? [])
    : [];
  return code ? `\x1b[${code};${modifiers}u` : data;
}
