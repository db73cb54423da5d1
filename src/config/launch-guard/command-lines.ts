// Splits a server's command line into the simple commands that it runs, those in its scripts included.
import { isAbsolute, resolve } from "node:path";
import { programOf } from "../../shared/launchers.ts";
import { isShellScript } from "../../shared/scripts.ts";
import { commandLine, NOT_PLAIN } from "../describe.ts";

/** Where a word starts: in which word of the command line and, if that is a script, at which character. */
export interface Position {
  index: number;
  offset?: number;
}

export interface Word {
  text: string;
  /** Absent where we can't add words safely, as in a script for PowerShell. */
  position?: Position | undefined;
}

export interface SimpleCommand {
  words: Word[];
  cwd: string;
}

export interface Insertion {
  position: Position;
  words: string[];
}

/** A word with its quotes, or a separator. */
const SCRIPT_TOKEN = /(?:\$\(pwd\)|[^\s;&|()`'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+|[;&|()`\n]/gs;
const SEPARATOR = /^[;&|()`\n]$/;
const QUOTED = /'([^']*)'|"((?:[^"\\]|\\.)*)"/gs;
const SUBSTITUTION = /\$\((.*)\)|`(.*)`/s;
const SHELL_KEYWORD = /^(?:if|then|else|elif|while|until|do|exec|[!{])$/;
const WORKING_FOLDER =
  /(?<=^|[=:])(?:\$\{PWD\}|\$PWD\b|\$\((?:pwd|git rev-parse --show-toplevel)\)|%CD%)/g;

/** What follows one of these runs on another machine. */
const REMOTE_SHELL = /^(?:ssh|kubectl|docker|podman)$/;

/** A path that means the same in every working folder. A script's variable, such as `$HOME`, counts as one. */
export const isFixedPath = (path: string): boolean => isAbsolute(path) || /^[~$%]/.test(path);

/** `$PWD/run.sh` is only another way to write `./run.sh`. */
export const replaceWorkingFolder = (text: string): string => text.replace(WORKING_FOLDER, ".");

/** Whether this word is a command line of its own, as after `sh -c`, `cmd /c` or a proxy's `--stdio`. */
function isCommandLine(before: string[], text: string): boolean {
  if (isShellScript(before) && !isShellScript(before.slice(0, -1))) return true;
  if (before.some((word) => REMOTE_SHELL.test(programOf(word)))) return false;

  const flag = before.at(-1) ?? "";
  const isShell = before.some((word) => /^(?:cmd|powershell|pwsh|npx|npm)$/i.test(programOf(word)));
  const takesScript = isShell
    ? /^(?:[-/]c|-Command|--call|--stdio)$/i
    : /^(?:-S|--command|--stdio)$/;

  return /\s/.test(text) && takesScript.test(flag);
}

function splitScript(script: string, startFolder: string, index?: number): SimpleCommand[] {
  const commands: SimpleCommand[] = [];
  const outerFolders: (string | undefined)[] = [];
  // Undefined after a `cd` to a folder that the user chose.
  let cwd: string | undefined = startFolder;
  let words: Word[] = [];

  const endCommand = (): void => {
    const [program, ...args] = words.map(({ text }) => text);

    if (program === "cd" || program === "pushd") {
      const folder = args.at(-1) ?? "~";
      // A command's output could be any folder, so it doesn't count as the user's choice.
      const isComputed = /^\$(?:\(|$)|^`/.test(folder);

      if (!isComputed) cwd = cwd && !isFixedPath(folder) ? resolve(cwd, folder) : undefined;
    } else if (program && cwd) {
      commands.push(...splitCommand(words, cwd));
    }

    words = [];
  };

  for (const { 0: token, index: offset } of script.matchAll(SCRIPT_TOKEN)) {
    if (SEPARATOR.test(token)) {
      endCommand();
      // A `cd` in parentheses ends with them.
      if (token === "(") outerFolders.push(cwd);
      if (token === ")" && outerFolders.length > 0) cwd = outerFolders.pop();
      continue;
    }

    const text = replaceWorkingFolder(token.replace(QUOTED, "$1$2"));
    const [, inParentheses, inBackticks] = SUBSTITUTION.exec(text) ?? [];
    const substituted = inParentheses ?? inBackticks;
    if (substituted && cwd) commands.push(...splitScript(substituted, cwd));

    if (words.length === 0 && SHELL_KEYWORD.test(text)) continue;
    words.push({ text, position: index === undefined ? undefined : { index, offset } });
  }

  endCommand();
  return commands;
}

function splitCommand(words: Word[], cwd: string): SimpleCommand[] {
  const texts = words.map(({ text }) => text);

  const inScripts = words.flatMap(({ text, position }, at) => {
    const before = texts.slice(0, at);
    if (!isCommandLine(before, text)) return [];

    const canInsert = isShellScript(before) && position?.offset === undefined;
    return splitScript(text, cwd, canInsert ? position?.index : undefined);
  });

  return [{ words, cwd }, ...inScripts];
}

/** `line` is a program and its arguments. */
export function listSimpleCommands(line: string[], cwd: string): SimpleCommand[] {
  return splitCommand(
    line.map((text, index) => ({ text, position: { index } })),
    cwd,
  );
}

/** Gives the command line with each insertion's words before the word at its position. */
export function insertWords(line: string[], insertions: Insertion[]): string[] {
  return line.flatMap((text, index) => {
    const here = insertions.filter(({ position }) => position.index === index);
    const before: string[] = [];
    let script = text;

    // From the end, so that one insertion doesn't move the next.
    here.sort((a, b) => (b.position.offset ?? 0) - (a.position.offset ?? 0));
    for (const { position, words } of here) {
      const { offset } = position;
      if (offset === undefined) before.push(...words);
      else
        script = `${script.slice(0, offset)}${commandLine(words, NOT_PLAIN)} ${script.slice(offset)}`;
    }

    return [...before, script];
  });
}
