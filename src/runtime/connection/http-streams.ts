import { setTimeout as sleep } from "node:timers/promises";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { type JoinedSignal, joinSignals } from "../../shared/abort.ts";
import type { JsonObject } from "../../shared/json.ts";
import { createErrorResponse, isTransientStatus, STREAM_DROPPED, TOO_LARGE } from "./errors.ts";
import { extractMessages, FAKE_ANSWER, isEventStream } from "./http-body.ts";
import type { Fetch } from "./http-fetch.ts";
import { type Peers, replaceOversized } from "./oversized.ts";
import type { TransportAdapter } from "./wire.ts";

const MAX_RETRY_DELAY_MS = 30_000;
const MAX_RESUMES = 5;

type RequestId = string | number;

interface PendingRequest {
  /** Set if the server numbers its events. The SDK then asks for the rest of a broken stream. */
  lastEventId?: string | undefined;
  /** How many times the stream has been resumed since that event. */
  resumes: number;
  /** Closes the request's socket when the request is cancelled. */
  cancel: AbortController;
}

interface ReadOptions {
  /** The id of the last event that an earlier stream brought. */
  resumesAt?: string | undefined;
  /** Lets go of the request's abort signals. It is called when the body has ended. */
  release?: (() => void) | undefined;
}

/**
 * Reads the messages from each HTTP response. It fails a request as soon as its answer can no
 * longer come, where the SDK would wait for the timeout.
 */
export class StreamGuard {
  readonly #pending = new Map<RequestId, PendingRequest>();
  /**
   * The requests that are being sent. Our fetch sees only a body, and finds the request's id here.
   */
  readonly #idsByBody = new Map<string, RequestId>();
  #receive: (message: JsonObject) => void = () => {};
  #sendToServer: Peers["toServer"] = () => {};
  readonly #sharesStream: boolean;
  #hasListened = false;
  /**
   * When a reopened notification stream last made us list the tools. Some servers end that stream
   * every second, so this limits how often we list.
   */
  #listedAt = 0;

  /** `sharesStream` is for legacy SSE, where every answer comes on one stream. */
  constructor({ sharesStream = false }: { sharesStream?: boolean } = {}) {
    this.#sharesStream = sharesStream;
  }

  guard(transport: Transport): Required<Omit<TransportAdapter, "close">> {
    const start: TransportAdapter["start"] = (receive) => {
      this.#receive = receive;
      this.#sendToServer = (message) => void transport.send(message).catch(() => {});

      transport.onmessage = (message: JsonObject) => {
        if (message.id !== FAKE_ANSWER.id) this.#deliver(message, undefined);
      };

      return transport.start();
    };

    const send: TransportAdapter["send"] = async (message, options) => {
      if ("method" in message && message.method === "notifications/cancelled") {
        const id = message.params?.requestId as RequestId;
        const cancelled = this.#pending.get(id);

        this.#pending.delete(id);

        // Send the cancellation first, so that the server knows why the socket closes.
        return transport.send(message, options).finally(() => cancelled?.cancel.abort());
      }

      if (!("method" in message && "id" in message)) return transport.send(message, options);

      const pending: PendingRequest = { resumes: 0, cancel: new AbortController() };
      const body = JSON.stringify(message);

      this.#pending.set(message.id, pending);
      this.#idsByBody.set(body, message.id);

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
        this.#idsByBody.delete(body);
      }
    };

