import { Failure } from "../model/problem.ts";
import type { Source } from "../model/server.ts";
import { splitWords } from "../model/words.ts";

export function wordsFrom(line: string): string[] {
  try {
    return splitWords(line);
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

/** Pi reads `$word` as a variable. Only `${NAME}` and `$CAPITALS` were meant as one; the rest is part of a password. */
export function typedValue(value: string, dialect: Source["dialect"]): string {
  return dialect === "pi" && !value.startsWith("!")
    ? value.replace(/\$(?!\{|[A-Z_][A-Z0-9_]*\b)/g, "$$$$")
    : value;
}

/** Reads `NAME=value` words. */
export function pairsFrom(line: string, dialect: Source["dialect"]): Record<string, string> {
  return Object.fromEntries(
    wordsFrom(line).map((word) => {
      if (!/^[^=]+=/.test(word))
        throw new Failure(
          "Variables and headers are written NAME=value",
          "Quote a value that has spaces.",
        );
      const [name, value = ""] = word.split(/=(.*)/s, 2);
      return [name, typedValue(value, dialect)];
    }),
  );
}
