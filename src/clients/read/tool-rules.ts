import { addRestrictions } from "../../policy/entries.ts";
import { type OrderedRule, readOrderedRules } from "../../policy/ordered-rules.ts";
import type { JsonObject } from "../../shared/json.ts";
import { matchesPattern } from "../../shared/patterns.ts";

/** Normalizes a keyword in another client's file, so that ` Deny` reads as `deny`. */
export const normalizeKeyword = (value: unknown): string => String(value).trim().toLowerCase();

/**
 * Turns a pattern over full tool names into patterns over the bare names of one server, whose tools start with `prefix`.
 * With the prefix `db_`, `db_get*` gives `get*`. `*_drop` gives `*_drop` and `drop`, since the `*` may end anywhere.
 * `normalize` gives the form in which names are compared, and must keep their length.
 */
export function stripPrefixFromPattern(
  prefix: string,
  pattern: string,
  normalize: (text: string) => string = String,
): string[] {
  const patterns: string[] = [];

  for (let end = 1; end <= pattern.length; end++) {
    if (!matchesPattern(normalize(pattern.slice(0, end)), normalize(prefix))) continue;

    // A `*` that matches the end of the prefix can also match the start of the tool's name.
    const remainder = pattern.slice(pattern[end - 1] === "*" ? end - 1 : end);
    if (remainder) patterns.push(remainder);
  }

  return patterns;
}

/** An entry with these rules too. The first of them that matches a tool wins. */
export function addOrderedRules(
  server: string,
  entry: JsonObject,
  rules: OrderedRule[],
): JsonObject {
  if (rules.length === 0) return entry;

  return addRestrictions(
    server,
    entry,
    readOrderedRules(server, rules, { file: "", scope: "entry" }),
  );
}
