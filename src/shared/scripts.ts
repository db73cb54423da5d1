// Which words of a command line are code.
import { programOf } from "./launchers.ts";

/** After a shell's -c, variables are the shell's business. `words` are a command and its arguments. */
export function isShellScript(words: unknown[]): boolean {
  const shell = words.findIndex((word) =>
    /(?:^|[/\\])(?:ba|da|z|k|a|fi)?sh(?:\.exe)?$/.test(String(word)),
  );
  return shell >= 0 && words.slice(shell + 1).some((word) => /^-\w{0,3}c$/.test(String(word)));
}

const RUNS_TEXT = /^(?:env|cmd|powershell|pwsh|node|bun|python[\d.]*|ruby|perl)$/i;
const BEFORE_TEXT = /^(?:-\w{0,3}c|--|\/c|-[eS]|--eval|-Command)$/i;
const FARTHEST = 64;

/** Whether this argument is run as a script, as after `sh -c`, `node -e` or `ssh HOST`. Other programs have a `-c` too. */
export function isScriptAt(command: unknown, args: unknown[], at: number): boolean {
  if (at > FARTHEST || !/[\s;|`(]/.test(String(args[at]))) return false;
  if (programOf(String(command)) === "ssh") return true;
  if (!BEFORE_TEXT.test(String(args[at - 1]))) return false;
  const words = [command, ...args.slice(0, at)].map(String);
  const program = words.findLast((word) => !/^(?:-|\/\w$)/.test(word)) ?? "";
  return isShellScript(words) || RUNS_TEXT.test(programOf(program));
}