    return { transport, start, send };
  }

  wrap(fetch: Fetch): Fetch {
    return (url, init) =>
      this.#sharesStream
        ? this.#fetchShared(fetch, url, init)
        : this.#fetchStreamable(fetch, url, init);
  }

  async #fetchShared(fetch: Fetch, url: string | URL, init?: RequestInit): Promise<Response> {
    const response = await fetch(url, init);
    if (init?.method === "POST" || !response.ok || !response.body) return response;

    return this.#read(response, undefined);
  }

  async #fetchStreamable(fetch: Fetch, url: string | URL, init?: RequestInit): Promise<Response> {
    const resume = this.#recordResume(init);
    const id = resume?.id ?? this.#idsByBody.get(String(init?.body));
    const { signal, release } = this.#addCancelSignal(id, init?.signal ?? undefined);

    const request = (): Promise<Response> => fetch(url, { ...init, signal });
    const isNotificationStream = init?.method === "GET" && !resume;

    const sending = isNotificationStream
      ? this.#openNotificationStream(request, signal)
      : request();

    const response = await sending.catch((error: unknown) => {
      release?.();
      if (resume) this.#fail(id, STREAM_DROPPED);
      throw error;
    });

    // The SDK gives up after an HTTP error, but resumes again after a stream that ends empty.
    if (resume?.retryFrom && isTransientStatus(response.status)) {
      await response.body?.cancel();

      const empty = new Response("", { headers: { "content-type": "text/event-stream" } });

      return this.#read(empty, id, { resumesAt: resume.retryFrom, release });
    }

    if ((resume && !response.ok) || response.status === 202) this.#fail(id, STREAM_DROPPED);
    if (response.ok && response.body)
      return this.#read(response, id, { resumesAt: resume?.retryFrom, release });

    // The SDK may still wait for the body of a redirect. It has an error's body already, or drops it.
    if (!response.body || response.status >= 400) release?.();

    return response;
  }

  /**
   * If this fetch resumes a request's stream, counts the attempt and gives the request's id.
   * `retryFrom` is the event to resume from next time. It is absent on the last attempt.
   */
  #recordResume(init?: RequestInit): { id: RequestId; retryFrom?: string } | undefined {
    const eventId = new Headers(init?.headers).get("last-event-id");
    if (!eventId) return undefined;

    const found = [...this.#pending].find(([, { lastEventId }]) => lastEventId === eventId);
    if (!found) return undefined;

    const [id, pending] = found;

    pending.resumes++;
    if (pending.resumes < MAX_RESUMES) return { id, retryFrom: eventId };

    pending.lastEventId = undefined;

    return { id };
  }

  /**
   * Gives the signal for one fetch. `closing` aborts when the transport closes. It is needed until
   * the body ends, because a server may keep a stream open after its answer.
   */
  #addCancelSignal(id: RequestId | undefined, closing?: AbortSignal): Partial<JoinedSignal> {
    const cancel = id === undefined ? undefined : this.#pending.get(id)?.cancel.signal;
    return cancel ? joinSignals([cancel, closing]) : { signal: closing };
  }

  /** Once a server has had this stream, we retry until it is back. The SDK would try only twice. */
  async #openNotificationStream(
    request: () => Promise<Response>,
    signal: AbortSignal | undefined,
  ): Promise<Response> {
    if (!this.#hasListened) {
      const response = await request();

      this.#hasListened ||= response.ok;

      return response;
    }

    for (let failures = 0; ; failures++) {
      const response = await request().catch(() => undefined);
      if (response && !isTransientStatus(response.status)) {
        if (response.ok) this.#relistAfterGap(failures > 0);
        return response;
      }

      await response?.body?.cancel();

      const delay = Math.min(250 * 2 ** failures, MAX_RETRY_DELAY_MS);

      await sleep(delay, undefined, { signal, ref: false });
    }
  }

  /** A `list_changed` may have been missed while the stream was closed, so act as if one came. */
  #relistAfterGap(hadOutage: boolean): void {
    if (!hadOutage && Date.now() - this.#listedAt <= MAX_RETRY_DELAY_MS) return;

    this.#listedAt = Date.now();
    this.#receive({ jsonrpc: "2.0", method: "notifications/tools/list_changed" });
  }

  /** `id` is the id of the request that this response answers. */
  #read(
    response: Response,
    id: RequestId | undefined,
    { resumesAt, release }: ReadOptions = {},
  ): Response {
    return extractMessages(response, {
      resumesAt,
      isForOneRequest: id !== undefined,
      onMessage: (message) => this.#deliver(message, id),
      onOversized: (data) =>
        replaceOversized(data, {
          toClient: (message) => this.#deliver(message, id),
          toServer: this.#sendToServer,
        }),
      onEnd: (wasTooLarge) => {
        release?.();
        if (wasTooLarge) this.#fail(id, TOO_LARGE);

        // Wait one turn of the event loop, so that the SDK can report the last event's id first.
        setImmediate(() => {
          if (!isEventStream(response) || id === undefined) return;

          const canResume = Boolean(this.#pending.get(id)?.lastEventId);
          if (!canResume) this.#fail(id, STREAM_DROPPED);
        });
      },
    });
  }

  #deliver(message: JsonObject, requestId: RequestId | undefined): void {
    const isAnswer = !message.method;
    const id = isAnswer ? (message.id ?? requestId) : message.id;

    // Some servers answer with the id as text.
    if (isAnswer) this.#pending.delete(Number(id) || (id as RequestId));
    this.#receive(id === undefined ? message : { ...message, id });
  }

  failAll(reason: string): void {
    for (const id of [...this.#pending.keys()]) this.#fail(id, reason);
  }

  #fail(id: RequestId | undefined, reason: string): void {
    if (id !== undefined && this.#pending.delete(id))
      this.#receive(createErrorResponse(id, reason));
  }
}
