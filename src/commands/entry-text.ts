import { split } from "shlex";
import { Failure } from "../model/problem.ts";

export function wordsFrom(line: string): string[] {
  try {
    return split(line);
  } catch {
    throw new Failure("A quote is never closed", "Close it, or put a backslash before it.");
  }
}

/** Reads a form's "command or URL" field. */
export function addressFrom(line: string): { url?: string; command?: string; args?: string[] } {
  if (/^\s*[a-z]+:\/\//i.test(line)) return { url: line.trim() };
  const [command, ...args] = wordsFrom(line);
  return { command, args };
}

/** Reads `NAME=value` words. */
export function pairsFrom(line: string): Record<string, string> {
  return Object.fromEntries(
    wordsFrom(line).map((word) => {
      if (!/^[^=]+=/.test(word))
        throw new Failure("Variables and headers are written NAME=value", "Quote a value that has spaces.");
      return word.split(/=(.*)/s, 2);
    }),
  );
}
