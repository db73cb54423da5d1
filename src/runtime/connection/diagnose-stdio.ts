import { statSync } from "node:fs";
import type { StdioTarget } from "../../config/server.ts";
import { errorCode, type Problem } from "../../shared/problem.ts";
import { toPrintable } from "../../shared/text.ts";
import { splitWords } from "../../shared/words.ts";
import { isSpawnError } from "./errors.ts";
import type { EndedProcess } from "./stdio.ts";

/** Stack frames, npm's notices and other lines that never give the cause. */
const NOISE_LINE =
  /^(?:at |File "|Traceback |Node\.js v|throw |[\^~{}[\]]+[,;]?$|node:internal|\w+: .*,$|npm (?:warn|notice)|npm (?:error|ERR!) (?:A complete log|code |\d*\s*$))/;
const ERROR_LINE =
  /^(?:Uncaught )?[\w.]*(?:Error|Exception)\b[^:(]{0,40}:|^(?:error|fatal|panic)\b/i;
const PROBLEM_WORDS =
  /error|not found|not set|missing|required|invalid|denied|cannot|can't|failed|usage/i;
/**
 * Windows's cmd exits with 1 when it can't find a program, so only its message shows that. In
 * another language this doesn't match, and the message is shown as the cause.
 */
const UNKNOWN_TO_CMD = /(?:^|\s)'"?([^'"]+)["'].* as an internal or external command/;

/** Finds the line of stderr that says what went wrong, and not where. */
function findCauseLine(stderr: string[]): string | undefined {
  const lines = stderr
    .map((line) => toPrintable(line).trim())
    .filter((line) => line !== "" && !NOISE_LINE.test(line));

  return (
    lines.findLast((line) => ERROR_LINE.test(line)) ??
    lines.find((line) => PROBLEM_WORDS.test(line)) ??
    lines.at(-1)
  );
}

function explainMissingProgram(program: string): Problem {
  if (/[/\\]/.test(program))
    return { summary: `${program} doesn't exist`, next: 'Build it, or change "command".' };

  return {
    summary: `${program} isn't on PATH`,
    next: 'Install it, or put its full path in "command".',
  };
}

/** Finds DATABASE_URL in a line such as "Error: DATABASE_URL is not set". */
function findMissingVariable(line: string): string | undefined {
  if (!/not set|required|missing|must be|not defined|please set/i.test(line)) return undefined;
  return /\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b/.exec(line)?.[0];
}

export function explainExit(
  { exit, tail }: EndedProcess,
  isStarting: boolean,
  isKeptAlive: boolean,
): Problem | undefined {
  if (!exit) return undefined;

  const ending = exit.signal ? `Was killed by ${exit.signal}` : `Exited with code ${exit.code}`;
  const cause = findCauseLine(tail);
  if (isStarting && tail.some((line) => /^npm (?:error|ERR!) code E404/.test(line)))
    return {
      summary: "npm has no such package",
      cause,
      next: 'Check its name in "args". A private one needs `npm login`.',
    };

  // Behind `cmd /c` or in a `.cmd` shim, it is cmd that looks for the program.
  const unknownProgram = UNKNOWN_TO_CMD.exec(tail.slice(-2).join("\n"))?.[1];
  if (isStarting && unknownProgram)
    return {
      ...explainMissingProgram(unknownProgram),
      next: "Install it, or start it by its full path.",
    };

  const variable = findMissingVariable(cause ?? "");

  const restart = isKeptAlive
    ? "It starts again by itself."
    : "It starts again when it is next used.";

  const advice = isStarting ? "Check its arguments and its stderr." : restart;

  return {
    summary: isStarting ? `${ending} while starting` : ending,
    cause,
    next: variable ? `Add ${variable} to "env".` : advice,
    missingVariable: variable,
  };
}

function trySplitWords(line: string): string[] {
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

function createCommandFix(label: string, [program, ...args]: string[]): Problem["fix"] {
  return {
    label,
    patches: [
      { path: ["command"], value: program },
      { path: ["args"], value: args },
    ],
  };
}

/**
 * Explains why the program could not start. `written` is the entry as written, and `cwd` is
 * resolved.
 */
export function explainSpawn(
  error: unknown,
  written: StdioTarget,
  cwd: string,
): Problem | undefined {
  if (!isSpawnError(error)) return undefined;

  const { command } = written;
  if (!isFolder(cwd))
    return {
      summary: `The folder ${written.cwd ?? cwd} doesn't exist`,
      next: 'Create it, or change "cwd".',
    };

  if (errorCode(error) === "EACCES") {
    return {
      summary: `${command} is not executable`,
      next: 'Make the file executable, or put its interpreter in "command".',
    };
  }

  return errorCode(error) === "ENOENT" ? explainCommandNotFound(written) : undefined;
}

function explainCommandNotFound({ command, args }: StdioTarget): Problem {
  const usesCmd = /^cmd(?:\.exe)?$/i.test(command) && /^\/c$/i.test(args[0] ?? "");
  if (usesCmd && process.platform !== "win32") {
    const fix = createCommandFix("drop cmd /c", args.slice(1));
    return { summary: "cmd /c exists only on Windows", next: "Run the program directly.", fix };
  }

  if (/^[A-Za-z]:\\/.test(command)) {
    const where = process.platform === "win32" ? "doesn't exist" : "is a Windows path";
    return { summary: `${command} ${where}`, next: `Put this machine's path in "command".` };
  }

  const words = trySplitWords(command);
  if (words.length > 1) {
    const fix = createCommandFix("split it", [...words, ...args]);

    return {
      summary: '"command" holds a whole command line',
      next: 'Keep only the program in "command", and move the rest to "args".',
      fix,
    };
  }

  return explainMissingProgram(command);
}
