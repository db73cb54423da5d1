// Which words of a command line are code.
import { getProgramName } from "./launchers.ts";

const SHELL = /(?:^|[/\\])(?:ba|da|z|k|a|fi)?sh(?:\.exe)?$/;
/** `-c`, also with other flags as in `-lc`. */
const SHELL_SCRIPT_OPTION = /^-\w{0,3}c$/;

const INTERPRETER = /^(?:env|cmd|powershell|pwsh|node|bun|python[\d.]*|ruby|perl)$/i;
const SCRIPT_OPTION = /^(?:-\w{0,3}c|--|\/c|-[eS]|--eval|-Command)$/i;
const OPTION = /^(?:-|\/\w$)/;
const LOOKS_LIKE_CODE = /[\s;|`(]/;

/** Each test reads the words before it, so a very long command line would be slow without a limit. */
const MAX_SCRIPT_INDEX = 64;

/** Whether a command and its arguments run a shell with `-c`. That shell expands the variables, so we must not. */
export function isShellScript(words: unknown[]): boolean {
  const shellAt = words.findIndex((word) => SHELL.test(String(word)));
  if (shellAt < 0) return false;

  return words.slice(shellAt + 1).some((word) => SHELL_SCRIPT_OPTION.test(String(word)));
}

/** Whether this argument is run as a script, as after `sh -c`, `node -e` or `ssh HOST`. */
export function isScriptArgument(command: unknown, args: unknown[], at: number): boolean {
  if (at > MAX_SCRIPT_INDEX || !LOOKS_LIKE_CODE.test(String(args[at]))) return false;
  if (getProgramName(String(command)) === "ssh") return true;
  if (!SCRIPT_OPTION.test(String(args[at - 1]))) return false;

  // Other programs have a `-c` too, so check whose option it is.
  const words = [command, ...args.slice(0, at)].map(String);
  const program = words.findLast((word) => !OPTION.test(word)) ?? "";

  return isShellScript(words) || INTERPRETER.test(getProgramName(program));
}
