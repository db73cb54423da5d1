import type {
  Transport,
  TransportSendOptions,
} from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { isEmptyValue, type JsonObject, objectOr } from "../../shared/json.ts";
import { getErrorMessage } from "../../shared/problem.ts";
import { unmarkExactNumbers } from "./form-answers.ts";
import { maskMessage } from "./mask-message.ts";
import { repairMessage, simplifyNullableFields } from "./repair.ts";
import type { SessionHooks } from "./session.ts";

/** An SDK transport, with optional replacements for some of its methods. */
export interface TransportAdapter {
  transport: Transport;
  /** Gives `receive` the messages that bypass the transport's own `onmessage`. */
  start?(receive: (message: JsonObject) => void): Promise<void>;
  send?(message: JSONRPCMessage, options: TransportSendOptions | undefined): Promise<void>;
  close?(): Promise<void>;
}

/**
 * The SDK can't cancel a server's request whose id is 0, or answer one whose id is a fraction. It
 * sees such an id as a string with this prefix.
 */
const ALIAS_PREFIX = "mcp-manager:";

const PROGRESS_METHOD = "notifications/progress";
const LOG_METHOD = "notifications/message";

const toSafeId = (id: unknown): unknown =>
  typeof id === "number" && (id === 0 || !Number.isSafeInteger(id)) ? ALIAS_PREFIX + id : id;

function adaptForClient(message: JsonObject): JsonObject {
  const { id, method } = message;
  const params = objectOr(message.params);
  if (method === "notifications/cancelled")
    return { ...message, params: { ...params, requestId: toSafeId(params.requestId) } };

  return {
    ...message,
    ...(id !== undefined && { id: toSafeId(id) }),
    ...(method === "elicitation/create" && { params: simplifyNullableFields(params) }),
  };
}

type WireHooks = Pick<SessionHooks, "secrets" | "onTraffic" | "onNotification">;

interface OpenRequest {
  /** The id that the client gave it. */
  clientId: unknown;
  method: string;
}

/**
 * Sits between an SDK client and any transport. It logs each message, masks the secrets in what the
 * server sends, and repairs messages that the client would drop.
 */
