import { arrayOr, type JsonObject, stringOr } from "../../shared/json.ts";
import { LIMITS } from "../../shared/limits.ts";

export interface Paged {
  items: unknown[];
  /** Why the list stops short. */
  warning?: string;
}

/** Follows `nextCursor` to the end, or to a limit: what was read by then is kept. */
export async function readPages(
  key: string,
  page: (params: JsonObject) => Promise<JsonObject>,
): Promise<Paged> {
  const items: unknown[] = [];
  const cursors = new Set<string>();
  for (let cursor: string | undefined; ; ) {
    const result = await page(cursor === undefined ? {} : { cursor });
    for (const item of arrayOr(result[key])) items.push(item);
    cursor = stringOr(result.nextCursor) || undefined;
    if (items.length > LIMITS.tools) {
      return {
        items: items.slice(0, LIMITS.tools),
        warning: `Only the first ${LIMITS.tools} ${key} are kept`,
      };
    }
    if (cursor === undefined) return { items };
    if (cursors.has(cursor))
      return { items, warning: `The list of ${key} repeats a page, so reading stopped there` };
    if (cursors.add(cursor).size >= LIMITS.pages) {
      return { items, warning: `Only the first ${LIMITS.pages} pages of ${key} are kept` };
    }
  }
}
