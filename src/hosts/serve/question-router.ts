import type { Relay } from "../../runtime/host.ts";
import type { JsonObject } from "../../shared/json.ts";
import type { Exchange } from "./exchange.ts";

/** A client that can be reached between its requests. */
export interface Line {
  request(method: string, params: JsonObject, signal: AbortSignal): Promise<JsonObject>;
  log(params: JsonObject): void;
}

/** Takes what a server asks or says to the one client that it can be meant for. It never guesses. */
export class Switchboard implements Relay {
  readonly capabilities: JsonObject;
  /** Set when there is only ever one client, and it has a session. */
  soleLine: Line | undefined;
  onResourceNews: (server: string, method: string, params: JsonObject) => void = () => {};
  readonly #inFlight = new Map<string, Set<Exchange>>();
  /** Servers that asked for roots while a stateless client could not be asked. None has been used, so none has state. */
  readonly rootless = new Set<string>();
  #roots: JsonObject | undefined;

  constructor(capabilities: JsonObject) {
    this.capabilities = capabilities;
  }

  /** Counts the exchange as in flight at the server, until the work ends. */
  async during<T>(server: string, exchange: Exchange, work: Promise<T>): Promise<T> {
    const exchanges = this.#inFlight.get(server) ?? new Set();
    this.#inFlight.set(server, exchanges.add(exchange));
    return work.finally(() => exchanges.delete(exchange));
  }

  #lineTo(server: string): Line | undefined {
    const exchanges = [...(this.#inFlight.get(server) ?? [])];
    const clients = new Set(exchanges.map((exchange) => exchange.client.id ?? exchange));
    return this.soleLine ?? (clients.size === 1 ? exchanges.at(-1) : undefined);
  }

  async request(
    server: string,
    method: string,
    params: JsonObject,
    signal: AbortSignal,
  ): Promise<JsonObject> {
    const line = this.#lineTo(server);
    if (method === "roots/list") {
      if (line) this.#roots = await line.request(method, params, signal);
      if (this.#roots) return this.#roots;
      if (!this.#inFlight.has(server)) this.rootless.add(server);
    } else if (line) return line.request(method, params, signal);
    throw new Error("It is not clear which client to ask: none has a call here, or several have");
  }

  notify(server: string, method: string, params: JsonObject): void {
    if (method === "notifications/message")
      this.#lineTo(server)?.log({ ...params, logger: params.logger ?? server });
    else this.onResourceNews(server, method, params);
  }
}
