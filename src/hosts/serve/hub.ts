import type {
  ResourceListCache,
  RootsNotifier,
  SkillSource,
  ToolCalling,
} from "../../runtime/interfaces.ts";
import { checkIsNoClosedSkillFile, listOfferedSkills } from "../../runtime/skills/access.ts";
import { listServersVisibleToModel } from "../../runtime/tools/offer.ts";
import { listResourceServers } from "../../runtime/tools/resource-access.ts";
import { arrayOr, fingerprint, type JsonObject, objectOr } from "../../shared/json.ts";
import type { Client, Exchange } from "./exchange.ts";
import { ServedPrompts } from "./prompts.ts";
import type { QuestionRouter } from "./question-router.ts";
import { ServedResources } from "./resources.ts";
import { ServedSkills } from "./skills.ts";
import { type NotifyUpdated, Subscriptions } from "./subscriptions.ts";
import { ServedCalls } from "./tool-calls.ts";
import { getListTimeout, ServedTools, type ToolOptions } from "./tools.ts";

export type ListKind = "tools" | "prompts" | "resources";

export const CORE_METHODS = [
  "tools/list",
  "tools/call",
  "prompts/list",
  "prompts/get",
  "resources/list",
  "resources/templates/list",
  "resources/read",
  "resources/subscribe",
  "resources/unsubscribe",
  "completion/complete",
  "logging/setLevel",
] as const;
export const SKILL_METHODS = ["skills/list", "skills/get", "resources/directory/read"] as const;
export type ServedMethod = (typeof CORE_METHODS | typeof SKILL_METHODS)[number];

type HubManager = ToolCalling &
  ResourceListCache &
  SkillSource &
  RootsNotifier & { applyOutsideChanges(): Promise<void> };

/** A key or a rule that was just saved must apply, but a burst of calls shouldn't check the files for each call. */
const CONFIG_CHECK_INTERVAL_MS = 25;
const ANNOUNCE_DELAY_MS = 50;
const FIRST_LISTS_TIMEOUT_MS = 3000;

/** Answers clients' requests from the servers of one manager. */
export class Hub {
  /** Called when a list has changed. */
  onListChanged: (kind: ListKind) => void = () => {};
  readonly subscriptions: Subscriptions;
  readonly #manager: HubManager;
  readonly #router: QuestionRouter;
  readonly #tools: ServedTools;
  readonly #prompts: ServedPrompts;
  readonly #resources: ServedResources;
  readonly #skills: ServedSkills;
  readonly #calls: ServedCalls;
  #caughtUpAt = performance.now();
  #catchingUp: Promise<void> | undefined;

  constructor(manager: HubManager, router: QuestionRouter, options: ToolOptions) {
    this.#manager = manager;
    this.#router = router;
    this.#resources = new ServedResources(manager);
    this.#tools = new ServedTools(manager, this.#resources, options);
    this.#calls = new ServedCalls(
      manager,
      router,
      { tools: this.#tools, resources: this.#resources },
      options,
    );
    this.#prompts = new ServedPrompts(manager);
    this.#skills = new ServedSkills(manager, this.#resources);
    this.subscriptions = new Subscriptions(manager);

    router.onResourceNotification = (server, method, { uri }) => {
      if (method.endsWith("/updated"))
        this.subscriptions.notifySubscribers({ server, uri: String(uri) });
      else this.onListChanged("resources");
    };

    manager.store.subscribe(({ servers }, before) => {
      if (servers === before.servers) return;

      for (const { name, attempt } of servers.values())
        if (attempt !== before.servers.get(name)?.attempt) router.forgetAbandonedCalls(name);
    });

    this.#announceListChanges();
  }

  instructions(): string {
    return this.#tools.instructions();
  }

  notifyRootsChanged(): void {
    this.#manager.notifyRootsChanged();
  }

  /** A server that starts later gets the level with its first request. */
  #passOnLogLevel(exchange: Exchange): JsonObject {
    const level = this.#router.createRequester(exchange).logLevel;

    for (const { name, state, catalog } of this.#manager.servers())
      if (state.kind === "connected" && catalog?.capabilities.logging)
        this.#manager.request(name, "logging/setLevel", { level }).catch(() => {});

    return {};
  }

