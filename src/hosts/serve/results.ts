import { isSpecType } from "@modelcontextprotocol/server";
import { withinLimit } from "../../runtime/tools/results.ts";
import { unsaidIn } from "../../runtime/tools/structured.ts";
import type { ToolResult } from "../../shared/catalog.ts";
import { isObject, type JsonObject, objectOr, stringOr } from "../../shared/json.ts";

export const textBlock = (text: string): { type: "text"; text: string } => ({ type: "text", text });

const textOf = (block: JsonObject): string | undefined =>
  block.type === "text" ? stringOr(block.text) : stringOr(objectOr(block.resource).text);

/** One odd block would make a client refuse the whole result. */
const sound = (block: JsonObject): JsonObject =>
  (block.type === "text" && Object.keys(block).length === 2) || isSpecType.ContentBlock(block)
    ? block
    : textBlock(JSON.stringify(block));

/** A result as it came, unless it is over the limit. Some clients show the model only its structured part. */
export async function servedResult(result: ToolResult, limit: number): Promise<JsonObject> {
  const content = result.content.map(sound);
  const texts = content.flatMap((block) => textOf(block) ?? []);
  const { structuredContent, _meta } = result;
  const structured = structuredContent == null ? "" : JSON.stringify(structuredContent);
  const rest = { _meta, isError: result.isError ? true : undefined };
  const isPlain = isObject(structuredContent) || structured === "";
  if (isPlain && [texts.join("\n"), structured].every((text) => Buffer.byteLength(text) <= limit))
    return { ...rest, content, structuredContent: structuredContent ?? undefined };

  const unsaid = isPlain && content.length > 0 ? JSON.stringify(unsaidIn(result)) : structured;
  const cut = await withinLimit([...texts, ...(unsaid ? [unsaid] : [])].map(textBlock), limit);
  return {
    ...rest,
    content: [...cut.content, ...content.filter((block) => textOf(block) === undefined)],
  };
}
