import type { Relay } from "../../runtime/host.ts";
import type { JsonObject } from "../../shared/json.ts";
import type { Exchange } from "./exchange.ts";

/** A way to send requests and log messages to one client. */
export interface ClientChannel {
  request(method: string, params: JsonObject, signal: AbortSignal): Promise<JsonObject>;
  log(params: JsonObject): void;
}

/**
 * Routes a server's questions and log messages to a client. A server doesn't say which call caused them, so they go to
 * the one client that has a call running there. If several clients have, the router refuses rather than guess.
 */
export class QuestionRouter implements Relay {
  readonly capabilities: JsonObject;
  /** Set if there can be only one client, and that client has a session. Everything then goes to it. */
  onlyClient: ClientChannel | undefined;
  onResourceNotification: (server: string, method: string, params: JsonObject) => void = () => {};
  /**
   * Servers that asked for roots when no client could be asked. None of them has had a call yet, so each can be
   * restarted without losing any state.
   */
  readonly serversWithoutRoots = new Set<string>();
  readonly #inFlight = new Map<string, Set<Exchange>>();
  #lastRoots: JsonObject | undefined;

  constructor(capabilities: JsonObject) {
    this.capabilities = capabilities;
  }

  /** Records that the exchange has a call running on the server, until `work` ends. */
  async trackCall<T>(server: string, exchange: Exchange, work: Promise<T>): Promise<T> {
    const exchanges = this.#inFlight.get(server) ?? new Set();
    exchanges.add(exchange);
    this.#inFlight.set(server, exchanges);

    return work.finally(() => exchanges.delete(exchange));
  }

  #findClient(server: string): ClientChannel | undefined {
    if (this.onlyClient) return this.onlyClient;

    const exchanges = [...(this.#inFlight.get(server) ?? [])];
    const clients = new Set(exchanges.map((exchange) => exchange.client.id ?? exchange));

    return clients.size === 1 ? exchanges.at(-1) : undefined;
  }

  async request(
    server: string,
    method: string,
    params: JsonObject,
    signal: AbortSignal,
  ): Promise<JsonObject> {
    const client = this.#findClient(server);

    if (method === "roots/list") {
      if (client) this.#lastRoots = await client.request(method, params, signal);
      if (this.#lastRoots) return this.#lastRoots;
      if (!this.#inFlight.has(server)) this.serversWithoutRoots.add(server);
    } else if (client) {
      return client.request(method, params, signal);
    }

    throw new Error(
      "It is not clear which client to ask: exactly one client must have a call running on this server",
    );
  }

  notify(server: string, method: string, params: JsonObject): void {
    if (method === "notifications/message")
      this.#findClient(server)?.log({ ...params, logger: params.logger ?? server });
    else this.onResourceNotification(server, method, params);
  }
}
