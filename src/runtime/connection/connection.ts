import { hash } from "node:crypto";
import type { Resolver } from "../../config/resolve.ts";
import type { ServerEvent } from "../../config/state.ts";
import { unlessAborted } from "../../shared/abort.ts";
import type { JsonObject } from "../../shared/json.ts";
import { errorCode, Failure } from "../../shared/problem.ts";
import { httpErrorIn, isNetworkError, isRejection } from "./errors.ts";
import { idleLimitMs, nextCheckMs, RELIST_DELAY_MS, relistDelayMs } from "./lifecycle.ts";
import { Secrets } from "./secrets.ts";
import type { Link, Trouble } from "./server-run.ts";
import type { RequestOptions } from "./session.ts";
import type { Setup } from "./setup.ts";

const HEADER_MISMATCH = -32020;

/** One attempt to have the server running. */
interface Attempt {
  attempt: number;
  stop: AbortController;
  ready: Promise<Link>;
  /** Set once it is connected. */
  link?: Link;
  listedAt: number;
  /** Of its last list. */
  digest?: string | undefined;
  /** How many listings in a row were followed at once by word of a change. */
  echoes: number;
  listIsStale?: boolean;
  relistTimer?: NodeJS.Timeout | undefined;
  relisting?: Promise<void> | undefined;
}

/** The server's own error, which keeps its JSON-RPC code and data. */
export class RequestFailure extends Failure {
  code: string | number | undefined;
  data: unknown;
}

/** A start was given up, as after an edit. Nothing was sent, so whatever takes its place can be used. */
export class Superseded extends Failure {}

/** Supervises one server: starts it when needed, stops it when idle, and starts it again after it dies. */
export class Connection {
  readonly setup: Setup;
  /** The WWW-Authenticate header of the last refusal. */
  challenge: string | undefined;
  #secrets: Secrets | undefined;
  #run: Attempt | undefined;
  /** The end of the last run, which the next one waits for. */
  #stopping: Promise<unknown> = Promise.resolve();
  readonly #retiring = new Set<Link>();
  #closed = false;
  #busy = 0;
  #wasCalled = false;
  #failures = 0;
  #idleTimer: NodeJS.Timeout | undefined;
  #checkTimer: NodeJS.Timeout | undefined;

  constructor(setup: Setup) {
    this.setup = setup;
  }

  get secrets(): Secrets {
    this.#secrets ??= new Secrets(this.setup.config().target, this.setup.scope);
    return this.#secrets;
  }

