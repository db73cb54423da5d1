import { isUnsafeInteger, parseRelayedJson } from "../../shared/digits.ts";
import {
  holds,
  isDeeperThan,
  isObject,
  type JsonObject,
  objectOr,
  parseJson,
} from "../../shared/json.ts";
import { LIMITS, MB } from "../../shared/limits.ts";

export const errorResponse = (id: unknown, code: number, message: string): JsonObject => ({
  jsonrpc: "2.0",
  id: typeof id === "string" || typeof id === "number" ? id : null,
  error: { code, message },
});

export const INVALID_REQUEST = -32600;
export const tooLarge = (id?: unknown, kind: "request" | "answer" = "request"): JsonObject =>
  errorResponse(id, INVALID_REQUEST, `The ${kind} is larger than ${LIMITS.messageBytes / MB} MB`);

/** A client's message, or the error to answer with. A tool's arguments and a form's answers keep their long integers. */
export function readIncoming(text: string): { message: JsonObject } | { refusal: JsonObject } {
  const message = parseJson(text.trimStart());
  if (message === undefined)
    return { refusal: errorResponse(null, -32700, "The request is not JSON") };
  if (!isObject(message) || message.jsonrpc !== "2.0")
    return {
      refusal: errorResponse(
        objectOr(message).id,
        INVALID_REQUEST,
        "The request is not one JSON-RPC 2.0 message",
      ),
    };
  if (isDeeperThan(LIMITS.nesting, message))
    return {
      refusal: errorResponse(
        message.id,
        INVALID_REQUEST,
        `The request is nested more than ${LIMITS.nesting} deep`,
      ),
    };

  const params = objectOr(message.params);
  const forServers = [params.arguments, params.inputResponses, objectOr(message.result).content];
  if (!holds(forServers, isUnsafeInteger)) return { message };

  return { message: objectOr(parseRelayedJson(text.trimStart())) };
}
