import { setImmediate } from "node:timers/promises";
import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { RequestFailure } from "../../runtime/connection/connection.ts";
import { CLIENT_INFO, NO_VALIDATION } from "../../runtime/connection/session.ts";
import type { Calling, Listings, Requests, Roots } from "../../runtime/interfaces.ts";
import { resourceServers, visibleServers } from "../../runtime/tools/offer.ts";
import { unlessAborted } from "../../shared/abort.ts";
import { arrayOr, fingerprint, type JsonObject, objectOr, stringOr } from "../../shared/json.ts";
import { messageOf } from "../../shared/problem.ts";
import { type Client, type Exchange, Exchanges } from "./exchange.ts";
import { ServedPrompts } from "./prompts.ts";
import type { Switchboard } from "./question-router.ts";
import { ServedResources } from "./resources.ts";
import { Subscriptions } from "./subscriptions.ts";
import { patienceOf, ServedTools, type ToolOptions } from "./tools.ts";

export type ListKind = "tools" | "prompts" | "resources";
export type HubManager = Calling & Listings & Requests & Roots & { catchUp(): Promise<void> };

/** A key or a rule that was saved a moment ago counts, without a look at the files for each call of a burst. */
const FRESH_MS = 25;
const ANNOUNCE_MS = 50;
const DRAIN_MS = 1500;
const FIRST_LISTS_MS = 3000;

const CAPABILITIES = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  completions: {},
  logging: {},
};

/** All of the user's servers as one, for any number of clients. */
export class Hub {
  /** Each is told when a list has changed. */
  readonly listeners = new Set<(kind: ListKind) => void>();
  readonly subscriptions: Subscriptions;
  readonly #manager: HubManager;
  readonly #switchboard: Switchboard;
  readonly #tools: ServedTools;
  readonly #prompts: ServedPrompts;
  readonly #resources: ServedResources;
  readonly #exchanges = new Exchanges();
  readonly #unanswered = new Set<Promise<unknown>>();
  #caughtUpAt = performance.now();
  #catchingUp: Promise<void> | undefined;

  constructor(manager: HubManager, switchboard: Switchboard, options: ToolOptions) {
    this.#manager = manager;
    this.#switchboard = switchboard;
    this.#tools = new ServedTools(manager, switchboard, options);
    this.#prompts = new ServedPrompts(manager);
    this.#resources = new ServedResources(manager);
    this.subscriptions = new Subscriptions(manager);
    manager.calls.listen(({ request, result }) => {
      result.then(
        ({ content }) => this.#resources.noteLinks(request.server, content),
        () => {},
      );
    });
    switchboard.onResourceNews = (server, method, { uri }) => {
      if (method.endsWith("/updated")) this.subscriptions.updated({ server, uri: String(uri) });
      else this.#announce("resources");
    };
    this.#followLists();
  }