  /** Resolves its values without running anything. */
  get atHand(): Resolver {
    return { run: () => "", fetched: (key) => this.#secrets?.fetched(key) };
  }

  /** Callers that arrive together share one start. Rejects with a Failure. */
  connect(): Promise<Link> {
    if (this.#closed)
      return Promise.reject(
        new Superseded(`${this.setup.name} was stopped or changed`, "Try again."),
      );
    if (!this.#run) {
      const started = Promise.withResolvers<Link>();
      const run: Attempt = {
        attempt: this.setup.nextAttempt(),
        stop: new AbortController(),
        ready: started.promise,
        listedAt: 0,
        echoes: 0,
      };
      this.#run = run;
      this.#emit(run, { kind: "connecting", since: Date.now() });
      started.resolve(this.#start(run));
      return started.promise;
    }
    return this.#run.ready;
  }

  async #start(run: Attempt): Promise<Link> {
    const { signal } = run.stop;
    const loading = import("./server-run.ts").catch(() => {
      const problem = {
        summary: "mcp-manager's files have changed since it started",
        next: "Quit, and start again.",
      };
      this.#lose(run, { kind: "failed", problem });
      throw new Failure(problem.summary, problem.next);
    });
    const [{ Link }] = await Promise.all([loading, this.#stopping, this.setup.predecessor()]);
    const link: Link = new Link(this.setup, this.secrets, {
      onListChanged: () => this.#relistSoon(run),
      onClose: () => run.link && this.#lose(run, link.explain(new Error("the connection closed"))),
    });
    try {
      signal.throwIfAborted();
      await link.open(signal);
      await this.#list(run, link);
    } catch (error) {
      const trouble = link.explain(error, true);
      await link.close();
      if (signal.aborted)
        throw new Superseded(`${this.setup.name} was stopped while starting`, "Try again.");
      this.#noteRefusal(error);
      this.#lose(run, trouble);
      throw failureOf(trouble, error);
    }
    run.link = link;
    this.#emit(run, { kind: "connected" });
    this.schedule();
    if (run.listIsStale) this.#relistSoon(run);
    return link;
  }

  async #list(run: Attempt, link: Link): Promise<void> {
    const catalog = await link.readCatalog(run.stop.signal);
    run.stop.signal.throwIfAborted();
    run.listedAt = Date.now();
    const text = JSON.stringify(catalog);
    const digest = hash("sha256", text);
    if (digest !== run.digest)
      this.setup.onCatalog(catalog, this.secrets.saved.knownWords(text) === text);
    run.digest = digest;
  }

  #relistSoon(run: Attempt): void {
    run.listIsStale = true;
    if (run.relistTimer) return;
    const isEcho = run.relisting !== undefined || Date.now() - run.listedAt < RELIST_DELAY_MS;
    run.echoes = isEcho ? run.echoes + 1 : 0;
    run.relistTimer = setTimeout(() => {
      run.relistTimer = undefined;
      void this.#relistIfStale(run);
    }, relistDelayMs(run.echoes)).unref();
  }

  async #relistIfStale(run: Attempt): Promise<void> {
    await run.relisting;
    if (run.listIsStale && run.link && !run.relisting && !run.stop.signal.aborted) {
      run.listIsStale = false;
      // If it fails, the old list stays in use, and the request is in the protocol log.
      run.relisting = this.#list(run, run.link)
        .catch(() => {})
        .finally(() => {
          run.relisting = undefined;
        });
    }
    await run.relisting;
  }

  /** Asks a running server for its tools, whether or not it has said that they changed. */
  async listAgain(): Promise<void> {
    if (!this.#run) return;
    this.#run.listIsStale = true;
    // The list may have been dropped meanwhile, as at a sign-out.
    this.#run.digest = undefined;
    await this.#relistIfStale(this.#run);
  }

  tellRootsChanged(): void {
    this.#run?.ready.then(
      (link) => link.tellRootsChanged(),
      () => {},
    );
  }

  request(method: string, params: JsonObject, options: RequestOptions = {}): Promise<JsonObject> {
    return this.#whileBusy(() => this.#send(method, params, options, true));
  }

  /**
   * `lastCheck` runs just before each sending, once the list of tools is the server's current one, and throws to stop
   * it. It is told which run of the server would get the call.
   */
  callTool(
    params: JsonObject,
    options: RequestOptions,
    lastCheck: (attempt: number) => void,
  ): Promise<JsonObject> {
    const prepare = async (): Promise<void> => {
      const run = this.#run;
      if (!run) throw new Superseded(`${this.setup.name} was stopped or changed`, "Try again.");
      await unlessAborted(this.#relistIfStale(run), options.signal);
      lastCheck(run.attempt);
      this.#wasCalled = true;
    };
    return this.#whileBusy(() => this.#send("tools/call", params, { ...options, prepare }, true));
  }

  async #whileBusy<T>(work: () => Promise<T>): Promise<T> {
    this.#busy++;
    try {
      return await work();
    } finally {
      this.#busy--;
      this.schedule();
    }
  }

  async #send(
    method: string,
    params: JsonObject,
    options: RequestOptions & { prepare?(): Promise<void> },
    mayRenew: boolean,
  ): Promise<JsonObject> {
    const link = await unlessAborted(this.connect(), options.signal);
    await options.prepare?.();
    try {
      return await link.request(method, params, options);
    } catch (error) {
      if (options.signal?.aborted) throw error;
      const run = this.#run?.link === link ? this.#run : undefined;
      const refusal = httpErrorIn(error);
      const hasNewValues = this.#noteRefusal(error);
      // Both mean that the request did not run, so even a tool call may be sent again.
      if (
        mayRenew &&
        (refusal?.sessionExpired || (refusal?.status === 401 && (hasNewValues || !run)))
      ) {
        if (run) this.#retire(run, link);
        return this.#send(method, params, options, false);
      }
      // Nor did this one run: the tool has changed, and wants other headers. It is judged again by the new list.
      if (mayRenew && run && errorCode(error) === HEADER_MISMATCH && link.isStateless) {
        await unlessAborted(this.listAgain(), options.signal);
        return this.#send(method, params, options, false);
      }
      const trouble = link.explain(error);
      if (run && (refusal?.needsSignIn || isNetworkError(error))) {
        this.#retire(run, link);
        this.#report(run, trouble);
      } else if (run && refusal?.sessionInDoubt) {
        this.#retire(run, link);
        this.#emit(run, { kind: "idle" });
      }
      throw failureOf(trouble, error);
    }
  }

