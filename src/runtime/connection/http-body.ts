import { isObject, type JsonObject } from "../../shared/json.ts";
import { LIMITS } from "../../shared/limits.ts";
import { TOO_LARGE } from "./errors.ts";
import { EventReader, type ServerEvent } from "./event-reader.ts";
import type { Oversized } from "./framing.ts";
import { messagesIn } from "./repair.ts";

/** Tells the SDK that a stream has brought its answer, so that it doesn't ask for the rest. */
export const RECEIPT = { jsonrpc: "2.0", id: "mcp-manager:receipt", result: {} };

export interface BodyHandlers {
  /** The id of the last event that an earlier stream brought. */
  resumesAt?: string | undefined;
  /** The body answers one request, so closing it affects no other. */
  isForOneRequest: boolean;
  onMessage(message: JsonObject): void;
  /** An event was past the limit, and the stream goes on. */
  onOversized(data: Oversized): void;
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

const RECEIPT_DATA = `data: ${JSON.stringify(RECEIPT)}\n\n`;

/** Hands an event's messages to the handlers, and returns what the SDK needs of the event. */
function takeEvent({ id, event, retry, data }: ServerEvent, handlers: BodyHandlers): string {
  const isText = typeof data === "string";
  const retryLine = retry ? `retry: ${retry}\n` : "";

  if (event && event !== "message") {
    const lines = isText ? data.trim().replaceAll("\n", "\ndata: ") : "";
    return `${retryLine}event: ${event}\ndata: ${lines}\n\n`;
  }

  const messages = isText ? messagesIn(data) : data.outline.messages();
  if (isText) for (const message of messages) handlers.onMessage(message);
  else handlers.onOversized(data);

  // An event that was cut short must be sent again, so its id doesn't count.
  const isCutShort = isText && messages.length === 0 && /^\s*[{[]/.test(data);
  const idLine = id && !isCutShort ? `id: ${id}\n` : "";
  const isAnswer = messages.some((message) => isObject(message.result ?? message.error));

  return retryLine + idLine + (isAnswer ? RECEIPT_DATA : "data: \n\n");
}

async function* readEvents(
  reader: ReadableStreamDefaultReader<Uint8Array>,
  handlers: BodyHandlers,
): AsyncGenerator<string, undefined> {
  const events = new EventReader(LIMITS.messageBytes);
  let isOversizedChecked = false;

  // The SDK forgets where it was if this stream brings no event.
  if (handlers.resumesAt) yield `id: ${handlers.resumesAt}\ndata: \n\n`;

  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const { buffer, byteOffset, byteLength } = read.value;

    for (const event of events.push(Buffer.from(buffer, byteOffset, byteLength))) {
      isOversizedChecked = false;
      yield takeEvent(event, handlers);
    }

    if (!events.oversized || isOversizedChecked) continue;
    isOversizedChecked = true;

    // The request's own answer is lost, so there is no reason to download the rest of it.
    if (handlers.isForOneRequest && !events.oversized.outline.isRequestOrNotification) {
      handlers.onEnd(true);
      reader.cancel().catch(() => {});
      yield RECEIPT_DATA;
      return;
    }
  }

  for (const event of events.end()) yield takeEvent(event, handlers);
}

function eventPieces(body: ReadableStream<Uint8Array>, handlers: BodyHandlers): Pieces {
  const reader = body.getReader();
  const pieces = readEvents(reader, handlers);

  return {
    next: async () => (await pieces.next()).value,
    cancel: (reason) => reader.cancel(reason),
  };
}

/** Reads the rest of a body. Throws, and closes the body, as soon as it is past the limit. */
export async function readLimitedText(
  reader: ReadableStreamDefaultReader<Uint8Array>,
): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;

  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    size += read.value.length;
    if (size > LIMITS.messageBytes) {
      reader.cancel().catch(() => {});
      throw new TooLarge(TOO_LARGE);
    }
    chunks.push(read.value);
  }

  return new TextDecoder().decode(Buffer.concat(chunks));
}

function jsonPieces(body: ReadableStream<Uint8Array>, { onMessage }: BodyHandlers): Pieces {
  const reader = body.getReader();
  const next = async (): Promise<string | undefined> => {
    const text = await readLimitedText(reader);
    if (text === "") return undefined;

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
