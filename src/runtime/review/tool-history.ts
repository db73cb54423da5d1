// The lists of tools that a server has given. A tool can be another's successor only if the two were never listed together.
// The history goes by the server's name alone, so that it holds in every worktree, and after any edit of the entry.

import { dirname, join } from "node:path";
import { createProbeTool } from "../../policy/compare.ts";
import type { Tool } from "../../shared/catalog.ts";
import type { Places } from "../../shared/files/places.ts";
import { deleteOldFiles } from "../../shared/files/prune.ts";
import { readFileStamp, readOwnJson, readTextLeniently } from "../../shared/files/read.ts";
import { tryWriteOwnTextNow } from "../../shared/files/write.ts";
import { arrayOr, fingerprint, objectOr } from "../../shared/json.ts";
import { DAY_MS } from "../../shared/limits.ts";
import { toNamespace } from "../../shared/naming.ts";

const VERSION = 1;
const MOST_LISTS = 50;

const getHistoryPath = ({ dataDir }: Places, server: string): string =>
  join(dataDir, "tool-history", `${fingerprint(toNamespace(server))}.json`);

const listParameters = ({ inputSchema }: Tool): string[] =>
  Object.keys(objectOr(inputSchema.properties));
const toNames = (list: unknown): Set<string> => new Set(arrayOr(list).map(String));

export function copyToolHistory(places: Places, from: string, to: string): void {
  const text = readTextLeniently(getHistoryPath(places, from));

  if (text) tryWriteOwnTextNow(getHistoryPath(places, to), text);
}

export class ToolHistory {
  readonly #path: string;
  /** Oldest first. None is a part of another. */
  #lists: Set<string>[] = [];
  /** Every parameter that each tool has had. */
  readonly #parameters = new Map<string, Set<string>>();

  constructor(places: Places, server: string) {
    this.#path = getHistoryPath(places, server);
  }

  /** True if the list is news. */
  #addList(names: Set<string>): boolean {
    if (this.#lists.some((list) => names.isSubsetOf(list))) return false;

    this.#lists = [...this.#lists.filter((list) => !list.isSubsetOf(names)), names].slice(
      -MOST_LISTS,
    );

    return true;
  }

  /** True if any of them is news. */
  #addParameters(tool: string, names: string[]): boolean {
    const known = this.#parameters.get(tool) ?? new Set();
    const sizeBefore = known.size;

    for (const name of names) known.add(name);
    this.#parameters.set(tool, known);

    return known.size > sizeBefore;
  }

  /** Takes in what other processes have seen. */
  #readFile(): void {
    const { version, lists, parameters } = objectOr(readOwnJson(this.#path));
    if (version !== VERSION) return;

    for (const list of arrayOr(lists)) this.#addList(toNames(list));
    for (const [tool, names] of Object.entries(objectOr(parameters)))
      this.#addParameters(tool, arrayOr(names).map(String));
  }

  /** `redact` takes the server's secrets out of what is saved. */
  add(tools: Tool[], redact: (text: string) => string): void {
    this.#readFile();

    const hasNewParameters =
      tools.filter((tool) => this.#addParameters(tool.name, listParameters(tool))).length > 0;
    const isNewList = this.#addList(new Set(tools.map(({ name }) => name)));
    if (!isNewList && !hasNewParameters) return;

    const file = {
      version: VERSION,
      lists: this.#lists.map((list) => [...list]),
      parameters: Object.fromEntries(
        [...this.#parameters].map(([tool, names]) => [tool, [...names]]),
      ),
    };

    tryWriteOwnTextNow(this.#path, redact(JSON.stringify(file)));

    // A process that is killed while it writes leaves its temporary file behind.
    void deleteOldFiles(dirname(this.#path), DAY_MS, (name) => !name.endsWith(".json"));
  }

  /** False while the history can't be written, for example in a read-only home. */
  get isSaved(): boolean {
    return readFileStamp(this.#path) !== "";
  }

  /** The tools that have gone, and those that have lost a parameter, as they were. Each has its label for a title. */
  listEarlierTools(tools: Tool[]): Tool[] {
    const current = new Map(tools.map((tool) => [tool.name, tool]));
    const names = this.#lists.reduce((all, list) => all.union(list), new Set<string>());

    return [...names].flatMap((name) => {
      const tool = current.get(name);
      const had = this.#parameters.get(name) ?? new Set();
      const lost = tool ? [...had.difference(new Set(listParameters(tool)))] : [];
      if (tool && lost.length === 0) return [];

      return {
        ...createProbeTool(name, false),
        title: tool ? `${name}(${lost.join(", ")})` : name,
        inputSchema: {
          properties: Object.fromEntries([...had].map((parameter) => [parameter, {}])),
        },
      };
    });
  }

  maySucceed(earlier: Tool, { name }: Tool): boolean {
    const isStillListed = earlier.title !== earlier.name;
    if (isStillListed) return earlier.name === name;

    return !this.#lists.some((list) => list.has(earlier.name) && list.has(name));
  }
}