  #announceListChanges(): void {
    const { store } = this.#manager;
    const computeSignatures = (): Record<ListKind, string> => ({
      tools: this.#tools.signature(),
      prompts: fingerprint(this.#prompts.list()),
      resources: [
        ...listResourceServers(store.getState()).map(({ name }) => name),
        ...listOfferedSkills(store.getState()).map(({ skill }) => skill.uri),
      ].join(),
    });
    let signatures = computeSignatures();
    let isCheckScheduled = false;

    const announceChanges = (): void => {
      const before = signatures;
      signatures = computeSignatures();
      isCheckScheduled = false;

      for (const kind of Object.keys(signatures) as ListKind[])
        if (signatures[kind] !== before[kind]) this.onListChanged(kind);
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

  async #forward(
    server: string,
    method: string,
    params: JsonObject,
    exchange: Exchange,
  ): Promise<JsonObject> {
    if (this.#router.takeRestart(server)) await this.#manager.stop(server);

    const { signal, onProgress } = exchange;
    const requester = this.#router.createRequester(exchange);
    const result = this.#manager.request(server, method, params, { signal, onProgress, requester });

    this.#router.trackCall(server, exchange, result);

    return result;
  }

  async #getPrompt(params: JsonObject, exchange: Exchange): Promise<JsonObject> {
    const { server, prompt } = this.#prompts.find(String(params.name));
    const serverParams = { name: prompt.name, arguments: params.arguments };
    const result = await this.#forward(server, "prompts/get", serverParams, exchange);

    const messages = arrayOr(result.messages)
      .map(objectOr)
      .map((message) => ({
        ...message,
        content: this.#resources.rewriteBlock(server, objectOr(message.content)),
      }));

    return { ...result, messages };
  }

  async #readResource(params: JsonObject, exchange: Exchange): Promise<JsonObject> {
    const { server, uri } = await this.#resources.resolveAddress(String(params.uri));
    const { contents, _meta } = await this.#forward(server, "resources/read", { uri }, exchange);

    checkIsNoClosedSkillFile(this.#manager.server(server), uri);
    if (uri.startsWith("ui://")) this.#tools.apps.markOpened(server);

    const toClientUri = (itemUri: unknown): unknown =>
      (itemUri ?? uri) === uri
        ? params.uri
        : this.#resources.toClientUri({ server, uri: String(itemUri) });

    return {
      _meta,
      contents: arrayOr(contents)
        .map(objectOr)
        .map((item) => ({ ...item, uri: toClientUri(item.uri) })),
    };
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

  async answer(method: ServedMethod, params: JsonObject, exchange: Exchange): Promise<JsonObject> {
    const { client } = exchange;

    await this.#applyOutsideChanges();
    if (/^(?:prompts|resources|skills|completion)\//.test(method))
      await this.#awaitFirstLists(client);

    switch (method) {
      case "tools/list":
        return { tools: await this.#tools.list(client) };
      case "tools/call":
        return this.#calls.call(String(params.name), objectOr(params.arguments), exchange);
      case "prompts/list":
        return { prompts: this.#prompts.declare() };
      case "prompts/get":
        return this.#getPrompt(params, exchange);
      case "resources/list":
        return { resources: await this.#resources.list("resources") };
      case "resources/templates/list":
        return { resourceTemplates: await this.#resources.list("resourceTemplates") };
      case "resources/read":
        return this.#readResource(params, exchange);
      case "resources/subscribe":
        await this.#subscribe(client.id ?? exchange, String(params.uri), (uri) =>
          client.notify("notifications/resources/updated", { uri }),
        );
        return {};
      case "resources/unsubscribe":
        this.subscriptions.remove(client.id ?? exchange, String(params.uri));
        return {};
      case "resources/directory/read":
        return this.#skills.readFolder(params, exchange.signal);
      case "skills/list":
        return this.#skills.list();
      case "skills/get":
        return this.#skills.get(String(params.uri), exchange.signal);
      case "completion/complete":
        return this.#complete(params, exchange);
      case "logging/setLevel":
        return this.#passOnLogLevel(exchange);
    }
  }
}
