import { setTimeout as sleep } from "node:timers/promises";
import { tidyUp } from "../changes/tidy.ts";
import { computeLaunchKey } from "../config/approved-commands.ts";
import type { Drafts } from "../config/drafts.ts";
import { type Config, ConfigLoader } from "../config/loader.ts";
import { RegisteredServers } from "../config/registered.ts";
import { findAcceptedPath } from "../config/review/accepted-project.ts";
import { getLockPath } from "../config/review/locks.ts";
import { getReviewedToolsPath } from "../config/review/reviewed-tools.ts";
import type { Server } from "../config/server.ts";
import {
  applySessionChoices,
  findProfileProblem,
  listPausedServers,
  toPausedName,
} from "../config/session-choices.ts";
import { PAUSED_VARIABLE, PROFILE_VARIABLE } from "../config/session-variables.ts";
import { getSkillChoicesPath } from "../config/skill-choices.ts";
import { editTargets, fileSources, type Targets } from "../config/sources.ts";
import { piSettingsPath, type TrustHints, trustPath } from "../config/trust.ts";
import type { Policy } from "../policy/types.ts";
import { getKeyStorePath } from "../secrets/keys/store.ts";
import { unlessAborted } from "../shared/abort.ts";
import type { Tool } from "../shared/catalog.ts";
import type { Ask } from "../shared/dialog.ts";
import type { Places } from "../shared/files/places.ts";
import { readFileStamp } from "../shared/files/read.ts";
import { hasAbandonedTransaction } from "../shared/files/transaction/pending.ts";
import { tryWriteOwnTextNow } from "../shared/files/write.ts";
import type { JsonObject } from "../shared/json.ts";
import { Failure } from "../shared/problem.ts";
import { credentialsPath } from "./auth/credentials.ts";
import { openInBrowser } from "./browser.ts";
import { Calls } from "./calls/calls.ts";
import { deleteCachedSecrets } from "./catalog/cache.ts";
import { ClientFeatures } from "./client-features/client-features.ts";
import { type Connection, SupersededStart } from "./connection/connection.ts";
import type { RequestOptions } from "./connection/session.ts";
import { ConnectionPool, type StartPolicy } from "./connection-pool.ts";
import type { Host } from "./host.ts";
import type {
  AlwaysAllow,
  ConfigContext,
  Connections,
  ServerRequester,
  ToolCalling,
  UserChannel,
} from "./interfaces.ts";
import type { StartMode } from "./launch/npx-start.ts";
import { PendingCommands } from "./pending-commands.ts";
import { Records } from "./records.ts";
import { createNotRunnableFailure, createUnknownServerFailure } from "./server-failures.ts";
import { SignIns } from "./sign-ins.ts";
import { createManagerStore, type ManagerStore } from "./store/store.ts";
import type { Watcher } from "./watcher.ts";

/**
 * We poll with `stat`, because file watchers miss changes: some don't follow links, and some
 * don't see a file that is replaced, or that doesn't exist yet.
 */
const POLL_MS = 400;

/**
 * An editor that is saving a file leaves it empty or missing for a moment. We wait this long
 * before reading it, so that its servers aren't stopped.
 */
const EDITOR_SAVE_MS = 50;

/**
 * Owns the store, and feeds it from the config files and the connections. Creating a manager
 * reads files, and starts no server.
 */