  #announce(kind: ListKind): void {
    for (const listener of this.listeners) listener(kind);
  }

  #followLists(): void {
    const { store } = this.#manager;
    const signatures = (): Record<ListKind, string> => ({
      tools: this.#tools.signature(),
      prompts: fingerprint(this.#prompts.all()),
      resources: resourceServers(store.getState())
        .map(({ name }) => name)
        .join(),
    });
    let [known, isDue] = [signatures(), false];
    const compare = (): void => {
      const before = known;
      [known, isDue] = [signatures(), false];
      for (const kind of Object.keys(known) as ListKind[])
        if (known[kind] !== before[kind]) this.#announce(kind);
    };
    store.subscribe(({ servers }, before) => {
      if (servers === before.servers || isDue) return;
      isDue = true;
      setTimeout(compare, ANNOUNCE_MS).unref();
    });
  }

  async #catchUp(): Promise<void> {
    if (performance.now() - this.#caughtUpAt > FRESH_MS) {
      this.#caughtUpAt = performance.now();
      this.#catchingUp = this.#manager.catchUp().catch(() => {});
    }
    await this.#catchingUp;
  }

  /** Any server that is starting for the first time may have prompts or resources. */
  async #awaitFirstLists({ name }: Client): Promise<void> {
    const starting = visibleServers(this.#manager.store.getState()).filter(
      ({ catalog, state }) => !catalog && state.kind === "connecting",
    );
    const patience = Math.min(patienceOf(name), FIRST_LISTS_MS);
    if (starting.length > 0)
      await this.#manager.connectAll(starting, AbortSignal.timeout(patience));
  }

  async subscribe(subscriber: object, uri: string, tell: (uri: string) => void): Promise<void> {
    await this.subscriptions.add(subscriber, uri, await this.#resources.addressOf(uri), tell);
  }

  /** A stateless client names the resources that it wants news of when it starts to listen. */
  async subscribeFor(
    subscriber: object,
    { params }: JsonObject,
    tell: (uri: string) => void,
  ): Promise<void> {
    const uris = arrayOr(objectOr(objectOr(params).notifications).resourceSubscriptions);
    await Promise.allSettled(uris.map((uri) => this.subscribe(subscriber, String(uri), tell)));
  }

  #forward(
    server: string,
    method: string,
    params: JsonObject,
    exchange: Exchange,
  ): Promise<JsonObject> {
    const { signal, onProgress } = exchange;
    return this.#switchboard.during(
      server,
      exchange,
      this.#manager.request(server, method, params, { signal, onProgress }),
    );
  }

  #handlers(
    server: Server,
  ): Record<string, (params: JsonObject, exchange: Exchange) => Promise<JsonObject>> {
    const [prompts, resources] = [this.#prompts, this.#resources];
    const tell = (uri: string): void => void server.sendResourceUpdated({ uri }).catch(() => {});
    return {
      "tools/list": async (_, { client }) => ({ tools: await this.#tools.list(client.name) }),
      "tools/call": (params, exchange) =>
        this.#tools.call(String(params.name), objectOr(params.arguments), exchange),
      "prompts/list": async () => ({
        prompts: prompts.all().map(({ name, prompt }) => ({ ...prompt, name })),
      }),
      "prompts/get": (params, exchange) => {
        const { server: owner, prompt } = prompts.named(String(params.name));
        return this.#forward(
          owner,
          "prompts/get",
          { name: prompt.name, arguments: params.arguments },
          exchange,
        );
      },
      "resources/list": async () => ({ resources: await resources.list("resources") }),
      "resources/templates/list": async () => ({
        resourceTemplates: await resources.list("resourceTemplates"),
      }),
      "resources/read": async (params, exchange) => {
        const { server: owner, uri } = await resources.addressOf(String(params.uri));
        const { contents } = await this.#forward(owner, "resources/read", { uri }, exchange);
        const asAsked = (item: JsonObject): JsonObject =>
          (item.uri ?? uri) === uri ? { ...item, uri: params.uri } : item;
        return { contents: arrayOr(contents).map(objectOr).map(asAsked) };
      },
      "resources/subscribe": ({ uri }) =>
        this.subscribe(server, String(uri), tell).then(() => ({})),
      "resources/unsubscribe": async ({ uri }) => {
        this.subscriptions.remove(server, String(uri));
        return {};
      },
      "completion/complete": async ({ _meta, ref: given, ...rest }, exchange) => {
        const ref = objectOr(given);
        const found =
          ref.type === "ref/prompt"
            ? prompts.named(String(ref.name))
            : await resources.addressOf(String(ref.uri));
        if (!this.#manager.server(found.server).catalog?.capabilities.completions)
          return { completion: { values: [] } };
        const own = "prompt" in found ? { name: found.prompt.name } : { uri: found.uri };
        return this.#forward(
          found.server,
          "completion/complete",
          { ...rest, ref: { ...ref, ...own } },
          exchange,
        );
      },
    };
  }

  /** An SDK server for one session, or for one stateless request. `id` tells whose requests are one client's. */
  serverFor(isStateless: boolean, id: object | undefined): Server {
    const server = new Server(CLIENT_INFO, {
      capabilities: CAPABILITIES,
      instructions: this.#tools.instructions() || undefined,
      jsonSchemaValidator: NO_VALIDATION,
    });
    server.setNotificationHandler("notifications/roots/list_changed", () =>
      this.#manager.tellRootsChanged(),
    );
    const clientOf = ({ mcpReq }: ServerContext): Client => {
      const envelope = objectOr(mcpReq.envelope);
      const info = objectOr(envelope[CLIENT_INFO_META_KEY] ?? server.getClientVersion());
      const capabilities = objectOr(
        envelope[CLIENT_CAPABILITIES_META_KEY] ?? server.getClientCapabilities(),
      );
      return { id, name: stringOr(info.name), capabilities, isStateless };
    };
    for (const [method, handle] of Object.entries(this.#handlers(server))) {
      server.setRequestHandler(method as "tools/call", async (request, context) => {
        const params = objectOr(request.params);
        const subject = `${method} ${params.name ?? params.uri}`;
        const work = async (exchange: Exchange): Promise<JsonObject> => {
          await this.#catchUp();
          if (!method.startsWith("tools/")) await this.#awaitFirstLists(exchange.client);
          return handle(params, exchange);
        };
        const answer = this.#exchanges
          .run(clientOf(context), context, subject, work)
          .catch(asProtocolError);
        this.#unanswered.add(answer);
        return answer.finally(() => this.#unanswered.delete(answer)) as never;
      });
    }
    return server;
  }

  /** Gives the requests that a client sent just before it closed our input a moment to be answered. */
  async drained(): Promise<void> {
    await setImmediate();
    const answered = Promise.allSettled(this.#unanswered);
    await unlessAborted(answered, AbortSignal.timeout(DRAIN_MS)).catch(() => {});
    await setImmediate();
  }

  /** Keeps a client that stays connected told of changes, until it goes. */
  keepTold(server: Server): void {
    const listener = (kind: ListKind): void =>
      void server.notification({ method: `notifications/${kind}/list_changed` }).catch(() => {});
    this.listeners.add(listener);
    server.onclose = () => {
      this.listeners.delete(listener);
      this.subscriptions.remove(server);
    };
  }
}

/** A server's own error keeps its code. */
function asProtocolError(error: unknown): never {
  if (error instanceof ProtocolError) throw error;
  const { code, data } =
    error instanceof RequestFailure ? error : { code: undefined, data: undefined };
  throw new ProtocolError(
    typeof code === "number" ? code : ProtocolErrorCode.InternalError,
    messageOf(error),
    data,
  );
}