export class Wire implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  /** The revision that was agreed on. */
  protocol = "";
  readonly #adapter: TransportAdapter;
  readonly #hooks: WireHooks;
  readonly #adaptResult: (result: JsonObject) => JsonObject;
  /** Each open request, by the id that it was sent with. */
  readonly #unanswered = new Map<string, OpenRequest>();
  #lastRequestId = 0;
  #hold: Promise<void> | undefined;
  /** An error that came with no id, and the requests that it may be about. */
  #unmatchedError: { error: unknown; candidates: string[] } | undefined;

  /** `adaptResult` turns each result into a form that this client accepts. */
  constructor(
    adapter: TransportAdapter,
    hooks: WireHooks,
    adaptResult: (result: JsonObject) => JsonObject = (result) => result,
  ) {
    this.#adapter = adapter;
    this.#hooks = hooks;
    this.#adaptResult = adaptResult;
  }

  /** Tells the stateless client to cancel a request by closing its stream. */
  get hasPerRequestStream(): boolean {
    return Reflect.get(this.#adapter.transport, "hasPerRequestStream") === true;
  }

  start(): Promise<void> {
    const { transport, start } = this.#adapter;
    const receive = (message: JsonObject): void => this.#receive(message);

    transport.onclose = () => this.onclose?.();
    transport.onmessage = receive;

    return start ? start(receive) : transport.start();
  }

  #receive(received: JsonObject): void {
    this.#hooks.onTraffic("←", received);

    const answered = this.#unanswered.get(String(received.id));
    const message = maskMessage(received, answered?.method, this.#hooks.secrets);

    // Log messages can come in floods. They bypass the SDK, which would validate each four times.
    if (message.method === LOG_METHOD) {
      this.#hooks.onNotification(LOG_METHOD, objectOr(message.params));
      return;
    }

    const repaired = repairMessage(message);
    if (repaired.error && repaired.id === undefined) {
      this.#unmatchedError = { error: repaired.error, candidates: [...this.#unanswered.keys()] };
    } else if (repaired.method) {
      this.#deliver(adaptForClient(repaired));
      if (repaired.method === PROGRESS_METHOD) this.#holdResponsesBriefly();
    } else {
      this.#deliverResponse(repaired);
    }

    this.#matchError();
  }

  /**
   * The SDKs handle a notification in a microtask, and a response at once.
   * So they would drop a call's last progress, if that came in the same chunk as its result.
   */
  #holdResponsesBriefly(): void {
    const hold = Promise.resolve().then(() => {
      if (this.#hold === hold) this.#hold = undefined;
    });

    this.#hold = hold;
  }

  #deliver(message: JsonObject): void {
    try {
      this.onmessage?.(message as JSONRPCMessage);
    } catch (error) {
      // The SDK throws on some messages, and an uncaught error here would make Pi exit.
      this.#hooks.onTraffic("←", { dropped: getErrorMessage(error) });
    }
  }

  /**
   * An error with no id belongs to the one candidate that is left when the others have been
   * answered.
   */
  #matchError(): void {
    if (!this.#unmatchedError) return;

    const { error, candidates } = this.#unmatchedError;
    const stillOpen = candidates.filter((id) => this.#unanswered.has(id));
    if (stillOpen.length > 1) return;

    this.#unmatchedError = undefined;

    for (const id of stillOpen) this.#deliverResponse({ id, error });
  }

  #deliverResponse({ id: sentAs, result, error }: JsonObject): void {
    const id = this.#unanswered.get(String(sentAs))?.clientId;
    if (!this.#unanswered.delete(String(sentAs))) return;

    const response = error
      ? { jsonrpc: "2.0", id, error }
      : { jsonrpc: "2.0", id, result: this.#adaptResult(objectOr(result)) };

    if (this.#hold) void this.#hold.then(() => this.#deliver(response));
    else this.#deliver(response);
  }

  /** Numbers requests from 1, and leaves out empty params. Some servers fail on anything else. */
  #adaptForServer(message: JsonObject): JsonObject {
    const { id, method, params } = message;
    if (!method) {
      const isAlias = typeof id === "string" && id.startsWith(ALIAS_PREFIX);
      return isAlias ? { ...message, id: Number(id.slice(ALIAS_PREFIX.length)) } : message;
    }

    if (method === "notifications/cancelled") {
      const { requestId } = objectOr(params);

      const [sentAs = ""] =
        [...this.#unanswered].find(([, request]) => request.clientId === requestId) ?? [];

      this.#unanswered.delete(sentAs);

      // A cancelled request gets no answer, so we can never tell whether the error belonged to it.
      if (this.#unmatchedError?.candidates.includes(sentAs)) this.#unmatchedError = undefined;

      return {
        ...message,
        params: { ...objectOr(params), requestId: Number(sentAs) || requestId },
      };
    }

    const outgoing: JsonObject = { jsonrpc: "2.0", method };
    if (!isEmptyValue(params)) outgoing.params = params;
    if (id === undefined) return outgoing;

    // A subscription keeps its id, because its notifications refer to that id.
    const sentAs = method === "subscriptions/listen" ? id : ++this.#lastRequestId;

    this.#unanswered.set(String(sentAs), { clientId: id, method: String(method) });

    outgoing.id = sentAs;

    return outgoing;
  }

  async send(clientMessage: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    const message = this.#adaptForServer(unmarkExactNumbers(clientMessage)) as JSONRPCMessage;

    this.#hooks.onTraffic("→", message);

    const { transport, send } = this.#adapter;

    try {
      await (send ? send(message, options) : transport.send(message, options));
    } catch (error) {
      if ("method" in message && "id" in message) this.#unanswered.delete(String(message.id));
      throw error;
    }
  }

  setProtocolVersion(version: string): void {
    this.protocol = version;
    this.#adapter.transport.setProtocolVersion?.(version);
  }

  close(): Promise<void> {
    return closeAdapter(this.#adapter);
  }
}

export const closeAdapter = ({ transport, close }: TransportAdapter): Promise<void> =>
  close ? close() : transport.close();
