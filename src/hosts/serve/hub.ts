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
import type {
  ResourceListCache,
  RootsNotifier,
  ServerRequester,
  ToolCalling,
} from "../../runtime/interfaces.ts";
import { listServersVisibleToModel } from "../../runtime/tools/offer.ts";
import { listResourceServers } from "../../runtime/tools/resource-access.ts";
import { unlessAborted } from "../../shared/abort.ts";
import { arrayOr, fingerprint, type JsonObject, objectOr, stringOr } from "../../shared/json.ts";
import { getErrorMessage } from "../../shared/problem.ts";
import { type Client, type Exchange, ExchangeRunner } from "./exchange.ts";
import { ServedPrompts } from "./prompts.ts";
import type { QuestionRouter } from "./question-router.ts";
import { ServedResources } from "./resources.ts";
import { type NotifyUpdated, Subscriptions } from "./subscriptions.ts";
import { getListTimeout, ServedTools, type ToolOptions } from "./tools.ts";

export type ListKind = "tools" | "prompts" | "resources";
type RequestHandler = (params: JsonObject, exchange: Exchange) => Promise<JsonObject>;
export type HubManager = ToolCalling &
  ResourceListCache &
  ServerRequester &
  RootsNotifier & { applyOutsideChanges(): Promise<void> };

/** A key or a rule that was just saved must apply, but a burst of calls shouldn't check the files for each call. */
const CONFIG_CHECK_INTERVAL_MS = 25;
const ANNOUNCE_DELAY_MS = 50;
const DRAIN_TIMEOUT_MS = 1500;
const FIRST_LISTS_TIMEOUT_MS = 3000;

const CAPABILITIES = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  completions: {},
  logging: {},
};

/** Presents all of the user's servers as one MCP server, to any number of clients. */
export class Hub {
  /** Called when a list has changed. */
  readonly listeners = new Set<(kind: ListKind) => void>();
  readonly subscriptions: Subscriptions;
  readonly #manager: HubManager;
  readonly #router: QuestionRouter;
  readonly #tools: ServedTools;
  readonly #prompts: ServedPrompts;
  readonly #resources: ServedResources;
  readonly #exchanges = new ExchangeRunner();
  readonly #unanswered = new Set<Promise<unknown>>();
  #caughtUpAt = performance.now();
  #catchingUp: Promise<void> | undefined;

  constructor(manager: HubManager, router: QuestionRouter, options: ToolOptions) {
    this.#manager = manager;
    this.#router = router;
    this.#tools = new ServedTools(manager, router, options);
    this.#prompts = new ServedPrompts(manager);
    this.#resources = new ServedResources(manager);
    this.subscriptions = new Subscriptions(manager);

    router.onResourceNotification = (server, method, { uri }) => {
      if (method.endsWith("/updated"))
        this.subscriptions.notifySubscribers({ server, uri: String(uri) });
      else this.#announce("resources");
    };

    this.#announceListChanges();
  }

