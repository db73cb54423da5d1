import MiniSearch from "minisearch";
import type { Tool } from "../model/catalog.ts";
import { objectOr } from "../model/json.ts";

const words = (text: string): string[] =>
  text
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .split(/[^\p{L}\p{N}]+/u)
    .filter((word) => word !== "" && word.length <= 40);

/** Indexes tools for ranked search by name, description and parameters. */
export function toolSearch<T extends { server: string; tool: Tool }>(
  items: T[],
): (query: string) => T[] {
  const index = new MiniSearch({
    fields: ["name", "server", "description", "parameters"],
    tokenize: words,
  });
  index.addAll(
    items.map(({ server, tool }, id) => ({
      id,
      server,
      name: `${tool.name} ${tool.title ?? ""}`,
      description: tool.description?.slice(0, 2000),
      parameters: Object.keys(objectOr(tool.inputSchema.properties)).join(" "),
    })),
  );
  const options = { prefix: true, fuzzy: 0.2, boost: { name: 4, server: 2 } };
  return (query) =>
    index.search(words(query).slice(0, 20).join(" "), options).map(({ id }) => items[id] as T);
}
