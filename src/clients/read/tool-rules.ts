import { addRestrictions } from "../../policy/entries.ts";
import { type OrderedRule, readOrderedRules } from "../../policy/ordered-rules.ts";
import type { JsonObject } from "../../shared/json.ts";
import { matchesPattern } from "../../shared/patterns.ts";

/** A word of another client's, such as `deny`, in whatever case and spacing it was typed. */
export const wordOf = (value: unknown): string => String(value).trim().toLowerCase();

/**
 * The patterns over bare tool names that a pattern over full ones amounts to, where those start with `prefix`. `spell`
 * gives the form in which they are compared, and keeps the length.
 */
export function toolsBehind(
  prefix: string,
  pattern: string,
  spell: (text: string) => string = String,
): string[] {
  const cuts = Array.from({ length: pattern.length }, (_, at) => at + 1);
  return cuts
    .filter((cut) => matchesPattern(spell(pattern.slice(0, cut)), spell(prefix)))
    .map((cut) => pattern.slice(pattern[cut - 1] === "*" ? cut - 1 : cut))
    .filter(Boolean);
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