  /** True when the refusal may be cured by running the entry's commands again. */
  #noteRefusal(error: unknown): boolean {
    const refusal = httpErrorIn(error);
    if (refusal?.needsSignIn) this.challenge = refusal.challenge;
    return refusal?.status === 401 && this.secrets.forgetCommands();
  }

  /** Stops using a link, but lets its other requests end by themselves. */
  #retire(run: Attempt, link: Link): void {
    this.#run = undefined;
    run.stop.abort();
    this.#retiring.add(link);
    const closing = link.drained().then(() => link.close());
    this.setup.keepAlive(closing.finally(() => this.#retiring.delete(link)));
  }

  #lose(run: Attempt, trouble: Trouble): void {
    if (this.#run !== run) return;
    this.#end();
    this.#report(run, trouble);
  }

  #report(run: Attempt, trouble: Trouble): void {
    this.#failures++;
    this.#emit(run, trouble);
    if (trouble.kind === "failed") this.schedule();
  }

  #end(): void {
    const run = this.#run;
    this.#run = undefined;
    clearTimeout(this.#idleTimer);
    clearTimeout(this.#checkTimer);
    if (!run) return;
    run.stop.abort();
    this.#stopping = run.ready.then((link) => link.close()).catch(() => {});
  }

  #emit({ attempt }: Pick<Attempt, "attempt">, state: ServerEvent["state"]): void {
    if (!this.#closed) this.setup.onEvent({ attempt, state });
  }

  /** Sets the idle and keep-alive timers from the current config. */
  schedule(): void {
    clearTimeout(this.#idleTimer);
    clearTimeout(this.#checkTimer);
    if (this.#closed || this.#busy > 0) return;
    const config = this.setup.config();
    const limit =
      this.setup.stopsWhenIdle() && this.#run?.link
        ? idleLimitMs(config, this.#wasCalled)
        : undefined;
    if (limit)
      this.#idleTimer = setTimeout(() => this.#busy === 0 && void this.stop(), limit).unref();
    if (this.#run?.link || this.#failures > 0) this.#scheduleCheck();
  }

  #scheduleCheck(): void {
    if (this.setup.config().lifecycle !== "keep-alive") return;
    this.#checkTimer = setTimeout(
      () => void this.#check(),
      nextCheckMs(this.#run?.link ? 0 : this.#failures),
    ).unref();
  }

  async #check(): Promise<void> {
    const run = this.#run;
    if (this.#busy > 0) return;
    if (!run?.link) return void this.connect().catch(() => {});
    try {
      await run.link.request("ping", {}, { signal: run.stop.signal });
    } catch (error) {
      // A server that refuses `ping` is still there.
      if (typeof errorCode(error) !== "number" && this.#busy === 0)
        return this.#lose(run, run.link.explain(error));
    }
    clearTimeout(this.#checkTimer);
    if (this.#run !== run) return;
    // Only now has it shown that it stays up.
    this.#failures = 0;
    this.#scheduleCheck();
  }

  /** Stops the server, leaving it in `state`. It starts again when it is next needed. */
  async stop(state: ServerEvent["state"] = { kind: "idle" }): Promise<void> {
    this.#end();
    this.#failures = 0;
    this.#emit({ attempt: this.setup.nextAttempt() }, state);
    await this.#stopping;
  }

  async reconnect(): Promise<void> {
    this.#end();
    this.#failures = 0;
    this.secrets.forgetCommands();
    await this.connect();
  }

  /** Stops it for good. */
  async close(): Promise<void> {
    this.#closed = true;
    this.#end();
    await Promise.all([this.#stopping, ...[...this.#retiring].map((link) => link.close())]);
  }
}

function failureOf({ problem }: Trouble, error: unknown): RequestFailure {
  const failure = new RequestFailure(problem.summary, problem.next, problem);
  return Object.assign(failure, {
    code: errorCode(error),
    // The data of any other error is the SDK's own. It may hold an HTTP body, which the wire has not masked.
    data: isRejection(error) ? (error as { data?: unknown }).data : undefined,
  });
}
