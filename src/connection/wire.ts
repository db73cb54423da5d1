import type {
  Transport,
  TransportSendOptions,
} from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { isObject, type JsonObject, objectOr } from "../model/json.ts";
import { messageOf } from "../model/problem.ts";
import { repaired, withPlainFields } from "./repair.ts";
import type { SessionHooks } from "./session.ts";

/** A transport, with whatever its kind needs done differently. */
export interface Carrier {
  transport: Transport;
  /** It hands `receive` the messages that the transport doesn't. */
  start?(receive: (message: JsonObject) => void): Promise<void>;
  send?(message: JSONRPCMessage, options: TransportSendOptions | undefined): Promise<void>;
  close?(): Promise<void>;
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
  /** An error that came with no id, and the requests that it may be about. */
  #orphan: { error: unknown; suspects: unknown[] } | undefined;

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
    const { transport, start } = this.#carrier;
    const receive = (message: JsonObject): void => {
      this.#hooks.onTraffic("←", message);
      const mended = repaired(message);
      if (mended.error && mended.id === undefined)
        this.#orphan = { error: mended.error, suspects: [...this.#unanswered] };
      else this.#deliver(this.#mend(mended));
      this.#placeOrphan();
    };
    transport.onclose = () => this.onclose?.();
    transport.onmessage = receive;
    return start ? start(receive) : transport.start();
  }

  #deliver(message: JsonObject): void {
    if (message.method === undefined) this.#unanswered.delete(message.id);
    try {
      this.onmessage?.(message as JSONRPCMessage);
    } catch (error) {
      // The SDK throws on some messages, and an error let out here would exit Pi.
      this.#hooks.onTraffic("←", { dropped: messageOf(error) });
    }
  }

  /** The error is about the one request that is left once the others have their answers. */
  #placeOrphan(): void {
    const { error, suspects = [] } = this.#orphan ?? {};
    const open = suspects.filter((id) => this.#unanswered.has(id));
    if (open.length > 1) return;
    this.#orphan = undefined;
    for (const id of open) this.#deliver({ jsonrpc: "2.0", id, error });
  }

  #mend(message: JsonObject): JsonObject {
    const { id, method, params, result } = message;
    if (method === undefined)
      return isObject(result) ? { ...message, result: this.#adapt(result) } : message;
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
    // A cancelled request is never answered, so it can't be ruled out as the cause of an error.
    if (method === "notifications/cancelled") {
      const { requestId } = objectOr(params);
      this.#unanswered.delete(requestId);
      if (this.#orphan?.suspects.includes(requestId)) this.#orphan = undefined;
    }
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
