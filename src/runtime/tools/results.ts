import type { LlmContent } from "@earendil-works/pi-mcp";
import { getOutputLimit } from "../../config/output-limit.ts";
import { findToolByName, getAppUri, type Tool, type ToolResult } from "../../shared/catalog.ts";
import { type SaveOutput, saveOutput } from "../../shared/files/outputs.ts";
import { getErrorMessage } from "../../shared/problem.ts";
import type { ManagerState } from "../store/store.ts";
import { toModelContent } from "./content.ts";
import { listReadableServers } from "./resource-access.ts";

import { fieldsMissingFromText } from "./structured.ts";

/** An MCP result as a model gets it. The text is within the output limit, and the structured part is whole. */
export interface ModelOutput {
  content: LlmContent[];
  structuredContent?: unknown;
  isError?: boolean;
  /** The file that has the whole text, if the text was cut. */
  fullOutputPath?: string;
}

const NEWLINE = 10;

/** In UTF-8, every byte of a character but the first has the form 10xxxxxx. */
const isContinuation = (byte: number | undefined): boolean =>
  byte !== undefined && (byte & 0xc0) === 0x80;

/** Keeps half of `limit` bytes from each end, without splitting a character. The wording equals Pi's. */
export function truncateMiddle(bytes: Buffer, limit: number): string {
  let headEnd = Math.floor(limit / 2);
  let tailStart = bytes.length - Math.ceil(limit / 2);
  while (isContinuation(bytes[headEnd])) headEnd--;
  while (isContinuation(bytes[tailStart])) tailStart++;

  let removed = 0;
  let lines = bytes.at(-1) === NEWLINE ? 0 : 1;
  for (let index = 0; index < bytes.length; index++) {
    if (bytes[index] === NEWLINE) lines++;
    if (index >= headEnd && index < tailStart && !isContinuation(bytes[index])) removed++;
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

/** Cuts the text to `limit` bytes. If it is cut, the whole text is saved to a file that the model can read. */
export async function limitOutput(
  content: LlmContent[],
  limit: number,
  save: SaveOutput = saveOutput,
): Promise<ModelOutput> {
  const text = joinText(content);
  if (Buffer.byteLength(text) <= limit) return { content };

  const bytes = Buffer.from(text);
  const { note, ...saved } = await save(bytes, ".txt").then(
    (path) => ({
      fullOutputPath: path,
      note: `[Full output: ${path} (read it with offset/limit)]`,
    }),
    (error: unknown) => ({ note: `[Could not save the full output: ${getErrorMessage(error)}]` }),
  );
  const images = content.filter((block) => block.type === "image");

  return {
    content: [{ type: "text", text: `${truncateMiddle(bytes, limit)}\n\n${note}` }, ...images],
    ...saved,
  };
}

/** Converts a tool's result for the model, within that tool's output limit. */
export async function toToolOutput(
  state: Pick<ManagerState, "servers" | "settings" | "links">,
  { server, tool }: { server: string; tool: Tool },
  result: ToolResult,
  save: SaveOutput = saveOutput,
): Promise<ModelOutput> {
  const hasLinks = result.content.some(({ type }) => type === "resource_link");
  const canReadResources =
    hasLinks && listReadableServers(state).some(({ name }) => name === server);
  const content = await toModelContent(server, result, canReadResources, save);
  if (result.isError && joinText(content) === "")
    content.push({ type: "text", text: `MCP tool ${server}/${tool.name} returned an error` });

  // If the tool has an app, the structured part is meant for the app and not for the model.
  const missingFields = getAppUri(tool) ? undefined : fieldsMissingFromText(result);
  if (missingFields) content.push({ type: "text", text: JSON.stringify(missingFields) });

  const { config, catalog } = state.servers.get(server) ?? {};
  const currentTool = findToolByName(catalog?.tools, tool.name) ?? tool;

  return {
    ...(await limitOutput(
      content,
      getOutputLimit(state.settings, config, currentTool).bytes,
      save,
    )),
    structuredContent: result.structuredContent,
    ...(result.isError ? { isError: true } : {}),
  };
}
