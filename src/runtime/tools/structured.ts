import type { ToolResult } from "../../shared/catalog.ts";
import { isObject, type JsonObject } from "../../shared/json.ts";
import { LIMITS } from "../../shared/limits.ts";

/** Each look is a search of the whole text, so a long list is judged by its start. */
const MOST_LOOKS = 200;

function* leavesOf(value: unknown, depth: number = 0): Generator<string> {
  if (typeof value !== "object") yield String(value);
  else if (depth < LIMITS.nesting)
    for (const item of Object.values(value ?? {})) yield* leavesOf(item, depth + 1);
}

/** The fields of `structuredContent` that hold something which the content doesn't say. Undefined when there are none. */
export function unsaidIn({ content, structuredContent }: ToolResult): JsonObject | undefined {
  // A result with no content is shown as its structured part anyway.
  if (content.length === 0 || !isObject(structuredContent)) return undefined;
  const said = [...leavesOf(content)].join("\n").toLowerCase();
  const isSaid = (leaf: string): boolean =>
    [leaf, JSON.stringify(leaf).slice(1, -1)].some((text) => said.includes(text.toLowerCase()));
  let looks = 0;
  const lacks = (value: unknown): boolean =>
    leavesOf(value).some((leaf) => looks++ < MOST_LOOKS && !isSaid(leaf));
  const unsaid = Object.entries(structuredContent).filter(([, value]) => lacks(value));
  return unsaid.length > 0 ? Object.fromEntries(unsaid) : undefined;
}
