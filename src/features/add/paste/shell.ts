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

export const needsShell = (): Failure =>
  new Failure(
    "The snippet holds more than one command, or needs a shell",
    "Paste only the command that starts the server, with a value or a ${VARIABLE} for any $(…).",
  );

/** There a backslash is part of a path, unless it comes before a quote or ends a line. */
const IS_WINDOWS = process.platform === "win32";

/** In order of precedence. The last takes whatever is left. */
const TOKENS = {
  // A continuation, as in sh, PowerShell or cmd.
  nothing: /(?:\\|(?<=\s)[`^])[ \t]*(?:\n|$)|(?<!\S)#[^\n]*/,
  space: /[^\S\n]+/,
  end: /\n/,
  chain: /&&|;(?=\s|$)/,
  placeholder: /<(?:[A-Za-z][^<>\n"|]{0,80}(?<! )|[\w|-]{0,80})>/,
  // An address with `&` in it was seldom meant to start a job.
  operator: /[|<>]|&(?!\w)/,
  single: /'[^']*'/,
  double: /"(?:[^"\\]|\\[\s\S])*"/,
  unclosed: /["']/,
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

function expanded(text: string, cwd: string, command: ShellCommand): string {
  return text.replace(EXPANSION, (whole, escaped?: string, here?: string, name?: string) => {
    if (escaped === "\n") return "";
    if (escaped) return IS_WINDOWS && escaped !== '"' ? whole : escaped;
    if (here) return cwd;
    if (name) return `\${${name}}`;
    command.needsShell = true;
    return whole;
  });
}

/** `cwd` stands for `$(pwd)`. */
export function readCommands(text: string, cwd: string): ShellCommand[] {
  const commands: ShellCommand[] = [];
  let line = 1;
  const begin = (isChained: boolean): ShellCommand => {
    const next = { words: [], line, isChained, needsShell: false };
    commands.push(next);
    return next;
  };
  let command = begin(false);
  let isInWord = false;
  const add = (piece: string): void => {
    command.words.push((isInWord ? command.words.pop() : "") + piece);
    isInWord = true;
  };
  const bare = text
    .replace(/^[ \t]*(?:[$>%]|PS>) +/gm, "")
    .replace(/^[ \t]*`([^`\n]+)`[ \t]*$/gm, "$1")
    .replace(/^[ \t]*\$env:(\w+) *= */gm, "$1=");
  for (const { 0: token, groups: is = {} } of bare.matchAll(TOKEN)) {
    line += token.split("\n").length - 1;
    if (is.unclosed)
      throw new Failure("The snippet has a quote that is never closed", "Copy the whole command.");
    if (is.space || is.end || is.chain) isInWord = false;
    if (is.end || is.chain) command = begin(Boolean(is.chain));
    if (is.operator) command.needsShell = true;
    if (is.placeholder || is.windowsPath) add(token);
    if (is.single) add(token.slice(1, -1));
    if (is.escaped) add(token.slice(1));
    if (is.double) add(expanded(token.slice(1, -1), cwd, command));
    if (is.plain) add(expanded(token, cwd, command));
  }
  return commands.filter(({ words }) => words.length > 0);
}
