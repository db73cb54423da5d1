import { setTimeout as sleep } from "node:timers/promises";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JsonObject } from "../../shared/json.ts";
import { failedResponse, isPassingStatus, STREAM_DROPPED, TOO_LARGE } from "./errors.ts";
import { isEventStream, RECEIPT, withoutMessages } from "./http-body.ts";
import type { Fetch } from "./http-fetch.ts";
import { type Peers, replaceOversized } from "./oversized.ts";
import type { Carrier } from "./wire.ts";

const LONGEST_PAUSE_MS = 30_000;
const MOST_RESUMES = 5;

type Id = string | number;

interface Pending {
  /** The server numbered its events, so the SDK will ask for the rest of a broken stream. */
  lastEventId?: string | undefined;
  /** How often the rest has been asked for since that event. */
  resumes: number;
  /** Closes its socket once it is cancelled. */
  cancel: AbortController;
}

/**
 * Reads the messages from each HTTP response, and fails a request as soon as its answer can no longer come, where the
 * SDK would wait out the timeout.
 */
export class StreamGuard {
  readonly #pending = new Map<Id, Pending>();
  /** The request that `send` is handing to fetch, by the text of its body. */
  readonly #bodies = new Map<string, Id>();
  #receive: (message: JsonObject) => void = () => {};
  #sendToServer: Peers["toServer"] = () => {};
  readonly #sharesStream: boolean;
  #hasListened = false;
  /** When a gap in the notifications last made us list again. A server may end its stream every second. */
  #listedAt = 0;

  /** On legacy SSE every answer comes on one stream, so what happens to that happens to every request. */
  constructor({ sharesStream = false }: { sharesStream?: boolean } = {}) {
    this.#sharesStream = sharesStream;
  }

  guard(transport: Transport): Required<Omit<Carrier, "close">> {
    const start: Carrier["start"] = (receive) => {
      this.#receive = receive;
      this.#sendToServer = (message) => void transport.send(message).catch(() => {});
      transport.onmessage = (message: JsonObject) =>
        message.id === RECEIPT.id ? undefined : this.#take(message, undefined);
      return transport.start();
    };
    const send: Carrier["send"] = async (message, options) => {
      if ("method" in message && message.method === "notifications/cancelled") {
        const id = message.params?.requestId as Id;
        const cancelled = this.#pending.get(id);
        this.#pending.delete(id);
        // The server hears why before its socket closes.
        return transport.send(message, options).finally(() => cancelled?.cancel.abort());
      }
      if (!("method" in message && "id" in message)) return transport.send(message, options);
      const pending: Pending = { resumes: 0, cancel: new AbortController() };
      const body = JSON.stringify(message);
      this.#pending.set(message.id, pending);
      this.#bodies.set(body, message.id);
      const onresumptiontoken = (token: string): void => {
        if (token !== pending.lastEventId) pending.resumes = 0;
        pending.lastEventId = token;
      };
      try {
        await transport.send(message, { ...options, onresumptiontoken });
      } catch (error) {
        this.#pending.delete(message.id);
        throw error;
      } finally {
        this.#bodies.delete(body);
      }
    };
    return { transport, start, send };
  }

  wrap(fetch: Fetch): Fetch {
    return async (url, init) => {
      if (this.#sharesStream) {
        const response = await fetch(url, init);
        return init?.method === "POST" || !response.ok || !response.body
          ? response
          : this.#read(response, undefined);
      }
      const resumes = new Headers(init?.headers).get("last-event-id");
      const resumed = resumes
        ? [...this.#pending].find(([, { lastEventId }]) => lastEventId === resumes)
        : undefined;
      const id = resumed?.[0] ?? this.#bodies.get(String(init?.body));
      const mayRetry = resumed !== undefined && ++resumed[1].resumes < MOST_RESUMES;
      if (resumed && !mayRetry) resumed[1].lastEventId = undefined;
      const cancel = id === undefined ? undefined : this.#pending.get(id)?.cancel.signal;
      const signal =
        cancel && init?.signal ? AbortSignal.any([cancel, init.signal]) : (cancel ?? init?.signal);
      const request = (): Promise<Response> => fetch(url, { ...init, signal });
      const isListening = init?.method === "GET" && !resumed;
      const response = await (isListening
        ? this.#listen(request, signal ?? undefined)
        : request()
      ).catch((error: unknown) => {
        if (resumed) this.#fail(id, STREAM_DROPPED);
        throw error;
      });
      const resumesAt = (mayRetry && resumes) || undefined;
      if (resumesAt && isPassingStatus(response.status)) {
        await response.body?.cancel();
        const empty = new Response("", { headers: { "content-type": "text/event-stream" } });
        return this.#read(empty, id, resumesAt);
      }
      if ((resumed && !response.ok) || response.status === 202) this.#fail(id, STREAM_DROPPED);
      if (!response.ok || !response.body) return response;
      return this.#read(response, id, resumesAt);
    };
  }

  /** Opens the stream of notifications. Once a server has had one, it is asked until it is back; the SDK asks twice. */
  async #listen(
    request: () => Promise<Response>,
    signal: AbortSignal | undefined,
  ): Promise<Response> {
    for (let failures = 0; ; failures++) {
      const response = await (this.#hasListened ? request().catch(() => undefined) : request());
      if (response && (!this.#hasListened || !isPassingStatus(response.status))) {
        const mayHaveMissed =
          this.#hasListened && (failures > 0 || Date.now() - this.#listedAt > LONGEST_PAUSE_MS);
        this.#hasListened ||= response.ok;
        if (response.ok && mayHaveMissed) {
          this.#listedAt = Date.now();
          this.#receive({
            jsonrpc: "2.0",
            method: "notifications/tools/list_changed",
          });
        }
        return response;
      }
      await response?.body?.cancel();
      await sleep(Math.min(250 * 2 ** failures, LONGEST_PAUSE_MS), undefined, {
        signal,
        ref: false,
      });
    }
  }

  /** `id` is that of the request which this response answers. */
  #read(response: Response, id: Id | undefined, resumesAt?: string): Response {
    return withoutMessages(response, {
      resumesAt,
      isForOneRequest: id !== undefined,
      onMessage: (message) => this.#take(message, id),
      onOversized: (data) =>
        replaceOversized(data, {
          toClient: (message) => this.#take(message, id),
          toServer: this.#sendToServer,
        }),
      onEnd: (wasTooLarge) => {
        if (wasTooLarge) this.#fail(id, TOO_LARGE);
        // A turn of the event loop lets the SDK note the last event's id.
        setImmediate(() => {
          if (isEventStream(response) && id !== undefined && !this.#pending.get(id)?.lastEventId)
            this.#fail(id, STREAM_DROPPED);
        });
      },
    });
  }

  #take(message: JsonObject, requestId: Id | undefined): void {
    const isAnswer = !message.method;
    const id = isAnswer ? (message.id ?? requestId) : message.id;
    // Some servers answer with the id as text.
    if (isAnswer) this.#pending.delete(Number(id) || (id as Id));
    this.#receive(id === undefined ? message : { ...message, id });
  }

  failAll(reason: string): void {
    for (const id of [...this.#pending.keys()]) this.#fail(id, reason);
  }

  #fail(id: Id | undefined, reason: string): void {
    if (id !== undefined && this.#pending.delete(id)) this.#receive(failedResponse(id, reason));
  }
}
