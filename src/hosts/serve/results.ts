import { isSpecType } from "@modelcontextprotocol/server";
import { limitOutput } from "../../runtime/tools/results.ts";
import { fieldsMissingFromText } from "../../runtime/tools/structured.ts";
import type { ToolResult } from "../../shared/catalog.ts";
import { isObject, type JsonObject, objectOr, stringOr } from "../../shared/json.ts";

export const toTextBlock = (text: string): { type: "text"; text: string } => ({
  type: "text",
  text,
});

const getBlockText = (block: JsonObject): string | undefined =>
  block.type === "text" ? stringOr(block.text) : stringOr(objectOr(block.resource).text);

/** One invalid block would make a client reject the whole result, so such a block is sent as its JSON text. */
function toValidBlock(block: JsonObject): JsonObject {
  const isPlainText = block.type === "text" && Object.keys(block).length === 2;

  return isPlainText || isSpecType.ContentBlock(block) ? block : toTextBlock(JSON.stringify(block));
}

/**
 * Passes a result on unchanged if it is within `limit` bytes. The limit covers the structured part too, because some
 * clients show the model only that part. Over the limit, the structured part joins the text, and the text is cut.
 */
export async function toClientResult(result: ToolResult, limit: number): Promise<JsonObject> {
  const { structuredContent, _meta } = result;
  const metadata = { _meta, isError: result.isError ? true : undefined };
  const content = result.content.map(toValidBlock);
  const texts = content.flatMap((block) => getBlockText(block) ?? []);
  const structuredJson = structuredContent == null ? "" : JSON.stringify(structuredContent);

  const isStructureValid = isObject(structuredContent) || structuredJson === "";
  const fits = (text: string): boolean => Buffer.byteLength(text) <= limit;
  if (isStructureValid && fits(texts.join("\n")) && fits(structuredJson))
    return { ...metadata, content, structuredContent: structuredContent ?? undefined };

  const extraText =
    isStructureValid && content.length > 0
      ? JSON.stringify(fieldsMissingFromText(result))
      : structuredJson;
  if (extraText) texts.push(extraText);

  const limited = await limitOutput(texts.map(toTextBlock), limit);
  const binaryBlocks = content.filter((block) => getBlockText(block) === undefined);

  return { ...metadata, content: [...limited.content, ...binaryBlocks] };
}
