import type { Tool } from "../../shared/catalog.ts";
import { objectOr } from "../../shared/json.ts";
import { exactNames } from "./search-names.ts";
import { type Entry, ranking } from "./search-ranking.ts";

interface Searchable {
  server: string;
  tool: Tool;
  /** Its server's description. */
  about?: string | undefined;
}

interface Index {
  items: Searchable[];
  find: (query: string) => number[];
}

/** Under their first tool, so that they go when it does. */
const indexes = new WeakMap<Tool, Index[]>();
/** One tool can head several lists, such as its server's and that of all servers. */
const KEPT_FOR_A_TOOL = 3;
const LONGEST_DESCRIPTION = 2000;

function entryOf({ server, tool, about }: Searchable): Entry {
  const parameters = Object.keys(objectOr(tool.inputSchema.properties));
  const description = tool.description?.slice(0, LONGEST_DESCRIPTION);
  return {
    // The name is there twice to count double. As a field, it would have its own idea of what is rare.
    text: [tool.name, tool.name, tool.title, server, description, ...parameters].join(" "),
    context: about?.slice(0, LONGEST_DESCRIPTION) ?? "",
  };
}

function buildIndex(items: Searchable[]): Index {
  const named = exactNames(items);
  const ranked = ranking(items.map(entryOf));
  return {
    items: items.map(({ server, tool, about }) => ({ server, tool, about })),
    find: (query) => [...new Set([...named(query), ...ranked(query)])],
  };
}

const isIndexOf = (index: Index, items: Searchable[]): boolean =>
  index.items.length === items.length &&
  index.items.every(({ server, tool, about }, at) => {
    const item = items[at];
    return item?.tool === tool && item.server === server && item.about === about;
  });

/** Searches tools, best first. The index is reused while the items hold the same `tool` objects. */
export function toolSearch<T extends Searchable>(items: T[]): (query: string) => T[] {
  const first = items[0]?.tool;
  if (!first) return () => [];
  const known = indexes.get(first) ?? [];
  const index = known.find((each) => isIndexOf(each, items)) ?? buildIndex(items);
  indexes.set(first, [...new Set([index, ...known])].slice(0, KEPT_FOR_A_TOOL));
  return (query) => index.find(query).map((at) => items[at] as T);
}
