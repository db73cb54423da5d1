import { EventSourceParserStream, ParseError } from "eventsource-parser/stream";
import { isObject, type JsonObject } from "../model/json.ts";
import { LIMITS } from "../model/limits.ts";
import { TOO_LARGE } from "./errors.ts";
import { messagesIn } from "./repair.ts";

/** Tells the SDK that a stream has brought its answer, so that it doesn't ask for the rest. */
export const RECEIPT = { jsonrpc: "2.0", id: "mcp-manager:receipt", result: {} };

export interface BodyHandlers {
  onMessage(message: JsonObject): void;
  /** Nothing more will come from this body. */
  onEnd(wasTooLarge: boolean): void;
}

/** Gives the next piece for the SDK, or undefined at the end. */
interface Pieces {
  next(): Promise<string | undefined>;
  cancel(reason: unknown): Promise<void>;
}

class TooLarge extends Error {}

function eventPieces(body: ReadableStream, { onMessage }: BodyHandlers): Pieces {
  let retry = "";
  const parser = new EventSourceParserStream({
    maxBufferSize: LIMITS.messageBytes,
    onRetry(ms) {
      retry = `retry: ${ms}\n`;
    },
  });
  const events = body.pipeThrough(new TextDecoderStream()).pipeThrough(parser).getReader();
  const next = async (): Promise<string | undefined> => {
    const { value } = await events.read().catch((error: unknown) => {
      throw error instanceof ParseError ? new TooLarge(TOO_LARGE) : error;
    });
    const lead = retry;
    retry = "";
    if (!value) return lead || undefined;
    const { id, event = "message", data } = value;
    const head = `${lead}${id ? `id: ${id}\n` : ""}event: ${event}\n`;
    if (event !== "message") return `${head}data: ${data.replaceAll("\n", "\ndata: ")}\n\n`;
    const messages = messagesIn(data);
    for (const message of messages) onMessage(message);
    const isAnswer = messages.some((message) => isObject(message.result ?? message.error));
    return `${head}data: ${isAnswer ? JSON.stringify(RECEIPT) : ""}\n\n`;
  };
  return { next, cancel: (reason) => events.cancel(reason) };
}

function jsonPieces(body: ReadableStream<Uint8Array>, { onMessage }: BodyHandlers): Pieces {
  const reader = body.getReader();
  const next = async (): Promise<string | undefined> => {
    const chunks: Uint8Array[] = [];
    let size = 0;
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      size += read.value.length;
      if (size > LIMITS.messageBytes) throw new TooLarge(TOO_LARGE);
      chunks.push(read.value);
    }
    if (size === 0) return undefined;
    const text = new TextDecoder().decode(Buffer.concat(chunks));
    const messages = messagesIn(text);
    for (const message of messages) onMessage(message);
    // Anything else is left for the SDK to complain of.
    return messages.length > 0 ? "[]" : text;
  };
  return { next, cancel: (reason) => reader.cancel(reason) };
}

/**
 * Takes the messages out of a response, since the SDK's transports would drop odd ones and round long integers. What
 * is left is what they need to keep a session: the headers, and each event's id.
 */
export function withoutMessages(response: Response, handlers: BodyHandlers): Response {
  const isEvents = /text\/event-stream/i.test(response.headers.get("content-type") ?? "");
  const pieces = (isEvents ? eventPieces : jsonPieces)(response.body as ReadableStream, handlers);
  const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
    const piece = await pieces.next().catch((error: unknown) => {
      handlers.onEnd(error instanceof TooLarge);
      pieces.cancel(error).catch(() => {});
      throw error;
    });
    if (piece !== undefined) return controller.enqueue(Buffer.from(piece));
    handlers.onEnd(false);
    controller.close();
  };
  // Nothing is read until the SDK asks, by when it has taken the session's id from the headers.
  const body = new ReadableStream({ pull, cancel: pieces.cancel }, { highWaterMark: 0 });
  return new Response(body, response);
}
