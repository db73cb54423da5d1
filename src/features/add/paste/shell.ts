// Splits text into commands and words as a shell would, and runs nothing. A README's lines are not
// quite a shell's: they have prompts, Windows paths, and placeholders such as <your key>.
import { Failure } from "../../../shared/problem.ts";

export interface ShellCommand {
  /** A variable that the shell would have expanded is written `${NAME}`. */
  words: string[];
  line: number;
  /** It follows `&&` or `;`. */
  isChained: boolean;
  /** It has a pipe, a redirection, or another command's output in it. */
  needsShell: boolean;
}

export const createNeedsShellFailure = (): Failure =>
  new Failure(
    "The snippet holds more than one command, or needs a shell",
    "Paste only the command that starts the server, with a value or a ${VARIABLE} for any $(…).",
  );

/** On Windows a backslash is part of a path, unless it comes before a quote or ends a line. */
const IS_WINDOWS = process.platform === "win32";

/** In order of precedence. The last takes whatever is left. */
const TOKENS = {
  // A comment, or a line continuation as in sh, PowerShell or cmd.
  ignored: /(?:\\|(?<=\s)[`^])[ \t]*(?:\n|$)|(?<!\S)#[^\n]*/,
  space: /[^\S\n]+/,
  newline: /\n/,
  chain: /&&|;(?=\s|$)/,
  placeholder:
    /<<[A-Za-z][\w -]{0,80}>>|<(?:\$?[A-Za-z{][^<>\n"|]{0,80}(?<! )|[\w|-]{0,80})>|(?<![\w\]])\[[A-Za-z-][^[\]\n"'$]{0,80}\]/,
  // An `&` before a word is left alone, since it is usually part of an address such as `?a=1&b=2`.
  operator: /[|<>]|&(?!\w)/,
  singleQuoted: /'[^']*'/,
  doubleQuoted: /"(?:[^"\\]|\\[\s\S])*"/,
  unclosedQuote: /["']/,
  windowsPath: /(?<![^\s=])(?:[A-Za-z]:|%\w+%)\\[^\s"']*/,
  escaped: IS_WINDOWS ? /\\["']/ : /\\[\s\S]/,
  plain: /\$\([^()\n]*\)|`[^`\n]*`|\$\{[^{}\n]*\}|\$(?:env:)?\w+|[\w./:=@-]+|[\s\S]/,
};

const TOKEN = new RegExp(
  Object.entries(TOKENS)
    .map(([kind, { source }]) => `(?<${kind}>${source})`)
    .join("|"),
  "g",
);

const EXPANSION =
  /\\([$`"\\\n])|(\$\(pwd\)|`pwd`|\$PWD\b|\$\{(?:PWD|pwd)\})|\$(?:env:)?([A-Za-z_]\w*)|\$\(|`/g;

/** Expands what a shell would inside double quotes. Sets `command.needsShell` for a `$(…)` other than `$(pwd)`. */
function expandText(text: string, cwd: string, command: ShellCommand): string {
  return text.replace(EXPANSION, (match, escaped?: string, pwd?: string, variable?: string) => {
    if (escaped === "\n") return "";
    if (escaped) return IS_WINDOWS && escaped !== '"' ? match : escaped;
    if (pwd) return cwd;
    if (variable) return `\${${variable}}`;

    command.needsShell = true;

    return match;
  });
}

/** Removes prompts and Markdown's backticks, and turns PowerShell's `$env:A = 1` into `A=1`. */
const normalizeLines = (text: string): string =>
  text
    .replace(/^[ \t]*(?:[$>%]|PS>) +/gm, "")
    .replace(/^[ \t]*`([^`\n]+)`[ \t]*$/gm, "$1")
    .replace(/^[ \t]*\$env:(\w+) *= */gm, "$1=");

/** `$(pwd)` is replaced with `cwd`. */
export function parseShellCommands(text: string, cwd: string): ShellCommand[] {
  const commands: ShellCommand[] = [];
  let line = 1;

  const startCommand = (isChained: boolean): ShellCommand => {
    const started = { words: [], line, isChained, needsShell: false };
    commands.push(started);

    return started;
  };

  let command = startCommand(false);
  let isInWord = false;

  const appendToWord = (piece: string): void => {
    const start = isInWord ? command.words.pop() : "";

    command.words.push(start + piece);
    isInWord = true;
  };

  for (const { 0: token, groups: kind = {} } of normalizeLines(text).matchAll(TOKEN)) {
    line += token.split("\n").length - 1;

    if (kind.unclosedQuote)
      throw new Failure("The snippet has a quote that is never closed", "Copy the whole command.");

    if (kind.space || kind.newline || kind.chain) isInWord = false;
    if (kind.newline || kind.chain) command = startCommand(Boolean(kind.chain));
    if (kind.operator) command.needsShell = true;

    if (kind.placeholder || kind.windowsPath) appendToWord(token);
    if (kind.singleQuoted) appendToWord(token.slice(1, -1));
    if (kind.escaped) appendToWord(token.slice(1));
    if (kind.doubleQuoted) appendToWord(expandText(token.slice(1, -1), cwd, command));
    if (kind.plain) appendToWord(expandText(token, cwd, command));
  }

  return commands.filter(({ words }) => words.length > 0);
}
