import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { LIMITS } from "../model/limits.ts";
import { failedResponse, STREAM_DROPPED, TOO_LARGE } from "./errors.ts";
import type { Fetch } from "./http-fetch.ts";

type Id = string | number;

interface Pending {
  /** The server numbered its events, so the SDK will ask for the rest of a broken stream. */
  lastEventId?: string | undefined;
  /** Closes its socket once it is cancelled. */
  cancel: AbortController;
}

/** An event ends at a blank line, and may have any number of lines before it. */
function lastEventEnd(chunk: Uint8Array): number {
  const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
  return Math.max(
    bytes.lastIndexOf("\n\n"),
    bytes.lastIndexOf("\n\r\n"),
    bytes.lastIndexOf("\r\r"),
  );
}

/**
 * Fails a request as soon as its answer can no longer come, where the SDK would wait out the timeout, and holds
 * answers to the size limit.
 */
export class StreamGuard {
  readonly #pending = new Map<Id, Pending>();
  /** The request that `send` is handing to fetch, by the text of its body. */
  readonly #bodies = new Map<string, Id>();
  #transport: Transport | undefined;

  guard<T extends Transport>(transport: T): T {
    this.#transport = transport;
    const send = transport.send.bind(transport);
    transport.onmessage = (message) => {
      if (!("method" in message) && message.id !== undefined) this.#pending.delete(message.id);
    };
    transport.send = async (message, options) => {
      if ("method" in message && message.method === "notifications/cancelled") {
        const id = message.params?.requestId as Id;
        const cancelled = this.#pending.get(id);
        this.#pending.delete(id);
        // The server hears why before its socket closes.
        return send(message, options).finally(() => cancelled?.cancel.abort());
      }
      if (!("method" in message && "id" in message)) return send(message, options);
      const pending: Pending = { cancel: new AbortController() };
      const body = JSON.stringify(message);
      this.#pending.set(message.id, pending);
      this.#bodies.set(body, message.id);
      const onresumptiontoken = (token: string): void => {
        pending.lastEventId = token;
      };
      try {
        await send(message, { ...options, onresumptiontoken });
      } catch (error) {
        this.#pending.delete(message.id);
        throw error;
      } finally {
        this.#bodies.delete(body);
      }
    };
    return transport;
  }

  wrap(fetch: Fetch): Fetch {
    return async (url, init) => {
      const resumes = new Headers(init?.headers).get("last-event-id");
      const resumed = resumes
        ? [...this.#pending].find(([, { lastEventId }]) => lastEventId === resumes)
        : undefined;
      const id = resumed?.[0] ?? this.#bodies.get(String(init?.body));
      // If the rest brings no events, there is nothing more to resume from.
      if (resumed) resumed[1].lastEventId = undefined;
      const cancel = id === undefined ? undefined : this.#pending.get(id)?.cancel.signal;
      const signal =
        cancel && init?.signal ? AbortSignal.any([cancel, init.signal]) : (cancel ?? init?.signal);
      const response = await fetch(url, { ...init, signal }).catch((error: unknown) => {
        if (resumed) this.#fail(id, STREAM_DROPPED);
        throw error;
      });
      if ((resumed && !response.ok) || response.status === 202) this.#fail(id, STREAM_DROPPED);
      if (!response.ok || !response.body) return response;
      return new Response(this.#watch(response, id), response);
    };
  }

  #watch({ body, headers }: Response, id: Id | undefined): ReadableStream<Uint8Array> {
    const isEvents = headers.get("content-type")?.includes("text/event-stream");
    const reader = (body as ReadableStream<Uint8Array>).getReader();
    let size = 0;
    // A turn of the event loop lets the SDK parse what was already read.
    const ended = (): void => {
      setImmediate(() => {
        if (isEvents && id !== undefined && !this.#pending.get(id)?.lastEventId)
          this.#fail(id, STREAM_DROPPED);
      });
    };
    return new ReadableStream({
      pull: async (controller) => {
        const { done, value } = await reader.read().catch((error: unknown) => {
          ended();
          throw error;
        });
        if (done) {
          ended();
          return controller.close();
        }
        const end = isEvents ? lastEventEnd(value) : -1;
        size = end < 0 ? size + value.length : value.length - end;
        if (size <= LIMITS.messageBytes) return controller.enqueue(value);
        this.#fail(id, TOO_LARGE);
        await reader.cancel();
        throw new Error(TOO_LARGE);
      },
      cancel: (reason) => reader.cancel(reason),
    });
  }

  #fail(id: Id | undefined, reason: string): void {
    if (id !== undefined && this.#pending.delete(id))
      this.#transport?.onmessage?.(failedResponse(id, reason));
  }
}
