import type {
  Transport,
  TransportSendOptions,
} from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { compact, isObject, type JsonObject, objectOr } from "../../shared/json.ts";
import { messageOf } from "../../shared/problem.ts";
import { unmarkExactNumbers } from "./form-answers.ts";
import { maskMessage } from "./mask-message.ts";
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

/** The SDK can't have a server's request cancelled if its id is 0, nor answer one with a fraction. So they get this. */
const ALIAS = "mcp-manager:";

const LOG = "notifications/message";

const aliasOf = (id: unknown): unknown =>
  typeof id === "number" && (id === 0 || !Number.isSafeInteger(id)) ? ALIAS + id : id;

function forClient(message: JsonObject): JsonObject {
  const { id, method } = message;
  const params = objectOr(message.params);
  if (method === "notifications/cancelled")
    return { ...message, params: { ...params, requestId: aliasOf(params.requestId) } };
  return {
    ...message,
    ...(id !== undefined && { id: aliasOf(id) }),
    ...(method === "elicitation/create" && { params: withPlainFields(params) }),
  };
}

type WireHooks = Pick<SessionHooks, "secrets" | "onTraffic" | "onNotification">;

interface OpenRequest {
  /** The id that the client gave it. */
  clientId: unknown;
  method: string;
}

/**
 * Stands between a client and any transport. It shows the hooks each message, masks the secrets in what the server
 * sends, and mends what the client would drop.
 */
export class Wire implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  /** The revision that was agreed on. */
  protocol = "";
  readonly #carrier: Carrier;
  readonly #hooks: WireHooks;
  readonly #adapt: (result: JsonObject) => JsonObject;
  /** Each open request, by the id that it was sent with. */
  readonly #unanswered = new Map<string, OpenRequest>();
  #sent = 0;
  /** An error that came with no id, and the requests that it may be about. */
  #orphan: { error: unknown; suspects: string[] } | undefined;

  /** `adapt` makes each result one that this client takes. */
  constructor(
    carrier: Carrier,
    hooks: WireHooks,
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
    const receive = (received: JsonObject): void => {
      this.#hooks.onTraffic("←", received);

      const answered = this.#unanswered.get(String(received.id));
      const message = maskMessage(received, answered?.method, this.#hooks.secrets);

      // The SDK would check each of a flood of these four times over, and then only hand it on.
      if (message.method === LOG) {
        this.#hooks.onNotification(LOG, objectOr(message.params));
        return;
      }
      const mended = repaired(message);
      if (mended.error && mended.id === undefined)
        this.#orphan = { error: mended.error, suspects: [...this.#unanswered.keys()] };
      else if (mended.method) this.#deliver(forClient(mended));
      else this.#answer(mended);
      this.#placeOrphan();
    };
    transport.onclose = () => this.onclose?.();
    transport.onmessage = receive;
    return start ? start(receive) : transport.start();
  }

  #deliver(message: JsonObject): void {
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
    for (const id of open) this.#answer({ jsonrpc: "2.0", id, error });
  }

  #answer({ result, ...message }: JsonObject): void {
    const id = this.#unanswered.get(String(message.id))?.clientId;
    if (!this.#unanswered.delete(String(message.id))) return;
    this.#deliver({ ...message, id, ...(isObject(result) && { result: this.#adapt(result) }) });
  }

  /** Requests are numbered from 1, and have no empty params: the SDKs' other forms each trip some server. */
  #forServer({ params, ...message }: JsonObject): JsonObject {
    const { id, method } = message;
    if (!method) {
      const isAlias = typeof id === "string" && id.startsWith(ALIAS);
      return isAlias ? { ...message, id: Number(id.slice(ALIAS.length)) } : message;
    }
    if (method === "notifications/cancelled") {
      const { requestId } = objectOr(params);
      const [sentAs = ""] =
        [...this.#unanswered].find(([, own]) => own.clientId === requestId) ?? [];
      this.#unanswered.delete(sentAs);
      // It is never answered now, so it can't be ruled out as the cause of an error.
      if (this.#orphan?.suspects.includes(sentAs)) this.#orphan = undefined;
      return {
        ...message,
        params: { ...objectOr(params), requestId: Number(sentAs) || requestId },
      };
    }
    const whole = { ...message, ...compact({ params }) };
    if (id === undefined) return whole;
    // A subscription's notifications name it by its id.
    const sentAs = method === "subscriptions/listen" ? id : ++this.#sent;
    this.#unanswered.set(String(sentAs), { clientId: id, method: String(method) });
    return { ...whole, id: sentAs };
  }

  async send(given: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    const message = this.#forServer(unmarkExactNumbers(given)) as JSONRPCMessage;
    this.#hooks.onTraffic("→", message);
    const { transport, send } = this.#carrier;
    await (send ? send(message, options) : transport.send(message, options)).catch(
      (error: unknown) => {
        if ("method" in message && "id" in message) this.#unanswered.delete(String(message.id));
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
