import type { Tool } from "../../shared/catalog.ts";
import { objectOr } from "../../shared/json.ts";
import { indexToolNames } from "./search-names.ts";
import { indexDocuments, type SearchDocument } from "./search-ranking.ts";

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

/** Each index is kept under its first tool, so that it is freed with that tool. */
const indexes = new WeakMap<Tool, Index[]>();
/** One tool can be the first of several lists, such as its server's and that of all servers. */
const MAX_INDEXES_PER_TOOL = 3;
const MAX_DESCRIPTION_LENGTH = 2000;

function toSearchDocument({ server, tool, about }: Searchable): SearchDocument {
  const parameters = Object.keys(objectOr(tool.inputSchema.properties));
  const description = tool.description?.slice(0, MAX_DESCRIPTION_LENGTH);

  return {
    // The name is there twice, to count double. In a field of its own, a word's rarity would be measured among names only.
    text: [tool.name, tool.name, tool.title, server, description, ...parameters].join(" "),
    context: about?.slice(0, MAX_DESCRIPTION_LENGTH) ?? "",
  };
}

function buildIndex(items: Searchable[]): Index {
  const findByName = indexToolNames(items);
  const findByWords = indexDocuments(items.map(toSearchDocument));

  return {
    items: items.map(({ server, tool, about }) => ({ server, tool, about })),
    find: (query) => [...new Set([...findByName(query), ...findByWords(query)])],
  };
}

const hasSameItems = (index: Index, items: Searchable[]): boolean =>
  index.items.length === items.length &&
  index.items.every(({ server, tool, about }, at) => {
    const item = items[at];

    return item?.tool === tool && item.server === server && item.about === about;
  });

/** Searches tools, best first. The index is reused while the items hold the same `tool` objects. */
export function createToolSearch<T extends Searchable>(items: T[]): (query: string) => T[] {
  const first = items[0]?.tool;
  if (!first) return () => [];

  const known = indexes.get(first) ?? [];
  const index = known.find((cached) => hasSameItems(cached, items)) ?? buildIndex(items);
  indexes.set(first, [...new Set([index, ...known])].slice(0, MAX_INDEXES_PER_TOOL));

  return (query) => index.find(query).map((at) => items[at] as T);
}
