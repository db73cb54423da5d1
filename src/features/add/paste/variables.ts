// `NAME=value` words before a command.
import { arrayOr, compact, type JsonObject, mapValues, objectOr } from "../../../shared/json.ts";
import { Failure } from "../../../shared/problem.ts";
import { isWebAddress, refuseLink } from "../link.ts";

export const isAssignment = (word: unknown): boolean => /^[A-Za-z_]\w*=/.test(String(word));

/** Pi reads `$word` as a variable. Only `${NAME}` and `$CAPITALS` were meant as one; the rest is part of a password. */
export const escapeDollars = (value: string): string =>
  value.replace(/\$(?!\{|[A-Z_][A-Z0-9_]*\b)/g, "$$$$");

/** A shell would not have run a value that begins with `!`. */
export const escapeAssigned = (value: string): string => escapeDollars(value).replace(/^!/, "$$!");

/** The variables that lead a command line, with or without `env`, and the words after them. */
export function splitVariables(given: string[]): { env: Record<string, string>; words: string[] } {
  const all = given[0] === "env" && isAssignment(given[1]) ? given.slice(1) : given;
  const first = all.findIndex((word) => !isAssignment(word));
  const start = first < 0 ? all.length : first;
  const pairs = all.slice(0, start).map((word) => word.split(/=(.*)/s, 2));
  return { env: Object.fromEntries(pairs), words: all.slice(start) };
}

/** Moves those variables from an entry's command line to its `env`. `write` spells a value for there. */
export function withLeadingVariables(
  entry: JsonObject,
  write: (value: string) => string = String,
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
  return compact({
    ...entry,
    command,
    args,
    env: { ...objectOr(entry.env), ...mapValues(env, write) },
  });
}
