import {
  getKeyOwner,
  getServerEntry,
  resolveServerKeys,
  tryReadKeys,
} from "../config/key-owner.ts";
import { withFolderMemo } from "../config/launch-guard/folder-memo.ts";
import type { Config } from "../config/loader.ts";
import { computeConnectionKey, type ResolveContext, resolveRoots } from "../config/resolve.ts";
import { chooseRoots } from "../config/roots.ts";
import {
  type Definition,
  getStateFromConfig,
  isActive,
  type Server,
  type ServerConfig,
} from "../config/server.ts";
import { unlessAborted } from "../shared/abort.ts";
import type { Catalog } from "../shared/catalog.ts";
import { fingerprint, type JsonObject } from "../shared/json.ts";
import { type CacheKey, CatalogCache, fingerprintCatalog } from "./catalog/cache.ts";
import type { ClientFeatures } from "./client-features/client-features.ts";
import { toRootsResult, USUAL_CAPABILITIES, withRoots } from "./client-features/client-features.ts";
import { Connection } from "./connection/connection.ts";
import { startsWithPi } from "./connection/lifecycle.ts";
import type { Secrets } from "./connection/secrets.ts";
import type { ConnectionSetup } from "./connection/setup.ts";
import type { Host } from "./host.ts";
import { holdForMissingInputs } from "./missing-inputs.ts";
import { Reviews } from "./review/reviews.ts";
import { ServerLogs } from "./server-logs.ts";
import { applyServerEvent, type ManagerStore, updateServer } from "./store/store.ts";

/**
 * Which servers start before they are used: none, those whose lifecycle says so, or all enabled
 * ones.
 */
export type StartPolicy = "none" | "lazy" | "all";

interface ManagedServer {
  /** A digest of the connection settings. It also names the cache entry. */
  key: CacheKey;
  config: ServerConfig;
  /** Absent while the server is turned off. */
  connection?: Connection;
  /** The server's resources, as last listed for a client of `serve`. */
  resources?: JsonObject | undefined;
}

/**
 * The key includes our capabilities, because a server may offer more tools to a client that can
 * sample or elicit.
 */
function createCacheKeyBuilder(
  config: ServerConfig,
  scope: ResolveContext,
): (capabilities: JsonObject) => CacheKey {
  const connection = computeConnectionKey(config, scope);

  return (capabilities) => ({
    list: fingerprint([scope.server, connection, capabilities]),
    server: fingerprint([scope.server, config.target]),
  });
}

/** Keeps one connection for each enabled server, and follows changes to the config. */
export class ConnectionPool {
  readonly logs: ServerLogs;
  readonly reviews: Reviews;
  policy: StartPolicy = "none";
  /** Servers that stay idle until they are used, whatever the policy, such as imported ones. */
  readonly startOnlyWhenUsed = new Set<string>();
  readonly #host: Host;
  readonly #store: ManagerStore;
  readonly #features: ClientFeatures;
  readonly #cache: CatalogCache;
  readonly #pendingWork = new Set<Promise<unknown>>();
  /** Resolves when a server's last connection has stopped. Its next one waits for that. */
  readonly #lastStops = new Map<string, Promise<void>>();
  /** Connections that the policy has already started once. */
  readonly #launched = new WeakSet<Connection>();
  /** Those of the connection that last listed each server's tools. */
  readonly #secrets = new Map<string, Secrets>();
  #managed = new Map<string, ManagedServer>();
  #attempts = 0;

  constructor(host: Host, store: ManagerStore, features: ClientFeatures) {
    this.#host = host;
    this.#store = store;
    this.#features = features;
    this.#cache = new CatalogCache(host.places);
    this.logs = new ServerLogs(store, host.places);
    this.reviews = new Reviews(
      host.places,
      (name, text) => this.#secrets.get(name)?.forDescriptions.redactKnownWords(text) ?? text,
    );
  }

  connection(name: string): Connection | undefined {
    return this.#managed.get(name)?.connection;
  }

