import type { Source } from "../../config/server.ts";
import { refuseLink } from "../../features/add/link.ts";
import {
  escapeDollars,
  escapeShellValue,
  moveLeadingVariablesToEnv,
} from "../../features/add/paste/variables.ts";
import type { JsonObject } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";
import { splitWords } from "../../shared/words.ts";

export function parseTypedWords(line: string): string[] {
  try {
    return splitWords(line);
  } catch {
    throw new Failure("A quote is never closed", "Close it, or put a backslash before it.");
  }
}

/** Reads a form's "command or URL" field. */
export function parseTypedAddress(line: string): JsonObject {
  const isAddress = /^\s*[a-z]+:\/\//i.test(line);
  const [first = "", ...args] = isAddress ? [line.trim()] : parseTypedWords(line);

  refuseLink(first);

  return isAddress
    ? { url: first }
    : moveLeadingVariablesToEnv({ command: first, args }, escapeShellValue);
}

/** Escapes a typed value for the file. A `!command` is left alone, as the shell expands its `$`. */
export function escapeTypedValue(value: string, dialect: Source["dialect"]): string {
  return dialect === "pi" && !value.startsWith("!") ? escapeDollars(value) : value;
}

/** Reads `NAME=value` words. */
export function parseTypedPairs(line: string, dialect: Source["dialect"]): Record<string, string> {
  return Object.fromEntries(
    parseTypedWords(line).map((word) => {
      if (!/^[^=]+=/.test(word))
        throw new Failure(
          "Variables and headers are written NAME=value",
          "Quote a value that has spaces.",
        );

      const [name, value = ""] = word.split(/=(.*)/s, 2);

      return [name, escapeTypedValue(value, dialect)];
    }),
  );
}
