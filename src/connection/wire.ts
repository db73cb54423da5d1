import type {
  Transport,
  TransportSendOptions,
} from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { isObject, type JsonObject, objectOr } from "../model/json.ts";
import { withPlainFields } from "./repair.ts";
import type { SessionHooks } from "./session.ts";

/** A transport, with whatever its kind needs done differently. */
export interface Carrier {
  transport: Transport;
  start?(): Promise<void>;
  send?(message: JSONRPCMessage, options: TransportSendOptions | undefined): Promise<void>;
  close?(): Promise<void>;
  onMessage?(message: JSONRPCMessage): void;
  onError?(error: Error): void;
}

/** The SDK takes a cancellation of request 0 for one with no id, so inside it that request has this one. */
const ZERO = "mcp-manager:0";

/** Stands between a client and any transport. It shows the hooks each message, and mends what the client would drop. */
export class Wire implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  /** The revision that was agreed on. */
  protocol = "";
  readonly #carrier: Carrier;
  readonly #hooks: Pick<SessionHooks, "onTraffic">;
  readonly #adapt: (result: JsonObject) => JsonObject;
  readonly #unanswered = new Set<unknown>();

  /** `adapt` makes each result one that this client takes. */
  constructor(
    carrier: Carrier,
    hooks: Pick<SessionHooks, "onTraffic">,
    adapt: (result: JsonObject) => JsonObject = (result) => result,
  ) {
    this.#carrier = carrier;
    this.#hooks = hooks;
    this.#adapt = adapt;
  }

  /** Tells the stateless client to cancel a request by closing its stream. */
  get hasPerRequestStream(): boolean {
    return Reflect.get(this.#carrier.transport, "hasPerRequestStream") === true;
  }

  start(): Promise<void> {
    const { transport, start, onMessage, onError } = this.#carrier;
    transport.onclose = () => this.onclose?.();
    transport.onerror = onError;
    transport.onmessage = (message) => {
      this.#hooks.onTraffic("←", message);
      const mended = this.#mend(message as JsonObject) as JSONRPCMessage;
      onMessage?.(mended);
      this.onmessage?.(mended);
    };
    return start ? start() : transport.start();
  }

  #mend(message: JsonObject): JsonObject {
    const { id, method, params, result, error } = message;
    if (method === undefined) {
      // An error with no id can only be about the one request that is open.
      const [only, other] = this.#unanswered;
      const answered = id ?? (error && other === undefined ? only : undefined);
      this.#unanswered.delete(answered);
      return { ...message, id: answered, ...(isObject(result) && { result: this.#adapt(result) }) };
    }
    if (method === "notifications/cancelled" && objectOr(params).requestId === 0)
      return { ...message, params: { ...objectOr(params), requestId: ZERO } };
    return {
      ...message,
      ...(id === 0 && { id: ZERO }),
      ...(method === "elicitation/create" && { params: withPlainFields(objectOr(params)) }),
    };
  }

  async send(given: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    const { id, method, params } = given as JsonObject;
    const message = id === ZERO ? { ...given, id: 0 } : given;
    if (method === "notifications/cancelled") this.#unanswered.delete(objectOr(params).requestId);
    if (method && id !== undefined) this.#unanswered.add(id);
    this.#hooks.onTraffic("→", message);
    const { transport, send } = this.#carrier;
    await (send ? send(message, options) : transport.send(message, options)).catch(
      (error: unknown) => {
        if (method) this.#unanswered.delete(id);
        throw error;
      },
    );
  }

  setProtocolVersion(version: string): void {
    this.protocol = version;
    this.#carrier.transport.setProtocolVersion?.(version);
  }

  close(): Promise<void> {
    return closeCarrier(this.#carrier);
  }
}

export const closeCarrier = ({ transport, close }: Carrier): Promise<void> =>
  close ? close() : transport.close();
