import fuzzysort from "fuzzysort";
import { isPattern, matchesPattern } from "./patterns.ts";

const LONGEST_QUERY = 200;
const MOST_FUZZY_MATCHES = 50;

/** As in a rule, a pattern must match the whole name, with or without the `server/` before it. */
function matchesWholeName(pattern: string, name: string): boolean {
  const removeServerPrefix = name.slice(name.indexOf("/") + 1);

  return matchesPattern(pattern, name) || matchesPattern(pattern, removeServerPrefix);
}

/** Lower is better. */
function rankName(name: string, query: string): number {
  if (name === query || name.endsWith(`/${query}`)) return 0;

  return name.startsWith(query) ? 1 : 2;
}

/**
 * The items that match a query, best first. It tries names, then descriptions, then fuzzy matches of names.
 * It stops at the first step that finds anything, so that "mark all shown" doesn't mark unrelated items.
 */
export function findMatchingItems<T>(
  items: readonly T[],
  query: string,
  getName: (item: T) => string,
  getDescription?: (item: T) => string,
): readonly T[] {
  const wanted = query.trim().toLowerCase().slice(0, LONGEST_QUERY);
  if (wanted === "") return items;

  const lowerName = (item: T): string => getName(item).toLowerCase();
  if (isPattern(wanted)) return items.filter((item) => matchesWholeName(wanted, lowerName(item)));

  const words = wanted.split(/\s+/);
  const hasEveryWord = (text: string): boolean => words.every((word) => text.includes(word));

  const byName = items.filter((item) => hasEveryWord(lowerName(item)));
  if (byName.length > 0) {
    const byRank = Object.groupBy(byName, (item) => rankName(lowerName(item), wanted));
    return Object.values(byRank).flat() as T[];
  }

  if (getDescription) {
    const byDescription = items.filter((item) =>
      hasEveryWord(`${getName(item)} ${getDescription(item)}`.toLowerCase()),
    );
    if (byDescription.length > 0) return byDescription;
  }

  const key = (item: T): string => getName(item).slice(0, LONGEST_QUERY);

  return fuzzysort.go(wanted, items, { key, limit: MOST_FUZZY_MATCHES }).map(({ obj }) => obj);
}
