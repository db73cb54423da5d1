import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import type { JsonObject } from "../../shared/json.ts";
import { createErrorResponse, INTERNAL_ERROR, TOO_LARGE } from "./errors.ts";
import type { Oversized } from "./framing.ts";

export interface Peers {
  toClient(message: JsonObject): void;
  toServer(message: JSONRPCMessage): void;
}

const DROPPED_WARNING = {
  jsonrpc: "2.0",
  method: "notifications/message",
  params: { level: "warning", data: `mcp-manager dropped a message: ${TOO_LARGE}` },
};

/**
 * Replaces a server's oversized message, so that nobody waits for it.
 * A response fails its own request, and a request gets an error. Anything else is only logged.
 */
export function replaceOversized({ outline }: Oversized, { toClient, toServer }: Peers): void {
  const messages = outline.messages();
  const responses = messages.filter(({ method }) => !method);

  for (const { id } of responses)
    toClient({ jsonrpc: "2.0", id, error: { code: INTERNAL_ERROR, message: TOO_LARGE } });

  for (const { id, method } of messages) {
    const hasId = typeof id === "string" || typeof id === "number";
    if (method && hasId) toServer(createErrorResponse(id, TOO_LARGE));
  }

  if (responses.length === 0) toClient(DROPPED_WARNING);
}
