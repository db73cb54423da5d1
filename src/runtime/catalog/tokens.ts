import { estimateTokenCount } from "tokenx";
import type { Tool } from "../../shared/catalog.ts";

type Declared = Pick<Tool, "name" | "description" | "inputSchema">;

/** Roughly what a provider is sent for one declared tool. */
export function serializeDeclaration(
  server: string,
  { name, description, inputSchema }: Declared,
): string {
  return JSON.stringify({ name: `mcp__${server}__${name}`, description, parameters: inputSchema });
}

export function estimateTokens(server: string, tool: Declared): number {
  return estimateTokenCount(serializeDeclaration(server, tool));
}