  /** Applies a config. Only servers whose connection settings changed are restarted. */
  reconcile({
    servers: definitions,
    unreadProfile,
    chosenProfile,
    alsoChosen,
    questionSettings,
    project,
    ...sharedState
  }: Config): void {
    const before = { managed: this.#managed, servers: this.#store.getState().servers };
    const servers = new Map<string, Server>();
    const allKeys = tryReadKeys(this.#host.places);

    this.#managed = new Map();
    this.reviews.reload();

    withFolderMemo(() => {
      for (const definition of definitions) {
        const { name } = definition;

        const server = this.#registerServer(
          definition,
          sharedState,
          allKeys,
          before.managed.get(name),
          before.servers.get(name),
        );

        servers.set(name, this.reviews.apply(server, server.listed));
      }
    });

    for (const [name, { connection }] of before.managed) {
      if (connection && connection !== this.connection(name))
        this.#closeConnection(name, connection);
    }

    this.#store.setState({ ...sharedState, servers });
    this.startWantedServers();
  }

  /** Registers a server, and gives its record. An unchanged server keeps its connection. */
  #registerServer(
    loaded: Definition,
    { trust, settings }: Pick<Config, "trust" | "settings">,
    allKeys: ResolveContext["keys"],
    managed?: ManagedServer,
    known?: Server,
  ): Server {
    const { name, config } = loaded;
    const { keys, definition: withKeys } = resolveServerKeys(loaded, allKeys, this.#host.places);
    const definition = holdForMissingInputs(withKeys, this.#createScope(withKeys, keys, trust));
    const resting = {
      ...definition,
      state: getStateFromConfig(definition),
      attempt: ++this.#attempts,
    };
    if (!config || !definition.trusted) return resting;

    const scope = this.#createScope(definition, keys, trust);
    const roots = chooseRoots(config, scope);
    const capabilities = this.#features.capabilities(config, settings, roots);
    const buildCacheKey = createCacheKeyBuilder(config, scope);
    const key = buildCacheKey(capabilities);
    const hasSameConnection = managed?.key.list === key.list && known !== undefined;
    if (hasSameConnection && managed.connection && isActive(definition)) {
      // Keep the old object if nothing changed, because a new one makes us rebuild the tools.
      if (fingerprint(managed.config) !== fingerprint(config)) managed.config = config;
      this.#managed.set(name, managed);

      const { state, attempt, listed, signedIn } = known;

      return { ...definition, config: managed.config, state, attempt, listed, signedIn, roots };
    }

    const next: ManagedServer = { key, config };
    if (isActive(definition))
      next.connection = new Connection(this.#createSetup(next, scope, capabilities));
    this.#managed.set(name, next);
    if (hasSameConnection) return { ...resting, roots, listed: known.listed };

    // A new client of `serve` may have capabilities that no cached catalog was listed with.
    // Use another host's catalog until its own is known, so that listing tools starts no server.
    let listed = this.#cache.read(key);

    for (const usual of this.#host.relay ? USUAL_CAPABILITIES : [])
      listed ??= this.#cache.read(buildCacheKey(withRoots(usual, roots)));

    return { ...resting, roots, listed };
  }

  #createScope(
    { name, origin }: Definition,
    keys: ResolveContext["keys"],
    trust: { trusted: boolean },
  ): ResolveContext {
    const { places } = this.#host;
    return { server: name, keys, places, source: origin.source, projectTrusted: trust.trusted };
  }

  /** What is needed to resolve a server's values. `added` holds keys that are not stored yet. */
  createResolveScope(server: Definition, added: Record<string, string> = {}): ResolveContext {
    const { places } = this.#host;
    const { keys } = resolveServerKeys(server, tryReadKeys(places), places, Object.keys(added));
    const owner = getKeyOwner(getServerEntry(server), places);

    const unstored = Object.entries(added).map(([name, value]) => ({
      ...owner,
      id: name,
      name,
      value,
    }));

    const combinedKeys = Array.isArray(keys) ? [...unstored, ...keys] : keys;

    return this.#createScope(server, combinedKeys, this.#store.getState().trust);
  }

  /**
   * Runs a server once with another config, and gives its catalog. The running copy is stopped
   * meanwhile.
   */
  async runTrial(
    config: ServerConfig,
    scope: ResolveContext,
    signal: AbortSignal,
    otherCapabilities?: JsonObject,
  ): Promise<Catalog> {
    const { server: name } = scope;
    const roots = chooseRoots(config, scope);
    const capabilities = otherCapabilities
      ? withRoots(otherCapabilities, roots)
      : this.#features.capabilities(config, this.#store.getState().settings, roots);

    const key = createCacheKeyBuilder(config, scope)(capabilities);
    const running = this.connection(name);
    const trialEnded = Promise.withResolvers<void>();
    const wasConnected = this.#store.getState().servers.get(name)?.state.kind === "connected";
    const before = Promise.all([this.#lastStops.get(name), running?.stop()]).then(() => {});

    this.#lastStops.set(name, trialEnded.promise);
    this.#track(trialEnded.promise);

    let listed: Catalog | undefined;

    const trial: Connection = new Connection({
      ...this.#createSetup({ key, config }, scope, capabilities),
      knownCatalog: () => undefined,
      previousStop: () => before,
      onEvent() {},
      onCatalog: (catalog, cacheable) => {
        listed = catalog;
        this.#secrets.set(name, trial.secrets);
        // Cache it now, so that the server needs no second start when this config is saved.
        this.#track(this.#cache.write(key, catalog, cacheable));
      },
    });

    try {
      await unlessAborted(trial.connect("trial"), signal);
      return listed as Catalog;
    } finally {
      await trial.close();
      await before;
      trialEnded.resolve();
      if (wasConnected && this.policy === "all") running?.connect().catch(() => {});
    }
  }

  #createSetup(
    managed: ManagedServer,
    scope: ResolveContext,
    capabilities: JsonObject,
  ): ConnectionSetup {
    const host = this.#host;
    const name = scope.server;
    const { target } = managed.config;

    const provider =
      target.kind !== "stdio" && target.auth.kind === "provider" ? target.auth.provider : undefined;

    return {
      name,
      scope,
      capabilities,
      config: () => managed.config,
      answer: async (method, params, signal, origin) => {
        const { config } = managed;

        // Some servers ask for roots although we didn't offer any.
        if (method === "roots/list" && (config.roots || !capabilities.roots))
          return toRootsResult(
            resolveRoots(config.roots || [], scope, { readCommandOutput: () => "" }),
          );

        return this.#features.answer(name, config, method, params, signal, origin);
      },
      providerToken: (id) => host.providerToken(id),
      clientDocuments:
        host.clientDocuments ?? ((suffix) => `https://pi.dev/oauth${suffix}/client.json`),
      signInHelp: host.describeHowToSignIn(name, provider),
      knownCatalog: () => this.#store.getState().servers.get(name)?.listed,
      stopsWhenIdle: () => this.policy === "lazy",
      previousStop: () => this.#lastStops.get(name),
      nextAttempt: () => ++this.#attempts,
      onEvent: (event) => applyServerEvent(this.#store, name, event),
      onCatalog: (catalog, cacheable) => this.#storeCatalog(name, managed, catalog, cacheable),
      onLog: (channel, describe) => this.logs.add(name, channel, describe),
      onRelayedNotification:
        host.relay && ((...notification) => host.relay?.notify(name, ...notification)),
      delayShutdown: (work) => this.#track(work),
    };
  }

  #storeCatalog(name: string, managed: ManagedServer, catalog: Catalog, cacheable: boolean): void {
    const known = this.#store.getState().servers.get(name)?.listed;
    const hasChanged = !known || fingerprintCatalog(known) !== fingerprintCatalog(catalog);

    if (managed.connection) this.#secrets.set(name, managed.connection.secrets);
    if (known) this.reviews.recordTools(name, known.tools);
    if (hasChanged) this.reviews.recordTools(name, catalog.tools);

    this.#track(this.#cache.write(managed.key, catalog, cacheable));
    if (hasChanged) this.#setListed(name, catalog);
  }

  #setListed(name: string, listed: Catalog | undefined): void {
    const server = this.#store.getState().servers.get(name);
    const config = this.#managed.get(name)?.config ?? server?.config;

    if (server) updateServer(this.#store, name, this.reviews.apply({ ...server, config }, listed));
  }

  readCachedResources(name: string): JsonObject | undefined {
    const managed = this.#managed.get(name);
    if (managed) managed.resources ??= this.#cache.readResources(managed.key);

    return managed?.resources;
  }

  cacheResources(name: string, lists: JsonObject): void {
    const managed = this.#managed.get(name);
    const text = JSON.stringify(lists);
    if (!managed || text === JSON.stringify(managed.resources)) return;

    managed.resources = lists;

    const isCacheable = managed.connection?.secrets.forDescriptions.redactKnownWords(text) === text;
    if (isCacheable) this.#track(this.#cache.writeResources(managed.key, lists));
  }

  /** Drops a server's catalog, from the store and from the cache that all hosts share. */
  forgetCatalog(name: string): void {
    const managed = this.#managed.get(name);
    if (managed) {
      managed.resources = undefined;
      this.#track(this.#cache.forget(managed.key));
    }

    this.#setListed(name, undefined);
  }

  #closeConnection(name: string, connection: Connection): void {
    const stopped = Promise.all([this.#lastStops.get(name), connection.close()]).then(() => {});

    this.#lastStops.set(name, stopped);
    this.#track(stopped);
  }

  #track(work: Promise<unknown>): void {
    const settled = work.catch(() => {}).finally(() => this.#pendingWork.delete(settled));
    this.#pendingWork.add(settled);
  }

  /** Starts the servers that the policy wants running, once each. */
  startWantedServers(): void {
    for (const server of this.#store.getState().servers.values()) {
      const connection = this.connection(server.name);
      if (!connection || !isActive(server) || this.policy === "none") continue;

      connection.resetTimers();

      const isWanted =
        this.policy === "all" || startsWithPi(server.config, server.catalog !== undefined);

      if (!isWanted || this.#launched.has(connection) || this.startOnlyWhenUsed.has(server.name))
        continue;

      this.#launched.add(connection);
      connection.connect().catch(() => {});
    }
  }

  /** Resolves when every server has stopped, and every pending write has finished. */
  async close(): Promise<void> {
    for (const [name, { connection }] of this.#managed)
      if (connection) this.#closeConnection(name, connection);

    this.#managed.clear();

    while (this.#pendingWork.size > 0) await Promise.all(this.#pendingWork);

    this.logs.flush();
  }
}
