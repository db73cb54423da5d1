// Says which words of a simple command are programs, and which are scripts.
import { getProgramName } from "../../shared/launchers.ts";
import { isShellScript } from "../../shared/scripts.ts";

const WRAPPER =
  /^(?:env|exec|cmd|sudo|doas|nice|nohup|time|timeout|stdbuf|setsid|command|cross-env)$/i;
/** A wrapper's option, a variable, or a number such as a timeout. */
const WRAPPER_ARGUMENT = /^(?:-|\/\w$|\w+=|\d+\w?$)/;

/** What follows one of these runs on another machine. */
const REMOTE_SHELL = /^(?:ssh|kubectl|docker|podman)$/;
const RUNS_COMMAND_LINES = /^(?:cmd|powershell|pwsh|npx|npm)$/i;

/** Whether the word is surely a program: the first one, or the one that a wrapper runs. */
export function isProgramWord(words: string[], at: number): boolean {
  if (WRAPPER_ARGUMENT.test(words[at] ?? "")) return false;

  const before = words.slice(0, at);
  const wrappers = before.slice(before.lastIndexOf("--") + 1);

  return wrappers.every(
    (word) => WRAPPER.test(getProgramName(word)) || WRAPPER_ARGUMENT.test(word),
  );
}

/** Whether the command only prints where a program is, as `which npx` does. */
export function isProgramLookup([program = "", option = ""]: string[]): boolean {
  return /^(?:which|type|hash)$/.test(program) || (program === "command" && /^-p?v$/i.test(option));
}

/** Whether the word is a command line of its own, as after `sh -c`, `cmd /c` or a proxy's `--stdio`. */
export function isCommandLine(words: string[], at: number): boolean {
  const before = words.slice(0, at);

  if (isShellScript(before) && !isShellScript(before.slice(0, -1))) return true;
  if (before.some((word) => REMOTE_SHELL.test(getProgramName(word)))) return false;

  const isShell = before.some((word) => RUNS_COMMAND_LINES.test(getProgramName(word)));
  const scriptOption = isShell
    ? /^(?:[-/]c|-Command|--call|--stdio)$/i
    : /^(?:-S|--command|--stdio|eval)$/;

  return /\s/.test(words[at] ?? "") && scriptOption.test(before.at(-1) ?? "");
}
