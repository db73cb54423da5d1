import { statSync } from "node:fs";
import type { StdioTarget } from "../../config/server.ts";
import { errorCode, type Problem } from "../../shared/problem.ts";
import { printable } from "../../shared/text.ts";
import { splitWords } from "../../shared/words.ts";
import type { StdioTransport } from "./stdio.ts";

const NOISE =
  /^(?:at |File "|Traceback |Node\.js v|throw |[\^~{}[\]]+[,;]?$|node:internal|\w+: .*,$|npm (?:warn|notice)|npm (?:error|ERR!) (?:A complete log|code |\d*\s*$))/;
const ERROR_LINE =
  /^(?:Uncaught )?[\w.]*(?:Error|Exception)\b[^:(]{0,40}:|^(?:error|fatal|panic)\b/i;
const COMPLAINT =
  /error|not found|not set|missing|required|invalid|denied|cannot|can't|failed|usage/i;
/** cmd exits with 1 as any program may, so only its words tell. In another language, they are shown as the cause. */
const UNKNOWN_TO_CMD = /(?:^|\s)'"?([^'"]+)["'].* as an internal or external command/;

/** The line of a server's stderr that says what went wrong, rather than where. */
function causeLine(stderr: string[]): string | undefined {
  const lines = stderr
    .map((line) => printable(line).trim())
    .filter((line) => line !== "" && !NOISE.test(line));
  return (
    lines.findLast((line) => ERROR_LINE.test(line)) ??
    lines.find((line) => COMPLAINT.test(line)) ??
    lines.at(-1)
  );
}

function missing(program: string): Problem {
  if (/[/\\]/.test(program))
    return { summary: `${program} doesn't exist`, next: 'Build it, or change "command".' };
  return {
    summary: `${program} isn't on PATH`,
    next: 'Install it, or put its full path in "command".',
  };
}

export function explainExit(
  { exit, tail }: StdioTransport,
  starting: boolean,
  isKeptAlive: boolean,
): Problem | undefined {
  if (!exit) return undefined;
  const how = exit.signal ? `Was killed by ${exit.signal}` : `Exited with code ${exit.code}`;
  const cause = causeLine(tail);
  if (starting && tail.some((line) => /^npm (?:error|ERR!) code E404/.test(line)))
    return {
      summary: "npm has no such package",
      cause,
      next: 'Check its name in "args". A private one needs `npm login`.',
    };
  // Behind `cmd /c` or in a `.cmd` shim, it is cmd that looks for the program.
  const unknown = UNKNOWN_TO_CMD.exec(tail.slice(-2).join("\n"))?.[1];
  if (starting && unknown)
    return { ...missing(unknown), next: "Install it, or start it by its full path." };
  const wantsVariable = /not set|required|missing|must be|not defined|please set/i.test(
    cause ?? "",
  );
  const variable = wantsVariable
    ? /\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b/.exec(cause ?? "")?.[0]
    : undefined;
  const general = starting
    ? "Check its arguments and its stderr."
    : `It starts again ${isKeptAlive ? "by itself" : "when it is next used"}.`;
  return {
    summary: starting ? `${how} while starting` : how,
    cause,
    next: variable ? `Add ${variable} to "env".` : general,
    missingVariable: variable,
  };
}

function wordsIn(line: string): string[] {
  try {
    return splitWords(line);
  } catch {
    return [];
  }
}

const isFolder = (path: string): boolean => {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
};

/** Why the program could not be started. `written` is the entry's own text; `cwd` is resolved. */
export function explainSpawn(
  error: unknown,
  written: StdioTarget,
  cwd: string,
): Problem | undefined {
  if (!String((error as NodeJS.ErrnoException).syscall).startsWith("spawn")) return undefined;
  const { command, args } = written;
  const runInstead = (label: string, [program, ...rest]: string[]): Problem["fix"] => ({
    label,
    patches: [
      { path: ["command"], value: program },
      { path: ["args"], value: rest },
    ],
  });
  if (!isFolder(cwd))
    return {
      summary: `The folder ${written.cwd ?? cwd} doesn't exist`,
      next: 'Create it, or change "cwd".',
    };
  if (errorCode(error) === "EACCES") {
    return {
      summary: `${command} is not executable`,
      next: 'Make it so, or put its interpreter in "command".',
    };
  }
  if (errorCode(error) !== "ENOENT") return undefined;
  if (
    process.platform !== "win32" &&
    /^cmd(?:\.exe)?$/i.test(command) &&
    /^\/c$/i.test(args[0] ?? "")
  ) {
    const fix = runInstead("drop cmd /c", args.slice(1));
    return { summary: "cmd /c exists only on Windows", next: "Run the program directly.", fix };
  }
  if (/^[A-Za-z]:\\/.test(command)) {
    const where = process.platform === "win32" ? "doesn't exist" : "is a Windows path";
    return { summary: `${command} ${where}`, next: `Put this machine's path in "command".` };
  }
  const words = wordsIn(command);
  if (words.length > 1) {
    const fix = runInstead("split it", [...words, ...args]);
    return {
      summary: '"command" holds a whole command line',
      next: 'Keep the program there, and move the rest to "args".',
      fix,
    };
  }
  return missing(command);
}