  #announce(kind: ListKind): void {
    for (const listener of this.listeners) listener(kind);
  }

  #announceListChanges(): void {
    const { store } = this.#manager;
    const computeSignatures = (): Record<ListKind, string> => ({
      tools: this.#tools.signature(),
      prompts: fingerprint(this.#prompts.list()),
      resources: listResourceServers(store.getState())
        .map(({ name }) => name)
        .join(),
    });
    let signatures = computeSignatures();
    let isCheckScheduled = false;

    const announceChanges = (): void => {
      const before = signatures;
      signatures = computeSignatures();
      isCheckScheduled = false;

      for (const kind of Object.keys(signatures) as ListKind[])
        if (signatures[kind] !== before[kind]) this.#announce(kind);
    };

    store.subscribe(({ servers }, before) => {
      if (servers === before.servers || isCheckScheduled) return;

      isCheckScheduled = true;
      setTimeout(announceChanges, ANNOUNCE_DELAY_MS).unref();
    });
  }

  async #applyOutsideChanges(): Promise<void> {
    if (performance.now() - this.#caughtUpAt > CONFIG_CHECK_INTERVAL_MS) {
      this.#caughtUpAt = performance.now();
      this.#catchingUp = this.#manager.applyOutsideChanges().catch(() => {});
    }
    await this.#catchingUp;
  }

  /** A server that is starting for the first time may turn out to have prompts or resources. */
  async #awaitFirstLists({ name }: Client): Promise<void> {
    const starting = listServersVisibleToModel(this.#manager.store.getState()).filter(
      ({ catalog, state }) => !catalog && state.kind === "connecting",
    );
    const timeoutMs = Math.min(getListTimeout(name), FIRST_LISTS_TIMEOUT_MS);
    if (starting.length > 0)
      await this.#manager.connectAll(starting, AbortSignal.timeout(timeoutMs));
  }

  async #subscribe(subscriber: object, uri: string, notify: NotifyUpdated): Promise<void> {
    await this.subscriptions.add(
      subscriber,
      uri,
      await this.#resources.resolveAddress(uri),
      notify,
    );
  }

  /** A stateless client subscribes to resources by naming them in its `subscriptions/listen` request. */
  async subscribeFromListenRequest(
    subscriber: object,
    { params }: JsonObject,
    notify: NotifyUpdated,
  ): Promise<void> {
    const uris = arrayOr(objectOr(objectOr(params).notifications).resourceSubscriptions);

    await Promise.allSettled(uris.map((uri) => this.#subscribe(subscriber, String(uri), notify)));
  }

  #forward(
    server: string,
    method: string,
    params: JsonObject,
    exchange: Exchange,
  ): Promise<JsonObject> {
    const { signal, onProgress } = exchange;
    const result = this.#manager.request(server, method, params, { signal, onProgress });

    return this.#router.trackCall(server, exchange, result);
  }

  #getPrompt(params: JsonObject, exchange: Exchange): Promise<JsonObject> {
    const { server, prompt } = this.#prompts.find(String(params.name));
    const serverParams = { name: prompt.name, arguments: params.arguments };

    return this.#forward(server, "prompts/get", serverParams, exchange);
  }

  async #readResource(params: JsonObject, exchange: Exchange): Promise<JsonObject> {
    const { server, uri } = await this.#resources.resolveAddress(String(params.uri));
    const { contents } = await this.#forward(server, "resources/read", { uri }, exchange);

    const restoreClientUri = (item: JsonObject): JsonObject =>
      (item.uri ?? uri) === uri ? { ...item, uri: params.uri } : item;

    return { contents: arrayOr(contents).map(objectOr).map(restoreClientUri) };
  }

  async #complete({ _meta, ...params }: JsonObject, exchange: Exchange): Promise<JsonObject> {
    const ref = objectOr(params.ref);
    const target =
      ref.type === "ref/prompt"
        ? this.#prompts.find(String(ref.name))
        : await this.#resources.resolveAddress(String(ref.uri));

    if (!this.#manager.server(target.server).catalog?.capabilities.completions)
      return { completion: { values: [] } };

    const serverRef = "prompt" in target ? { name: target.prompt.name } : { uri: target.uri };
    const serverParams = { ...params, ref: { ...ref, ...serverRef } };

    return this.#forward(target.server, "completion/complete", serverParams, exchange);
  }

  #createHandlers(server: Server): Record<string, RequestHandler> {
    const notify: NotifyUpdated = (uri) => void server.sendResourceUpdated({ uri }).catch(() => {});

    return {
      "tools/list": async (_, { client }) => ({ tools: await this.#tools.list(client.name) }),
      "tools/call": (params, exchange) =>
        this.#tools.call(String(params.name), objectOr(params.arguments), exchange),
      "prompts/list": async () => ({
        prompts: this.#prompts.list().map(({ name, prompt }) => ({ ...prompt, name })),
      }),
      "prompts/get": (params, exchange) => this.#getPrompt(params, exchange),
      "resources/list": async () => ({ resources: await this.#resources.list("resources") }),
      "resources/templates/list": async () => ({
        resourceTemplates: await this.#resources.list("resourceTemplates"),
      }),
      "resources/read": (params, exchange) => this.#readResource(params, exchange),
      "resources/subscribe": async ({ uri }) => {
        await this.#subscribe(server, String(uri), notify);
        return {};
      },
      "resources/unsubscribe": async ({ uri }) => {
        this.subscriptions.remove(server, String(uri));
        return {};
      },
      "completion/complete": (params, exchange) => this.#complete(params, exchange),
    };
  }

  /** Creates an SDK server for one session, or for one stateless request. `id` identifies the client. */
  createSdkServer(isStateless: boolean, id: object | undefined): Server {
    const server = new Server(CLIENT_INFO, {
      capabilities: CAPABILITIES,
      instructions: this.#tools.instructions() || undefined,
      jsonSchemaValidator: NO_VALIDATION,
    });
    server.setNotificationHandler("notifications/roots/list_changed", () =>
      this.#manager.notifyRootsChanged(),
    );

    const identifyClient = ({ mcpReq }: ServerContext): Client => {
      const envelope = objectOr(mcpReq.envelope);
      const info = objectOr(envelope[CLIENT_INFO_META_KEY] ?? server.getClientVersion());
      const capabilities = objectOr(
        envelope[CLIENT_CAPABILITIES_META_KEY] ?? server.getClientCapabilities(),
      );
      return { id, name: stringOr(info.name), capabilities, isStateless };
    };

    for (const [method, handle] of Object.entries(this.#createHandlers(server))) {
      server.setRequestHandler(method as "tools/call", async (request, context) => {
        const params = objectOr(request.params);
        const subject = `${method} ${params.name ?? params.uri}`;
        const work = async (exchange: Exchange): Promise<JsonObject> => {
          await this.#applyOutsideChanges();
          if (!method.startsWith("tools/")) await this.#awaitFirstLists(exchange.client);
          return handle(params, exchange);
        };

        const answer = this.#exchanges
          .run(identifyClient(context), context, subject, work)
          .catch(throwProtocolError);
        this.#unanswered.add(answer);
        return answer.finally(() => this.#unanswered.delete(answer)) as never;
      });
    }

    return server;
  }

  /** Waits briefly for the answers to requests that a client sent just before it closed our input. */
  async waitForPendingAnswers(): Promise<void> {
    await setImmediate();
    const answered = Promise.allSettled(this.#unanswered);
    await unlessAborted(answered, AbortSignal.timeout(DRAIN_TIMEOUT_MS)).catch(() => {});
    await setImmediate();
  }

  /** Tells a connected client whenever a list changes, until it disconnects. */
  notifyOfListChanges(server: Server): void {
    const listener = (kind: ListKind): void =>
      void server.notification({ method: `notifications/${kind}/list_changed` }).catch(() => {});

    this.listeners.add(listener);
    server.onclose = () => {
      this.listeners.delete(listener);
      this.subscriptions.remove(server);
    };
  }
}

/** An error from one of the user's servers keeps its code and data. */
function throwProtocolError(error: unknown): never {
  if (error instanceof ProtocolError) throw error;

  const { code, data } =
    error instanceof RequestFailure ? error : { code: undefined, data: undefined };
  throw new ProtocolError(
    typeof code === "number" ? code : ProtocolErrorCode.InternalError,
    getErrorMessage(error),
    data,
  );
}
