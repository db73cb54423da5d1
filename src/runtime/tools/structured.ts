import type { ToolResult } from "../../shared/catalog.ts";
import { isObject, type JsonObject } from "../../shared/json.ts";
import { LIMITS } from "../../shared/limits.ts";

/** Each search reads the whole text. So only the first values are checked, and the others count as present. */
const MAX_SEARCHES = 200;

function* walkLeafValues(value: unknown, depth: number = 0): Generator<string> {
  if (typeof value !== "object") yield String(value);
  else if (depth < LIMITS.nesting)
    for (const item of Object.values(value ?? {})) yield* walkLeafValues(item, depth + 1);
}

/**
 * Returns the fields of `structuredContent` that have a value which the result's text lacks, or undefined if there
 * are none. Most servers repeat the structured part in the text, and the model shouldn't get it twice.
 */
export function fieldsMissingFromText({
  content,
  structuredContent,
}: ToolResult): JsonObject | undefined {
  // A result with no content is shown as its structured part anyway.
  if (content.length === 0 || !isObject(structuredContent)) return undefined;

  const contentText = [...walkLeafValues(content)].join("\n").toLowerCase();
  const isInText = (leaf: string): boolean =>
    [leaf, JSON.stringify(leaf).slice(1, -1)].some((text) =>
      contentText.includes(text.toLowerCase()),
    );

  let searches = 0;
  const hasMissingValue = (value: unknown): boolean =>
    walkLeafValues(value).some((leaf) => searches++ < MAX_SEARCHES && !isInText(leaf));

  const missing = Object.entries(structuredContent).filter(([, value]) => hasMissingValue(value));
  return missing.length > 0 ? Object.fromEntries(missing) : undefined;
}
