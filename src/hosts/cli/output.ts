import { once } from "node:events";
import { fstatSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline/promises";
import { errorCode, Failure } from "../../shared/problem.ts";
import { escapeControls, toPrintable } from "../../shared/text.ts";

/** How long to wait for the remaining lines of a paste. */
const PASTE_MS = 100;

/** Removes control characters, but keeps tabs and Windows line endings. */
const stripControls = (text: string): string =>
  text
    .split(/(\t|\r\n)/)
    .map((piece, at) => (at % 2 ? piece : toPrintable(piece)))
    .join("");

/** For a file, Node's own stream drops whatever doesn't fit on the disk, and reports nothing. */
export function writeOutput(data: string | Buffer): void {
  if (!fstatSync(process.stdout.fd).isFile()) return void process.stdout.write(data);

  try {
    writeFileSync(process.stdout.fd, data);
  } catch (error) {
    throw new Failure(
      `The command has run, but its output could not be written whole (${errorCode(error)})`,
      "Free some space. Check before you repeat a call that changes something.",
    );
  }
}

/** Results go to stdout, with no escape codes whatever a server sent. */
export function print(text: string): void {
  writeOutput(`${stripControls(text)}\n`);
}

/** Progress and warnings go to stderr. */
export function warn(text: string): void {
  process.stderr.write(`${stripControls(text)}\n`);
}

/** JSON allows a few control characters unescaped. They are escaped here and not dropped, so the data stays exact. */
export function printJson(value: unknown): void {
  const lines = JSON.stringify(value, null, 2).split("\n").map(escapeControls);

  writeOutput(`${lines.join("\n")}\n`);
}

export const canPrompt = (): boolean =>
  process.stdin.isTTY === true && process.stderr.isTTY === true;

/** Undefined when the user gives up, or `signal` aborts. */
export async function prompt(question: string, signal?: AbortSignal): Promise<string | undefined> {
  const reader = createInterface({ input: process.stdin, output: process.stderr });

  // Readline takes Ctrl+C for itself. It must end the whole command, and not count as a "no" to one question.
  reader.once("SIGINT", () => {
    process.stderr.write("\n");
    process.kill(process.pid, "SIGINT");
  });

  const closed = new Promise<undefined>((resolve) =>
    reader.once("close", () => resolve(undefined)),
  );

  try {
    return await Promise.race([
      reader.question(question, { signal }).catch(() => undefined),
      closed,
    ]);
  } finally {
    reader.close();
  }
}

/** Asks without showing what is typed. */
export async function promptHidden(question: string): Promise<string | undefined> {
  const reader = createInterface({ input: process.stdin, terminal: true, historySize: 0 });
  process.stderr.write(stripControls(question));
  const lines: string[] = [];

  // A pasted certificate has many lines. Any that we didn't read would be run by the shell.
  reader.on("line", (line) => {
    lines.push(line);
    if (lines.length === 1) setTimeout(() => reader.close(), PASTE_MS);
  });
  await once(reader, "close");
  process.stderr.write("\n");

  return lines.length > 0 ? [...lines, reader.line].join("\n") : undefined;
}

export async function confirm(question: string): Promise<boolean> {
  const answer = await prompt(`${stripControls(question)} [y/N] `);

  return /^y(?:es)?$/i.test(answer?.trim() ?? "");
}
