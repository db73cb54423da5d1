import { entryOf, ownerOf, storedKeys, withKeys } from "../config/key-owner.ts";
import type { Config } from "../config/loader.ts";
import { connectionKey, resolveRoots, type Scope } from "../config/resolve.ts";
import { chooseRoots } from "../config/roots.ts";
import {
  type Definition,
  isActive,
  restingState,
  type Server,
  type ServerConfig,
} from "../config/server.ts";
import { unlessAborted } from "../shared/abort.ts";
import type { Catalog } from "../shared/catalog.ts";
import { fingerprint, type JsonObject } from "../shared/json.ts";
import { type CacheKey, CatalogCache } from "./catalog/cache.ts";
import type { ClientFeatures } from "./client-features/client-features.ts";
import { toRootsResult, USUAL_CAPABILITIES, withRoots } from "./client-features/client-features.ts";
import { Connection } from "./connection/connection.ts";
import { startsWithPi } from "./connection/lifecycle.ts";
import type { Setup } from "./connection/setup.ts";
import type { Host } from "./host.ts";
import { Logbook } from "./logbook.ts";
import { dispatch, type ManagerStore, updateServer } from "./store/store.ts";

/** Which servers connect without being asked: none, those whose lifecycle says so, or every enabled one. */
export type StartPolicy = "none" | "lazy" | "all";

interface Member {
  /** Names the connection settings, and the cache entry that goes with them. */
  key: CacheKey;
  config: ServerConfig;
  /** Absent while the server is turned off. */
  connection?: Connection;
  /** Its resources, as they were last listed for a client. */
  resources?: JsonObject | undefined;
}

/** Servers offer other tools to a client that can sample or elicit, so the capabilities are part of the key. */
function cacheKeys(config: ServerConfig, scope: Scope): (capabilities: JsonObject) => CacheKey {
  const connection = connectionKey(config, scope);
  return (capabilities) => ({
    list: fingerprint([scope.server, connection, capabilities]),
    server: fingerprint([scope.server, config.target]),
  });
}

/** Keeps one connection for each enabled server, in step with the config. */
export class Fleet {
  readonly logbook: Logbook;
  policy: StartPolicy = "none";
  /** Servers that stay idle until they are used, whatever the policy: importing starts nothing. */
  readonly dormant = new Set<string>();
  readonly #host: Host;
  readonly #store: ManagerStore;
  readonly #features: ClientFeatures;
  readonly #cache: CatalogCache;
  readonly #work = new Set<Promise<unknown>>();
  /** The end of each server's last connection, which its next one waits for. */
  readonly #endings = new Map<string, Promise<void>>();
  /** Connections that the policy has already started once. */
  readonly #launched = new WeakSet<Connection>();
  #members = new Map<string, Member>();
  #attempts = 0;

  constructor(host: Host, store: ManagerStore, features: ClientFeatures) {
    this.#host = host;
    this.#store = store;
    this.#features = features;
    this.#cache = new CatalogCache(host.places);
    this.logbook = new Logbook(store, host.places);
  }

  connection(name: string): Connection | undefined {
    return this.#members.get(name)?.connection;
  }

