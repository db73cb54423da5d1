import {
  isDeeperThan,
  isObject,
  type JsonObject,
  objectOr,
  parseJson,
  someNestedValue,
} from "../../shared/json.ts";
import { LIMITS, MB } from "../../shared/limits.ts";
import { isUnsafeInteger, parseRelayedJson } from "../../shared/long-integers.ts";

export const createErrorResponse = (id: unknown, code: number, message: string): JsonObject => ({
  jsonrpc: "2.0",
  id: typeof id === "string" || typeof id === "number" ? id : null,
  error: { code, message },
});

const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;

export const createTooLargeError = (
  id?: unknown,
  kind: "request" | "answer" = "request",
): JsonObject =>
  createErrorResponse(
    id,
    INVALID_REQUEST,
    `The ${kind} is larger than ${LIMITS.messageBytes / MB} MB`,
  );

type ParsedMessage = { message: JsonObject } | { error: JsonObject };

const rejectRequest = (id: unknown, reason: string): ParsedMessage => ({
  error: createErrorResponse(id, INVALID_REQUEST, reason),
});

/** Parses a client's message, or returns the error response to send back. */
export function parseClientMessage(text: string): ParsedMessage {
  const message = parseJson(text.trimStart());

  if (message === undefined)
    return { error: createErrorResponse(null, PARSE_ERROR, "The request is not JSON") };
  if (!isObject(message) || message.jsonrpc !== "2.0")
    return rejectRequest(objectOr(message).id, "The request is not one JSON-RPC 2.0 message");
  if (isDeeperThan(LIMITS.nesting, message))
    return rejectRequest(message.id, `The request is nested more than ${LIMITS.nesting} deep`);

  // A tool's arguments and a form's answers must keep their long integers. The parser that keeps them is slower,
  // so it runs only when there are some.
  const params = objectOr(message.params);
  const relayedValues = [params.arguments, params.inputResponses, objectOr(message.result).content];
  if (!someNestedValue(relayedValues, isUnsafeInteger)) return { message };

  return { message: objectOr(parseRelayedJson(text.trimStart())) };
}