export class Manager
  implements ToolCalling, Connections, ConfigContext, ServerRequester, UserChannel
{
  readonly host: Host;
  readonly places: Places;
  readonly store: ManagerStore = createManagerStore();
  readonly targets: Targets;
  readonly registered = new RegisteredServers();
  readonly pendingCommands: PendingCommands;
  readonly connections: ConnectionPool;
  readonly calls: Calls;
  readonly signIns: SignIns;
  readonly records: Records;
  /** Asks the user on a server's behalf. Undefined when there is no user. */
  readonly ask: Ask | undefined;
  readonly #closing = new AbortController();
  readonly #loader: ConfigLoader;
  /** All are checked for changes, since we learn which are in use only by reading them. */
  readonly #possibleConfigFiles: string[];
  readonly #acceptedPath: string;
  #stamps = { config: "", credentials: "" };
  #pollTimer: NodeJS.Timeout | undefined;
  readonly #pendingSaves = new Set<Promise<unknown>>();
  #recovery: Promise<void> | undefined;
  #hasSaved = false;
  #trustWasSetHere = false;
  #closed: Promise<void> | undefined;
  #watcher: Promise<Watcher> | undefined;

  constructor(host: Host, alwaysAllow: AlwaysAllow) {
    const features = new ClientFeatures(host, this.closing);

    this.host = host;
    this.places = host.places;
    this.ask = features.ask;
    this.#loader = new ConfigLoader(host.places, tryWriteOwnTextNow);
    this.#possibleConfigFiles = fileSources(host.places, {}).flatMap(({ path, format }) =>
      format === "servers" ? path : [],
    );
    this.targets = editTargets(host.places);
    this.#acceptedPath = findAcceptedPath(host.places);
    this.pendingCommands = new PendingCommands(host.places);

    this.connections = new ConnectionPool(host, this.store, features);
    this.calls = new Calls(this, alwaysAllow);
    this.signIns = new SignIns(this);
    this.records = new Records(this);

    this.reload();
  }

  get closing(): AbortSignal {
    return this.#closing.signal;
  }

  /** Starts servers by this policy, now and after every edit. Also begins to watch for outside edits. */
  start(policy: StartPolicy): void {
    if (this.closing.aborted) return;

    this.pendingCommands.startHolding();
    this.connections.policy = policy;
    this.connections.startWantedServers();

    this.#pollTimer ??= setInterval(
      () => void this.applyOutsideChanges().catch(() => {}),
      POLL_MS,
    ).unref();
    void this.signIns.sync();
    void this.recover();
  }

  #readConfigStamp(): string {
    const { places } = this;
    const paths = new Set([
      ...this.#possibleConfigFiles,
      ...this.store.getState().sources.map(({ path }) => path),
    ]);

    const { user, project, private: privateSource } = this.targets;
    const reviewFiles = [
      ...[user, project, privateSource].map((source) => getLockPath(source, places)),
      getReviewedToolsPath(places),
      getSkillChoicesPath(places),
      this.#acceptedPath,
    ];

    const stamps = [
      ...paths,
      ...reviewFiles,
      getKeyStorePath(places),
      trustPath(places),
      piSettingsPath(places),
    ].map(readFileStamp);

    return [...stamps, ...this.#loader.lostFolders.listMissing()].join();
  }

  #getTrustHints(): TrustHints {
    const { flag, pi } = this.host.trust();
    // Pi keeps its answer until it restarts, but the user has just given a newer one.
    return { flag, pi: this.#trustWasSetHere ? undefined : pi };
  }

  reload(): void {
    if (this.closing.aborted) return;

    this.#stamps.config = this.#readConfigStamp();

    const registered = this.registered.read(this.host.registered?.() ?? []);
    const loaded = this.#loader.load(this.#getTrustHints(), registered);

    const config = applySessionChoices(
      this.pendingCommands.holdNewCommands(loaded),
      this.places.env,
    );

    const hostServers = config.servers.filter((server) => !this.host.omits?.(server));
    const servers = this.host.rules?.restrictServers(hostServers, this.places) ?? hostServers;

    this.connections.reconcile({ ...config, servers });
  }

  loadDraft(drafts: Drafts, asIfTrusted: boolean): Config {
    const registered = this.registered.read(this.host.registered?.() ?? [], drafts);
    const assumesTrust = asIfTrusted && !this.store.getState().trust.trusted;

    return this.#loader.load(
      assumesTrust ? { flag: true } : this.#getTrustHints(),
      registered,
      drafts,
    );
  }

  addRenameQuestions(server: string, policy: Policy, tools: Tool[]): Policy {
    return this.connections.reviews.addRenameQuestions(server, policy, tools);
  }

  waitForSave(save: Promise<unknown>): void {
    const settled = save.catch(() => {}).finally(() => this.#pendingSaves.delete(settled));
    this.#pendingSaves.add(settled);
  }

  async deleteCachesWithSecrets(secrets: string[]): Promise<void> {
    await deleteCachedSecrets(this.places, secrets);
  }

  reloadAfterSave(paths: string[], approved: Set<string>, isLastStep: boolean): void {
    this.#hasSaved = true;
    this.#trustWasSetHere ||= paths.includes(trustPath(this.places));
    this.pendingCommands.accept(approved);
    if (!isLastStep) this.reload();
  }

  /** Whether any change has been saved through this manager. */
  get hasSaved(): boolean {
    return this.#hasSaved;
  }

  /** Finishes or takes back a change that a crash interrupted. The outcome goes to `saveNotices`. */
  async recover(): Promise<void> {
    if (this.closing.aborted || !hasAbandonedTransaction(this.places)) return this.#recovery;

    this.#recovery ??= import("../changes/queue.ts")
      .then(({ recoverInterrupted }) => recoverInterrupted(this))
      .then(() => this.reload())
      .finally(() => {
        this.#recovery = undefined;
      });
    this.waitForSave(this.#recovery);

    return this.#recovery;
  }

  /** Applies outside edits and sign-ins, if there are any. */
  async applyOutsideChanges(): Promise<void> {
    await this.recover();
    if (this.#readConfigStamp() !== this.#stamps.config || this.host.rules?.haveChanged()) {
      await sleep(EDITOR_SAVE_MS);
      this.reload();
    }

    // A change of config can also change which sign-ins apply.
    const credentials = this.#stamps.config + readFileStamp(credentialsPath(this.places));
    if (credentials === this.#stamps.credentials) return;

    this.#stamps.credentials = credentials;
    await this.signIns.sync();
  }

  servers(): Server[] {
    return [...this.store.getState().servers.values()];
  }

  server(name: string): Server {
    const state = this.store.getState();
    const server = state.servers.get(name);
    if (server) return server;

    throw createUnknownServerFailure(name, state);
  }

  /** Throws when the server may not run, and says why. */
  connection(name: string): Connection {
    const server = this.server(name);
    const connection = this.connections.connection(name);
    if (connection) return connection;

    throw createNotRunnableFailure(server, this.store.getState(), this.closing.aborted);
  }

  checkRunnable(name: string): void {
    this.connection(name);
  }

  wasOfferedCapability(name: string, capability: "elicitation" | "extensions"): boolean {
    return this.connections.connection(name)?.setup.capabilities[capability] !== undefined;
  }

  request(
    name: string,
    method: string,
    params: JsonObject,
    options?: RequestOptions,
  ): Promise<JsonObject> {
    return this.connection(name).request(method, params, options);
  }

  notifyRootsChanged(): void {
    for (const { name } of this.servers()) this.connections.connection(name)?.notifyRootsChanged();
  }

  async stop(name: string): Promise<void> {
    await this.connections.connection(name)?.stop();
  }

  readCachedResources(name: string): JsonObject | undefined {
    return this.connections.readCachedResources(name);
  }

  cacheResources(name: string, lists: JsonObject): void {
    this.connections.cacheResources(name, lists);
  }

  forgetTools(name: string): void {
    this.connections.forgetCatalog(name);
  }

  setDormant(name: string, isDormant: boolean): void {
    if (isDormant) this.connections.startOnlyWhenUsed.add(name);
    else this.connections.startOnlyWhenUsed.delete(name);
  }

  /** Restarts a server whenever its files change, or stops that. Returns the paths that are watched. */
  async setWatched(name: string, isWatched: boolean): Promise<string[]> {
    this.#watcher ??= import("./watcher.ts").then(({ Watcher }) => new Watcher(this));
    const watcher = await this.#watcher;
    if (isWatched) return watcher.start(name);

    await watcher.stop(name);

    return [];
  }

  /** Resolves once the server is connected, even if it is restarted meanwhile. Rejects if it fails. */
  async connect(name: string, signal?: AbortSignal): Promise<void> {
    const connection = this.connection(name);
    if (this.server(name).state.kind === "signing-in")
      throw new Failure(`${name} is being signed in to`, "Finish that first.");

    signal?.throwIfAborted();
    if (connection.isRunning) return;

    try {
      await unlessAborted(connection.connect(), signal);
      if (connection === this.connections.connection(name)) return;
    } catch (error) {
      if (!(error instanceof SupersededStart)) throw error;
    }

    // The server was restarted while we waited, so wait for the new connection.
    await this.connect(name, signal);
  }

  /** Fetches the current list of tools from the server, and not from the cache. */
  async refresh(name: string, signal?: AbortSignal): Promise<void> {
    const wasConnected = this.server(name).state.kind === "connected";
    await this.connect(name, signal);
    if (wasConnected) await unlessAborted(this.connection(name).listAgain(), signal);
  }

  /** Starts a server again, or for the first time if it is waiting. `server` is what the user was shown. */
  async restart(server: Server, mode: StartMode = "upgrade"): Promise<void> {
    if (server.state.kind !== "waiting") return this.connection(server.name).reconnect(mode);

    this.pendingCommands.accept([computeLaunchKey(server)]);
    this.reload();
    await this.connect(server.name);
  }

  /** Connects in parallel. Never rejects: a failure shows in that server's state. */
  async connectAll(servers: Server[], signal?: AbortSignal): Promise<void> {
    await Promise.allSettled(servers.map(({ name }) => this.connect(name, signal)));
  }

  /** Resolves once none of these servers is connecting. */
  async settled(
    matches: (server: Server) => boolean = () => true,
    signal?: AbortSignal,
  ): Promise<void> {
    const listConnecting = (): Server[] =>
      this.servers().filter((server) => server.state.kind === "connecting" && matches(server));

    while (listConnecting().length > 0 && !signal?.aborted && !this.closing.aborted)
      await this.connectAll(listConnecting(), signal);
  }

  /** Switches the profile for this session and the programs that it starts. No file changes. */
  setProfile(name: string): void {
    this.reload();
    const problem = findProfileProblem(name, this.store.getState().profiles);
    if (problem) throw new Failure(problem.summary, problem.next);

    this.places.env[PROFILE_VARIABLE] = name;
    this.reload();
  }

  /** Turns servers off, or back on, for this session and the programs that it starts. */
  setPaused(names: string[], isPaused: boolean): void {
    const { env } = this.places;
    const before = new Set(listPausedServers(env).map(toPausedName));
    const chosen = new Set(names.map(toPausedName));
    const after = isPaused ? before.union(chosen) : before.difference(chosen);

    env[PAUSED_VARIABLE] = [...after].join();
    this.reload();
  }

  openUrl(url: string): Promise<void> {
    return openInBrowser(this.host, url);
  }

  async #finishSaving(): Promise<void> {
    await Promise.all(this.#pendingSaves);
    await tidyUp(this);
  }

  async #close(): Promise<void> {
    this.#closing.abort();
    clearInterval(this.#pollTimer);
    await Promise.all([
      this.connections.close(),
      this.#finishSaving(),
      this.#watcher?.then((watcher) => watcher.close()),
    ]);
    await this.records.save();
  }

  /** Lets a save that has begun finish, and leaves no process, timer or socket. */
  close(): Promise<void> {
    this.#closed ??= this.#close();

    return this.#closed;
  }
}