  /** Applies a config. Only servers whose connection settings changed are restarted. */
  reconcile({
    servers: definitions,
    unreadProfile,
    chosenProfile,
    alsoChosen,
    questionSettings,
    ...rest
  }: Config): void {
    const before = { members: this.#members, servers: this.#store.getState().servers };
    const servers = new Map<string, Server>();
    const stored = storedKeys(this.#host.places);
    this.#members = new Map();
    for (const definition of definitions) {
      const { name } = definition;
      servers.set(
        name,
        this.#admit(definition, rest, stored, before.members.get(name), before.servers.get(name)),
      );
    }
    for (const [name, { connection }] of before.members) {
      if (connection && connection !== this.connection(name)) this.#dismiss(name, connection);
    }
    this.#store.setState({ ...rest, servers });
    this.launch();
  }

  #admit(
    given: Definition,
    { trust, settings }: Pick<Config, "trust" | "settings">,
    stored: Scope["keys"],
    member?: Member,
    known?: Server,
  ): Server {
    const { name, config } = given;
    const { keys, definition } = withKeys(given, stored, this.#host.places);
    const resting = { ...definition, state: restingState(definition), attempt: ++this.#attempts };
    if (!config || !definition.trusted) return resting;
    const scope = this.#scopeOf(definition, keys, trust);
    const roots = chooseRoots(config, scope);
    const capabilities = this.#features.capabilities(config, settings, roots);
    const keyWith = cacheKeys(config, scope);
    const key = keyWith(capabilities);
    const isSame = member?.key.list === key.list && known !== undefined;
    if (isSame && member.connection && isActive(definition)) {
      // Exposures and Pi's tools are worked out again only for a new config object.
      if (fingerprint(member.config) !== fingerprint(config)) member.config = config;
      this.#members.set(name, member);
      const { state, attempt, catalog, signedIn } = known;
      return { ...definition, config: member.config, state, attempt, catalog, signedIn, roots };
    }
    const next: Member = { key, config };
    if (isActive(definition))
      next.connection = new Connection(this.#setupFor(next, scope, capabilities));
    this.#members.set(name, next);
    if (isSame) return { ...resting, roots, catalog: known.catalog };
    // Each client of `serve` can do other things. Until its own list is known, another host's starts nothing.
    const others = this.#host.relay ? USUAL_CAPABILITIES : [];
    const catalog = others.reduce(
      (found: Catalog | undefined, each) =>
        found ?? this.#cache.read(keyWith(withRoots(each, roots))),
      this.#cache.read(key),
    );
    return { ...resting, roots, catalog };
  }

  #scopeOf({ name, origin }: Definition, keys: Scope["keys"], trust: { trusted: boolean }): Scope {
    const { places } = this.#host;
    return { server: name, keys, places, source: origin.source, projectTrusted: trust.trusted };
  }

  /** What a server's values are resolved with. `added` are keys that are not stored yet. */
  scopeOf(server: Definition, added: Record<string, string> = {}): Scope {
    const { places } = this.#host;
    const { keys } = withKeys(server, storedKeys(places), places, Object.keys(added));
    const owner = ownerOf(entryOf(server), places);
    const unstored = Object.entries(added).map(([name, value]) => ({
      ...owner,
      id: name,
      name,
      value,
    }));
    const all = Array.isArray(keys) ? [...unstored, ...keys] : keys;
    return this.#scopeOf(server, all, this.#store.getState().trust);
  }

  /** Runs a server once with another config, in its running copy's place, and gives what it then offers. */
  async tryOut(config: ServerConfig, scope: Scope, signal: AbortSignal): Promise<Catalog> {
    const { server: name } = scope;
    const capabilities = this.#features.capabilities(
      config,
      this.#store.getState().settings,
      chooseRoots(config, scope),
    );
    const key = cacheKeys(config, scope)(capabilities);
    const [running, over] = [this.connection(name), Promise.withResolvers<void>()];
    const wasUp = this.#store.getState().servers.get(name)?.state.kind === "connected";
    const before = Promise.all([this.#endings.get(name), running?.stop()]).then(() => {});
    this.#endings.set(name, over.promise);
    this.#track(over.promise);
    let listed: Catalog | undefined;
    const trial = new Connection({
      ...this.#setupFor({ key, config }, scope, capabilities),
      known: () => undefined,
      predecessor: () => before,
      onEvent() {},
      onCatalog: (catalog, cacheable) => {
        listed = catalog;
        // So the new version needs no second start once it is saved.
        this.#track(this.#cache.write(key, catalog, cacheable));
      },
    });
    try {
      await unlessAborted(trial.connect(), signal);
      return listed as Catalog;
    } finally {
      await trial.close();
      await before;
      over.resolve();
      if (wasUp && this.policy === "all") running?.connect().catch(() => {});
    }
  }

  #setupFor(member: Member, scope: Scope, capabilities: JsonObject): Setup {
    const [host, name] = [this.#host, scope.server];
    const { target } = member.config;
    const provider =
      target.kind !== "stdio" && target.auth.kind === "provider" ? target.auth.provider : undefined;
    return {
      name,
      scope,
      capabilities,
      config: () => member.config,
      answer: async (method, ...rest) => {
        const { config } = member;

        // A server can ask although it was offered none.
        if (method === "roots/list" && (config.roots || !capabilities.roots))
          return toRootsResult(resolveRoots(config.roots || [], scope, { run: () => "" }));

        return this.#features.answer(name, config, method, ...rest);
      },
      providerToken: (id) => host.providerToken(id),
      clientDocuments:
        host.clientDocuments ?? ((suffix) => `https://pi.dev/oauth${suffix}/client.json`),
      signInHelp: host.signInHelp(name, provider),
      known: () => this.#store.getState().servers.get(name)?.catalog,
      stopsWhenIdle: () => this.policy === "lazy",
      predecessor: () => this.#endings.get(name),
      nextAttempt: () => ++this.#attempts,
      onEvent: (event) => dispatch(this.#store, name, event),
      onCatalog: (catalog, cacheable) => this.#learn(name, member.key, catalog, cacheable),
      onLog: (...line) => this.logbook.add(name, ...line),
      onNews: host.relay && ((...news) => host.relay?.notify(name, ...news)),
      keepAlive: (work) => this.#track(work),
    };
  }

  #learn(name: string, key: CacheKey, catalog: Catalog, cacheable: boolean): void {
    this.#track(this.#cache.write(key, catalog, cacheable));
    const known = this.#store.getState().servers.get(name)?.catalog;
    const gist = ({ tools, ...rest }: Catalog): string =>
      fingerprint([
        tools.map((tool) => tool.fingerprint),
        rest.prompts,
        rest.instructions,
        rest.capabilities,
        rest.warnings,
        rest.signedIn,
        rest.version,
      ]);
    if (!known || gist(known) !== gist(catalog)) updateServer(this.#store, name, { catalog });
  }

  keptResources(name: string): JsonObject | undefined {
    const member = this.#members.get(name);
    if (member) member.resources ??= this.#cache.readResources(member.key);
    return member?.resources;
  }

  keepResources(name: string, lists: JsonObject): void {
    const member = this.#members.get(name);
    const text = JSON.stringify(lists);
    if (!member || text === JSON.stringify(member.resources)) return;
    member.resources = lists;
    if (member.connection?.secrets.saved.knownWords(text) === text)
      this.#track(this.#cache.writeResources(member.key, lists));
  }

  /** Drops a server's list of tools, here and for every other host. */
  forget(name: string): void {
    const member = this.#members.get(name);
    if (member) {
      member.resources = undefined;
      this.#track(this.#cache.forget(member.key));
    }
    updateServer(this.#store, name, { catalog: undefined });
  }

  #dismiss(name: string, connection: Connection): void {
    const ending = Promise.all([this.#endings.get(name), connection.close()]).then(() => {});
    this.#endings.set(name, ending);
    this.#track(ending);
  }

  #track(work: Promise<unknown>): void {
    const settled = work.catch(() => {}).finally(() => this.#work.delete(settled));
    this.#work.add(settled);
  }

  /** Starts the servers that the policy wants running, once each. */
  launch(): void {
    for (const server of this.#store.getState().servers.values()) {
      const connection = this.connection(server.name);
      if (!connection || !isActive(server) || this.policy === "none") continue;
      connection.schedule();
      const isWanted =
        this.policy === "all" || startsWithPi(server.config, server.catalog !== undefined);
      if (!isWanted || this.#launched.has(connection) || this.dormant.has(server.name)) continue;
      this.#launched.add(connection);
      connection.connect().catch(() => {});
    }
  }

  /** Resolves once no process is left and everything that must be saved is. */
  async close(): Promise<void> {
    for (const [name, { connection }] of this.#members)
      if (connection) this.#dismiss(name, connection);
    this.#members.clear();
    while (this.#work.size > 0) await Promise.all(this.#work);
    this.logbook.flush();
  }
}
