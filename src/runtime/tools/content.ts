// Converts the content of a result to text and images.
import { type CallToolResult, type LlmContent, toMcpModelContent } from "@earendil-works/pi-mcp";
import type { ToolResult } from "../../shared/catalog.ts";
import { type SaveOutput, saveOutput } from "../../shared/files/outputs.ts";
import type { JsonObject } from "../../shared/json.ts";
import { toSupportedImage } from "./images.ts";

export const READ_RESOURCE = "read_mcp_resource";

/** Converts a result to text and images. Other binary content is saved to files, and the text names them. */
export async function toModelContent(
  server: string,
  result: ToolResult,
  canReadResources: boolean = false,
  save: SaveOutput = saveOutput,
): Promise<LlmContent[]> {
  const options = {
    saveOutput: save,
    ...(canReadResources ? { readResourceTool: READ_RESOURCE } : {}),
  };
  const content = await toMcpModelContent(server, result as unknown as CallToolResult, options);
  return Promise.all(
    content.map((block) => (block.type === "image" ? toSupportedImage(block, save) : block)),
  );
}

/** Converts a result to text for the user to read. */
export async function formatResultText(server: string, result: ToolResult): Promise<string> {
  const content = await toModelContent(server, result);
  const describe = (block: LlmContent): string =>
    block.type === "text"
      ? block.text
      : `[${block.mimeType}, ${Buffer.byteLength(block.data, "base64")} bytes]`;

  return content.map(describe).join("\n");
}

/** Several contents, such as the files of a folder, are each headed by their URI. */
export function convertContentsToResult(contents: JsonObject[]): ToolResult {
  const createHeading = ({ uri }: JsonObject): JsonObject[] =>
    contents.length > 1 ? [{ type: "text", text: `${uri}:` }] : [];

  return {
    content: contents.flatMap((resource) => [
      ...createHeading(resource),
      { type: "resource", resource },
    ]),
  };
}
