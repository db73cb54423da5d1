// Decides which client gets a server's question or log message.
//
// A stateless server says which request a question belongs to. Any other server doesn't, and neither kind says so of a
// log message. Those go to the one client whose call can have caused them. If several clients' calls can, nobody gets them.
import { RequestFailure } from "../../runtime/connection/connection.ts";
import type { QuestionOrigin, Requester } from "../../runtime/connection/session.ts";
import type { Relay } from "../../runtime/host.ts";
import type { JsonObject } from "../../shared/json.ts";
import type { Client, Exchange } from "./exchange.ts";
import { findMostVerbose } from "./log-levels.ts";

/** A way to send requests and log messages to one client. */
export interface ClientChannel {
  client: Client;
  request(method: string, params: JsonObject, signal: AbortSignal): Promise<JsonObject>;
  log(params: JsonObject): void;
}

interface ServerWork {
  running: Set<Exchange>;
  /** The clients whose calls were cancelled or timed out. The server may carry on with those, and never says when it is done. */
  abandonedBy: Set<object>;
}

const MAX_OPEN_PAGES = 1000;

const identify = (exchange: Exchange): object => exchange.client.id ?? exchange;

const isServersAnswer = (error: unknown): boolean =>
  error instanceof RequestFailure && typeof error.code === "number";

function findOnlyClient(
  exchanges: Exchange[],
  others: Iterable<object> = [],
): Exchange | undefined {
  const clients = new Set([...exchanges.map(identify), ...others]);

  return clients.size === 1 ? exchanges.at(-1) : undefined;
}

export class QuestionRouter implements Relay {
  readonly capabilities: JsonObject;
  /** The level that each client with a session has set, by its id. */
  readonly logLevels = new Map<object, string>();
  /** Set if there can be only one client, and that client has a session. Everything then goes to it. */
  onlyClient: ClientChannel | undefined;
  onResourceNotification: (server: string, method: string, params: JsonObject) => void = () => {};
  readonly #work = new Map<string, ServerWork>();
  readonly #serversToRestart = new Set<string>();
  /** The client that was sent to each web page, by the server and its id for that page. */
  readonly #openPages = new Map<string, Client>();
  #lastRoots: JsonObject | undefined;

  constructor(capabilities: JsonObject) {
    this.capabilities = capabilities;
  }

  createRequester(exchange: Exchange): Requester {
    const { client, meta } = exchange;

    return {
      capabilities: client.capabilities,
      meta,
      logLevel: findMostVerbose([client.logLevel, ...this.logLevels.values()]),
      request: (...question) => exchange.request(...question),
    };
  }

  /** Records that the exchange has a call running on the server, until `result` settles. */
  trackCall(server: string, exchange: Exchange, result: Promise<unknown>): void {
    const work = this.#work.get(server) ?? { running: new Set(), abandonedBy: new Set() };

    work.running.add(exchange);
    this.#work.set(server, work);

    result.then(
      () => work.running.delete(exchange),
      (error: unknown) => {
        work.running.delete(exchange);

        // Two such clients already rule out every client.
        if (!isServersAnswer(error) && work.abandonedBy.size < 2)
          work.abandonedBy.add(identify(exchange));
      },
    );
  }

  /** A server that has started anew carries on with nothing. */
  forgetAbandonedCalls(server: string): void {
    this.#work.get(server)?.abandonedBy.clear();
  }

  /** True once, when the server must start again before its next call, and no call would be lost by that. */
  takeRestart(server: string): boolean {
    return !this.#work.get(server)?.running.size && this.#serversToRestart.delete(server);
  }

  /** The server will say when the user is done with this page, and only this client may hear that. */
  rememberPage(server: string, { elicitationId }: JsonObject, client: Client): void {
    if (elicitationId === undefined) return;

    this.#openPages.set(JSON.stringify([server, elicitationId]), client);

    const [oldest = ""] = this.#openPages.keys();
    if (this.#openPages.size > MAX_OPEN_PAGES) this.#openPages.delete(oldest);
  }

  #findAskedClient(server: string): ClientChannel | undefined {
    const work = this.#work.get(server);
    if (this.onlyClient || !work) return this.onlyClient;

    // A call that waits for an answer asks nothing more meanwhile. So a question that is never answered blocks nobody.
    const running = [...work.running];
    const busy = running.filter((exchange) => !exchange.isAwaitingAnswer);

    return findOnlyClient(busy.length > 0 ? busy : running, work.abandonedBy);
  }

  async #askForRoots(server: string, params: JsonObject, signal: AbortSignal): Promise<JsonObject> {
    const client = this.#findAskedClient(server);

    if (client) this.#lastRoots = await client.request("roots/list", params, signal);
    if (this.#lastRoots) return this.#lastRoots;

    // It was started only to list its tools, so it loses nothing if a call starts it again and can ask then.
    if (!this.#work.has(server)) this.#serversToRestart.add(server);

    throw new Error("The client can be asked for its roots only while it has a call running");
  }

  async request(
    server: string,
    method: string,
    params: JsonObject,
    signal: AbortSignal,
    origin: QuestionOrigin | undefined,
  ): Promise<JsonObject> {
    if (origin?.requester) return origin.requester.request(method, params, signal, origin.key);
    if (method === "roots/list") return this.#askForRoots(server, params, signal);

    const channel = this.#findAskedClient(server);

    if (channel) {
      this.rememberPage(server, params, channel.client);

      return channel.request(method, params, signal);
    }

    const { running, abandonedBy } = this.#work.get(server) ?? {};
    if (!running?.size || !abandonedBy?.size)
      throw new Error(
        "It is not clear which client to ask: exactly one client must have a call running on this server",
      );

    this.#serversToRestart.add(server);

    throw new Error(
      "It is not clear which client to ask, since another client's cancelled call may still be running. Call again: the server will be restarted first",
    );
  }

  notify(server: string, method: string, params: JsonObject): void {
    if (method === "notifications/message") {
      const { running = [], abandonedBy } = this.#work.get(server) ?? {};
      const channel = this.onlyClient ?? findOnlyClient([...running], abandonedBy);

      channel?.log({ ...params, logger: params.logger ?? server });
    } else if (method === "notifications/elicitation/complete") {
      const key = JSON.stringify([server, params.elicitationId]);

      (this.#openPages.get(key) ?? this.onlyClient?.client)?.notify(method, params);
      this.#openPages.delete(key);
    } else if (method.startsWith("notifications/resources/")) {
      this.onResourceNotification(server, method, params);
    }
  }
}
