import { type CallToolResult, type LlmContent, toMcpModelContent } from "@earendil-works/pi-mcp";
import { outputLimit } from "../../config/output-limit.ts";
import { appUriOf, type Tool, type ToolResult } from "../../shared/catalog.ts";
import { type SaveOutput, saveOutput } from "../../shared/files/outputs.ts";
import { messageOf } from "../../shared/problem.ts";
import type { ManagerState } from "../store/store.ts";
import { checkedImage } from "./images.ts";
import { resourceServers } from "./offer.ts";
import { unsaidIn } from "./structured.ts";

export const READ_RESOURCE = "read_mcp_resource";

/** An MCP result as a model gets it, in any client: text and images within the limit, and the data uncut. */
export interface Output {
  content: LlmContent[];
  structuredContent?: unknown;
  isError?: boolean;
  /** Where the text is kept whole, if it was cut. */
  fullOutputPath?: string;
}

const isContinuation = (byte: number | undefined): boolean =>
  byte !== undefined && (byte & 0xc0) === 0x80;

/** Keeps half the limit from each end, cut between characters, in Pi's format. */
export function truncateMiddle(bytes: Buffer, limit: number): string {
  let headEnd = Math.floor(limit / 2);
  let tailStart = bytes.length - Math.ceil(limit / 2);
  while (isContinuation(bytes[headEnd])) headEnd--;
  while (isContinuation(bytes[tailStart])) tailStart++;
  let removed = 0;
  let lines = bytes.at(-1) === 10 ? 0 : 1;
  for (let at = 0; at < bytes.length; at++) {
    if (bytes[at] === 10) lines++;
    if (at >= headEnd && at < tailStart && !isContinuation(bytes[at])) removed++;
  }
  return [
    `Warning: truncated output (original token count: ${Math.ceil(bytes.length / 4)})`,
    `Total output lines: ${lines}`,
    "",
    `${bytes.toString("utf8", 0, headEnd)}…${removed} chars truncated…${bytes.toString("utf8", tailStart)}`,
  ].join("\n");
}

export const joinText = (content: LlmContent[]): string =>
  content.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n");

/** Holds the text to `limit` bytes. Longer text is saved whole, where the model can read it. */
export async function withinLimit(
  content: LlmContent[],
  limit: number,
  save: SaveOutput = saveOutput,
): Promise<Output> {
  const text = joinText(content);
  if (Buffer.byteLength(text) <= limit) return { content };
  const bytes = Buffer.from(text);
  const { note, ...saved } = await save(bytes, ".txt").then(
    (path) => ({
      fullOutputPath: path,
      note: `[Full output: ${path} (read it with offset/limit)]`,
    }),
    (error: unknown) => ({ note: `[Could not save the full output: ${messageOf(error)}]` }),
  );
  const images = content.filter((block) => block.type === "image");
  return {
    content: [{ type: "text", text: `${truncateMiddle(bytes, limit)}\n\n${note}` }, ...images],
    ...saved,
  };
}

/** Text and images. Other binary content is saved to files, which the text names. */
export async function toContent(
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
    content.map((block) => (block.type === "image" ? checkedImage(block, save) : block)),
  );
}

/** A tool's result, under the limit that the state sets for that tool. */
export async function toolOutput(
  state: Pick<ManagerState, "servers" | "settings">,
  { server, tool }: { server: string; tool: Tool },
  result: ToolResult,
  save: SaveOutput = saveOutput,
): Promise<Output> {
  const canReadResources = resourceServers(state).some(({ name }) => name === server);
  const content = await toContent(server, result, canReadResources, save);
  if (result.isError && joinText(content) === "")
    content.push({ type: "text", text: `MCP tool ${server}/${tool.name} returned an error` });
  // With an app, the structured part is for the app.
  const unsaid = appUriOf(tool) ? undefined : unsaidIn(result);
  if (unsaid) content.push({ type: "text", text: JSON.stringify(unsaid) });
  const { config, catalog } = state.servers.get(server) ?? {};
  const current = catalog?.tools.find(({ name }) => name === tool.name) ?? tool;
  return {
    ...(await withinLimit(content, outputLimit(state.settings, config, current).bytes, save)),
    structuredContent: result.structuredContent,
    ...(result.isError ? { isError: true } : {}),
  };
}

/** A result as a person reads it. */
export async function resultText(server: string, result: ToolResult): Promise<string> {
  const content = await toContent(server, result);
  const describe = (block: LlmContent): string =>
    block.type === "text"
      ? block.text
      : `[${block.mimeType}, ${Buffer.byteLength(block.data, "base64")} bytes]`;
  return content.map(describe).join("\n");
}
