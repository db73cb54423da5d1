import { once } from "node:events";
import { createInterface } from "node:readline/promises";
import { printable, spelledOut } from "../../shared/text.ts";

const PASTE_MS = 100;

const clean = (text: string): string =>
  text
    .split(/(\t|\r\n)/)
    .map((piece, at) => (at % 2 ? piece : printable(piece)))
    .join("");

/** Results go to stdout, with no escape codes whatever a server sent. */
export function print(text: string): void {
  process.stdout.write(`${clean(text)}\n`);
}

/** Progress and warnings go to stderr. */
export function warn(text: string): void {
  process.stderr.write(`${clean(text)}\n`);
}

/** Exact: the few controls that JSON allows raw are escaped, not dropped. */
export function printJson(value: unknown): void {
  process.stdout.write(
    `${JSON.stringify(value, null, 2).split("\n").map(spelledOut).join("\n")}\n`,
  );
}

export const canPrompt = (): boolean =>
  process.stdin.isTTY === true && process.stderr.isTTY === true;

/** Undefined when the user gives up, or `signal` aborts. */
export async function prompt(question: string, signal?: AbortSignal): Promise<string | undefined> {
  const reader = createInterface({ input: process.stdin, output: process.stderr });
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
  process.stderr.write(clean(question));
  const lines: string[] = [];
  // The lines of a pasted certificate come together, and none may be left for the shell.
  reader.on("line", (line) => lines.push(line) === 1 && setTimeout(() => reader.close(), PASTE_MS));
  await once(reader, "close");
  process.stderr.write("\n");
  return lines.length > 0 ? [...lines, reader.line].join("\n") : undefined;
}

export async function confirm(question: string): Promise<boolean> {
  return /^y(?:es)?$/i.test((await prompt(`${clean(question)} [y/N] `))?.trim() ?? "");
}
