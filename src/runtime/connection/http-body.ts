import { isObject, type JsonObject } from "../../shared/json.ts";
import { LIMITS } from "../../shared/limits.ts";
import { TOO_LARGE } from "./errors.ts";
import { EventReader, type SseEvent } from "./event-reader.ts";
import type { Oversized } from "./framing.ts";
import { parseMessages } from "./repair.ts";

/** The SDK gets this in place of the real answer, so that it doesn't try to resume the stream. */
export const FAKE_ANSWER = { jsonrpc: "2.0", id: "mcp-manager:receipt", result: {} };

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
interface BodyReader {
  next(): Promise<string | undefined>;
  cancel(reason: unknown): Promise<void>;
}

export const isEventStream = ({ headers }: Response): boolean =>
  /text\/event-stream/i.test(headers.get("content-type") ?? "");

class TooLargeError extends Error {}

const FAKE_ANSWER_EVENT = `data: ${JSON.stringify(FAKE_ANSWER)}\n\n`;

/** Hands an event's messages to the handlers, and returns what the SDK needs of the event. */
function dispatchEvent({ id, event, retry, data }: SseEvent, handlers: BodyHandlers): string {
  const isText = typeof data === "string";
  const retryLine = retry ? `retry: ${retry}\n` : "";

  if (event && event !== "message") {
    const lines = isText ? data.trim().replaceAll("\n", "\ndata: ") : "";
    return `${retryLine}event: ${event}\ndata: ${lines}\n\n`;
  }

  const messages = isText ? parseMessages(data) : data.outline.messages();
  if (isText) for (const message of messages) handlers.onMessage(message);
  else handlers.onOversized(data);

  // An event that was cut short must be sent again, so its id doesn't count.
  const isCutShort = isText && messages.length === 0 && /^\s*[{[]/.test(data);
  const idLine = id && !isCutShort ? `id: ${id}\n` : "";
  const isAnswer = messages.some((message) => isObject(message.result ?? message.error));

  return retryLine + idLine + (isAnswer ? FAKE_ANSWER_EVENT : "data: \n\n");
}

async function* readEvents(
  reader: ReadableStreamDefaultReader<Uint8Array>,
  handlers: BodyHandlers,
): AsyncGenerator<string, undefined> {
  const events = new EventReader(LIMITS.messageBytes);
  let isOversizedChecked = false;

  // The SDK would lose its position if this stream brought no event, so repeat the last id.
  if (handlers.resumesAt) yield `id: ${handlers.resumesAt}\ndata: \n\n`;

  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const { buffer, byteOffset, byteLength } = read.value;

    for (const event of events.push(Buffer.from(buffer, byteOffset, byteLength))) {
      isOversizedChecked = false;
      yield dispatchEvent(event, handlers);
    }

    if (!events.oversized || isOversizedChecked) continue;

    isOversizedChecked = true;

    // The request's own answer is lost, so there is no reason to download the rest of it.
    if (handlers.isForOneRequest && !events.oversized.outline.isRequestOrNotification) {
      handlers.onEnd(true);
      reader.cancel().catch(() => {});
      yield FAKE_ANSWER_EVENT;

      return;
    }
  }

  for (const event of events.end()) yield dispatchEvent(event, handlers);
}

function createEventStreamReader(
  body: ReadableStream<Uint8Array>,
  handlers: BodyHandlers,
): BodyReader {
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
      throw new TooLargeError(TOO_LARGE);
    }

    chunks.push(read.value);
  }

  return new TextDecoder().decode(Buffer.concat(chunks));
}

function createJsonReader(
  body: ReadableStream<Uint8Array>,
  { onMessage }: BodyHandlers,
): BodyReader {
  const reader = body.getReader();

  const next = async (): Promise<string | undefined> => {
    const text = await readLimitedText(reader);
    if (text === "") return undefined;

    const messages = parseMessages(text);

    for (const message of messages) onMessage(message);

    // A body with no messages goes to the SDK, which reports the error.
    return messages.length > 0 ? "[]" : text;
  };

  return { next, cancel: (reason) => reader.cancel(reason) };
}

/**
 * Takes the messages out of a response and gives them to `handlers`. The SDK's transports would
 * drop slightly invalid messages and round long integers. The returned response keeps only what
 * they need for the session: the headers, and each event's id.
 */
export function extractMessages(response: Response, handlers: BodyHandlers): Response {
  const createReader = isEventStream(response) ? createEventStreamReader : createJsonReader;
  const pieces = createReader(response.body as ReadableStream, handlers);

  const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
    const piece = await pieces.next().catch((error: unknown) => {
      handlers.onEnd(error instanceof TooLargeError);
      pieces.cancel(error).catch(() => {});

      throw error;
    });

    if (piece !== undefined) return controller.enqueue(Buffer.from(piece));

    handlers.onEnd(false);
    controller.close();
  };

  const cancel = (reason: unknown): Promise<void> => {
    handlers.onEnd(false);

    return pieces.cancel(reason);
  };

  // Read nothing until the SDK asks. By then it has taken the session id from the headers.
  const body = new ReadableStream({ pull, cancel }, { highWaterMark: 0 });

  return new Response(body, response);
}
