// Reads the `NAME=value` words that come before a command.
import {
  arrayOr,
  type JsonObject,
  mapValues,
  objectOr,
  omitEmptyValues,
} from "../../../shared/json.ts";
import { Failure } from "../../../shared/problem.ts";
import { isWebAddress, refuseLink } from "../link.ts";

export const isAssignment = (word: unknown): boolean => /^[A-Za-z_]\w*=/.test(String(word));

/**
 * Our config reads any `$word` as a variable. But people mean one only by `${NAME}` or `$CAPITALS`.
 * Any other `$`, as in the password `pa$s`, is escaped.
 */
export const escapeDollars = (value: string): string =>
  value.replace(/\$(?!\{|[A-Z_][A-Z0-9_]*\b)/g, "$$$$");

/** Also escapes a leading `!`. Our config would run that value as a command, and a shell would not. */
export const escapeShellValue = (value: string): string =>
  escapeDollars(value).replace(/^!/, "$$!");

/** The variables that lead a command line, with or without `env`, and the words after them. */
export function splitVariables(line: string[]): { env: Record<string, string>; words: string[] } {
  const words = line[0] === "env" && isAssignment(line[1]) ? line.slice(1) : line;
  const commandIndex = words.findIndex((word) => !isAssignment(word));
  const assignments = commandIndex < 0 ? words : words.slice(0, commandIndex);

  return {
    env: Object.fromEntries(assignments.map((word) => word.split(/=(.*)/s, 2))),
    words: words.slice(assignments.length),
  };
}

/** Moves leading `NAME=value` words from an entry's command line to its `env`. */
export function moveLeadingVariablesToEnv(
  entry: JsonObject,
  escapeValue: (value: string) => string = String,
): JsonObject {
  if (typeof entry.command !== "string") return entry;

  const { env, words } = splitVariables([entry.command, ...arrayOr(entry.args).map(String)]);
  if (Object.keys(env).length === 0) return entry;

  const [command, ...args] = words;
  if (!command || isWebAddress(command))
    throw new Failure(
      "No command follows the variables",
      "Write NAME=value and then the command. A URL takes headers instead.",
    );

  refuseLink(command);

  return omitEmptyValues({
    ...entry,
    command,
    args,
    env: { ...objectOr(entry.env), ...mapValues(env, escapeValue) },
  });
}
