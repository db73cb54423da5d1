import { EventSourceParserStream, ParseError } from "eventsource-parser/stream";
import { isObject, type JsonObject } from "../model/json.ts";
import { LIMITS } from "../model/limits.ts";
import { TOO_LARGE } from "./errors.ts";
import { messagesIn } from "./repair.ts";

/** Tells the SDK that a stream has brought its answer, so that it doesn't ask for the rest. */
export const RECEIPT = { jsonrpc: "2.0", id: "mcp-manager:receipt", result: {} };

export interface BodyHandlers {
  /** The id of the last event that an earlier stream brought. */
  resumesAt?: string | undefined;
  onMessage(message: JsonObject): void;
  /** Nothing more will come from this body. */
  onEnd(wasTooLarge: boolean): void;
}

/** Gives the next piece for the SDK, or undefined at the end. */
interface Pieces {
  next(): Promise<string | undefined>;
  cancel(reason: unknown): Promise<void>;
}

export const isEventStream = ({ headers }: Response): boolean =>
  /text\/event-stream/i.test(headers.get("content-type") ?? "");

class TooLarge extends Error {}

/** The parser passes over an event that has only an id, and a last one that no blank line ends. */
const completingEvents = (): TransformStream<string, string> =>
  new TransformStream({
    transform: (text, stream) => stream.enqueue(text.replace(/^id:[^\n]*\n/gm, "$&data:\n")),
    flush: (stream) => stream.enqueue("\n\n"),
  });

function eventPieces(body: ReadableStream, { onMessage, resumesAt }: BodyHandlers): Pieces {
  // The SDK forgets where it was if this stream brings no event.
  let news = resumesAt ? `id: ${resumesAt}\ndata: \n\n` : "";
  const parser = new EventSourceParserStream({
    maxBufferSize: LIMITS.messageBytes,
    onRetry(ms) {
      news += `retry: ${ms}\n`;
    },
  });
  const events = body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(completingEvents())
    .pipeThrough(parser)
    .getReader();
  const next = async (): Promise<string | undefined> => {
    const { value } = await events.read().catch((error: unknown) => {
      throw error instanceof ParseError ? new TooLarge(TOO_LARGE) : error;
    });
    const lead = news;
    news = "";
    if (!value) return lead || undefined;
    const { id, event, data } = value;
    // The parser counts characters, and only between chunks.
    if (Buffer.byteLength(data) > LIMITS.messageBytes) throw new TooLarge(TOO_LARGE);
    if (event && event !== "message")
      return `${lead}event: ${event}\ndata: ${data.trim().replaceAll("\n", "\ndata: ")}\n\n`;
    const messages = messagesIn(data);
    // An event that was cut short must be sent again, so its id doesn't count.
    const head =
      id && (messages.length > 0 || !/^\s*[{[]/.test(data)) ? `${lead}id: ${id}\n` : lead;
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
  const pieces = (isEventStream(response) ? eventPieces : jsonPieces)(
    response.body as ReadableStream,
    handlers,
  );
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
