import { arrayOr, type JsonObject, stringOr } from "../../shared/json.ts";
import { LIMITS } from "../../shared/limits.ts";

export interface PagedList {
  items: unknown[];
  /** Why the list is incomplete. */
  warning?: string;
}

/** Follows `nextCursor` to the end of a list such as `tools`. At a limit, it keeps what it has read. */
export async function readPages(
  listName: string,
  requestPage: (params: JsonObject) => Promise<JsonObject>,
): Promise<PagedList> {
  const items: unknown[] = [];
  const seenCursors = new Set<string>();
  let cursor: string | undefined;

  while (true) {
    const page = await requestPage(cursor === undefined ? {} : { cursor });
    for (const item of arrayOr(page[listName])) items.push(item);

    if (items.length > LIMITS.tools) {
      return {
        items: items.slice(0, LIMITS.tools),
        warning: `Only the first ${LIMITS.tools} ${listName} are kept`,
      };
    }

    cursor = stringOr(page.nextCursor);
    if (!cursor) return { items };

    if (seenCursors.has(cursor))
      return { items, warning: `The list of ${listName} repeats a page, so reading stopped there` };

    seenCursors.add(cursor);
    if (seenCursors.size >= LIMITS.pages)
      return { items, warning: `Only the first ${LIMITS.pages} pages of ${listName} are kept` };
  }
}
