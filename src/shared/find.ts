import fuzzysort from "fuzzysort";
import { isPattern, matchesPattern } from "./patterns.ts";

const LONGEST_QUERY = 200;

/**
 * The items that match a query, best first. Loose matches are offered only when nothing contains the words, so that
 * "mark all shown" doesn't sweep in strangers.
 */
export function find<T>(
  items: readonly T[],
  query: string,
  nameOf: (item: T) => string,
  textOf?: (item: T) => string,
): readonly T[] {
  const wanted = query.trim().toLowerCase().slice(0, LONGEST_QUERY);
  if (wanted === "") return items;
  if (isPattern(wanted)) {
    // As in a rule, a pattern covers the whole name, with or without its server.
    const fits = (name: string): boolean =>
      [name, name.slice(name.indexOf("/") + 1)].some((each) => matchesPattern(wanted, each));
    return items.filter((item) => fits(nameOf(item).toLowerCase()));
  }
  const words = wanted.split(/\s+/);
  const containing = (read: (item: T) => string): T[] =>
    items.filter((item) => {
      const text = read(item).toLowerCase();
      return words.every((word) => text.includes(word));
    });
  const rank = (item: T): number => {
    const name = nameOf(item).toLowerCase();
    return name === wanted || name.endsWith(`/${wanted}`) ? 0 : name.startsWith(wanted) ? 1 : 2;
  };
  const named = Object.values(Object.groupBy(containing(nameOf), rank)).flat() as T[];
  const described =
    named.length === 0 && textOf ? containing((item) => `${nameOf(item)} ${textOf(item)}`) : named;
  if (described.length > 0) return described;
  return fuzzysort
    .go(wanted, items, { key: (item: T) => nameOf(item).slice(0, LONGEST_QUERY), limit: 50 })
    .map(({ obj }) => obj);
}
