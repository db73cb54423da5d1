// Globs with `*`, `**`, `?`, `[a-z]` and `{a,b}`. Wildcards match dot files and line breaks too.
//
// Glob libraries compile a regular expression, which backtracks: `*a*a*a*b` takes seconds on a few hundred characters.
// The text here comes from a model, so this matcher takes at most the text's length times the pattern's.
import { expand } from "brace-expansion";
import { matchesPattern } from "./patterns.ts";

/** Stands for any number of items: `*` among characters, and `**` among the names of a path. */
const ANY_ITEMS = Symbol("any items");

type Step = typeof ANY_ITEMS | ((item: string) => boolean);

/** Tests the names of a path, from the first to the last. */
export type GlobMatcher = (names: readonly string[]) => boolean;

export const MAX_GLOB_ALTERNATIVES = 100;

const SPECIAL_CHARACTER = /[*?[\]{},\\]/g;
const TOKEN = /\\.|\[[!^]?\]?[^\]]*\]|./gsu;

export const escapeGlob = (text: string): string => text.replace(SPECIAL_CHARACTER, "\\$&");

/** The text that a part of a glob stands for. Undefined if it has a wildcard. */
export function readLiteral(part: string): string | undefined {
  const hasWildcard = /[*?[]/.test(part.replace(/\\./gs, ""));

  return hasWildcard ? undefined : part.replace(/\\(.)/gs, "$1");
}

/** `a.{md,txt}` becomes `a.md` and `a.txt`. The list is cut off just past the limit. */
export function expandBraces(glob: string): string[] {
  if (!glob.includes("{")) return [glob];

  // `expand` takes one level of escaping off a backslash, which the matcher still needs.
  return expand(glob.replaceAll("\\\\", "\\\\\\\\"), { max: MAX_GLOB_ALTERNATIVES + 1 });
}

/** On a mismatch, only the last wildcard takes one more item. The earlier ones never need to. */
function matchesSteps(steps: Step[], items: ArrayLike<string>): boolean {
  let stepAt = 0;
  let itemAt = 0;
  let retry: { stepAt: number; itemAt: number } | undefined;

  while (itemAt < items.length) {
    const step = steps[stepAt];

    if (step === ANY_ITEMS) {
      retry = { stepAt: ++stepAt, itemAt };
    } else if (step?.(items[itemAt] as string)) {
      stepAt++;
      itemAt++;
    } else if (retry) {
      stepAt = retry.stepAt;
      itemAt = ++retry.itemAt;
    } else {
      return false;
    }
  }

  while (steps[stepAt] === ANY_ITEMS) stepAt++;

  return stepAt === steps.length;
}

function compileCharacterClass(token: string): Step {
  const [, negation, members = ""] = /^\[([!^]?)(.*)\]$/s.exec(token) ?? [];
  const ranges = [...members.matchAll(/(.)(?:-(.))?/gsu)].map(
    ([, first = "", last = first]): [string, string] => [first, last],
  );

  return (character) =>
    ranges.some(([first, last]) => first <= character && character <= last) !== Boolean(negation);
}

function compileToken(token: string): Step {
  if (token === "*") return ANY_ITEMS;
  if (token === "?") return () => true;
  if (token.startsWith("[") && token.length > 2) return compileCharacterClass(token);

  const literal = readLiteral(token) ?? token;

  return (character) => character === literal;
}

function compileName(part: string): Step {
  if (part === "**") return ANY_ITEMS;

  const literal = readLiteral(part);
  if (literal !== undefined) return (name) => name === literal;
  if (!/[?[\\]/.test(part)) return (name) => matchesPattern(part, name);

  const steps = (part.match(TOKEN) ?? []).map(compileToken);

  return (name) => matchesSteps(steps, [...name]);
}

/** `parts` are those between the slashes of a glob whose braces are expanded. */
export function compileGlob(parts: readonly string[]): GlobMatcher {
  const steps = parts.map(compileName);

  // A path that lacks one of the glob's plain names is ruled out by one search.
  const lastLiteral = parts.map(readLiteral).findLast((name) => name !== undefined);

  return (names) =>
    (lastLiteral === undefined || names.includes(lastLiteral)) && matchesSteps(steps, names);
}
