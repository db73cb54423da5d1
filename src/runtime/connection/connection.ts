import type { Resolver } from "../../config/resolve.ts";
import type { ServerEvent } from "../../config/state.ts";
import { unlessAborted } from "../../shared/abort.ts";
import type { IsSameTool } from "../../shared/catalog.ts";
import type { JsonObject } from "../../shared/json.ts";
import { errorCode, Failure, FILES_CHANGED } from "../../shared/problem.ts";
import type { StartMode } from "../launch/npx-start.ts";
import { CatalogSync } from "./catalog-sync.ts";
import type { FailureState } from "./diagnose.ts";
import { findHttpError, isNetworkError, isRejection } from "./errors.ts";
import { idleLimitMs, nextCheckMs } from "./lifecycle.ts";
import { Secrets } from "./secrets.ts";
import type { ServerRun } from "./server-run.ts";
import type { RequestOptions } from "./session.ts";
import type { ConnectionSetup } from "./setup.ts";

const HEADER_MISMATCH = -32020;

/** One attempt to start the server and keep it running. */
interface Attempt {
  /** Orders the server's events, so that a late one from an earlier attempt is ignored. */
  id: number;
  stop: AbortController;
  ready: Promise<ServerRun>;
  /** Set once the server is connected. */
  run?: ServerRun;
  catalog: CatalogSync;
}

interface SendOptions extends RequestOptions {
  /** Runs before each sending, and may throw to stop it. */
  prepare?(): Promise<void>;
  /** If this gives a comparison, the server must confirm its tools first, unless it has only just listed them. */
  chooseComparison?(): IsSameTool | undefined;
}

/** A failed request. It keeps the code and data of the server's JSON-RPC error. */
export class RequestFailure extends Failure {
  code: string | number | undefined;
  data: unknown;
}

/**
 * The start was abandoned, for example after an edit. Nothing was sent, so the caller may retry on
 * the connection that replaces this one.
 */
export class SupersededStart extends Failure {}

/**
 * Supervises one server: starts it when needed, stops it when idle, and starts it again after it
 * dies.
 */
export class Connection {
  readonly setup: ConnectionSetup;
  /** The WWW-Authenticate header of the last response that asked for a sign-in. */
  challenge: string | undefined;
  #secrets: Secrets | undefined;
  #attempt: Attempt | undefined;
  /** Resolves when the last run has stopped. The next one waits for it. */
  #stopping: Promise<unknown> = Promise.resolve();
  readonly #retiring = new Set<ServerRun>();
  #closed = false;
  #openRequests = 0;
  #wasCalled = false;
  #failures = 0;
  #idleTimer: NodeJS.Timeout | undefined;
  #checkTimer: NodeJS.Timeout | undefined;

  constructor(setup: ConnectionSetup) {
    this.setup = setup;
  }

  get secrets(): Secrets {
    this.#secrets ??= new Secrets(this.setup.config().target, this.setup.scope);
    return this.#secrets;
  }

  /** Resolves the entry's values from what is already known, and runs no command. */
  get cachedResolver(): Resolver {
    return { readCommandOutput: () => "", readFetchedKey: (key) => this.#secrets?.fetched(key) };
  }

  get isRunning(): boolean {
    return this.#attempt?.run !== undefined;
  }

  /** Concurrent callers share one start. Rejects with a Failure. */
  connect(mode: StartMode = "usual"): Promise<ServerRun> {
    if (this.#closed) return Promise.reject(this.#createSupersededError());
    if (this.#attempt) return this.#attempt.ready;

    const started = Promise.withResolvers<ServerRun>();
    const stop = new AbortController();

    const attempt: Attempt = {
      id: this.setup.nextAttempt(),
      stop,
      ready: started.promise,
      catalog: new CatalogSync(this.setup, stop.signal),
    };

    this.#attempt = attempt;
    this.#emit(attempt, { kind: "connecting", since: Date.now() });
    started.resolve(this.#start(attempt, mode));

    return started.promise;
  }

  #createSupersededError(): SupersededStart {
    return new SupersededStart(`${this.setup.name} was stopped or changed`, "Try again.");
  }

  async #start(attempt: Attempt, mode: StartMode): Promise<ServerRun> {
    const { signal } = attempt.stop;

    const [ServerRun] = await Promise.all([
      this.#loadServerRun(attempt),
      this.#stopping,
      this.setup.previousStop(),
    ]);

    const run: ServerRun = new ServerRun(this.setup, this.secrets, {
      onInstalling: (isInstalling) => {
        if (!signal.aborted)
          this.#emit(attempt, { kind: "connecting", since: Date.now(), isInstalling });
      },
      onListChanged: () => attempt.catalog.refreshSoon(),
      onClose: () => {
        if (attempt.run)
          this.#failAttempt(attempt, run.explain(new Error("the connection closed")));
      },
    });

    try {
      signal.throwIfAborted();
      await run.open(signal, mode);
      await attempt.catalog.list(run, this.secrets);
    } catch (error) {
      const failure = run.explain(error, true);

      await run.close();
      if (signal.aborted)
        throw new SupersededStart(`${this.setup.name} was stopped while starting`, "Try again.");

      this.#recordHttpError(error);
      this.#failAttempt(attempt, failure);

      throw toRequestFailure(failure, error);
    }

    attempt.run = run;
    this.#emit(attempt, { kind: "connected" });
    this.resetTimers();
    attempt.catalog.follow(run, this.secrets);

    return run;
  }

  async #loadServerRun(attempt: Attempt): Promise<typeof ServerRun> {
    try {
      return (await import("./server-run.ts")).ServerRun;
    } catch {
      this.#failAttempt(attempt, { kind: "failed", problem: FILES_CHANGED });

      throw new Failure(FILES_CHANGED.summary, FILES_CHANGED.next);
    }
  }

  /** Lists a running server's tools again, even if it has not announced a change. */
  async listAgain(): Promise<void> {
    await this.#attempt?.catalog.refreshNow();
  }

  notifyRootsChanged(): void {
    this.#attempt?.ready.then(
      (run) => run.notifyRootsChanged(),
      () => {},
    );
  }

  request(method: string, params: JsonObject, options: RequestOptions = {}): Promise<JsonObject> {
    return this.#trackRequest(() => this.#send(method, params, options, true));
  }

  /**
   * `lastCheck` runs just before each sending, when the list of tools is current. It gets the id of
   * the attempt that would receive the call, and throws to stop the call.
   */
  callTool(
    params: JsonObject,
    options: RequestOptions,
    lastCheck: (attemptId: number) => void,
    chooseComparison: () => IsSameTool | undefined,
  ): Promise<JsonObject> {
    const prepare = async (): Promise<void> => {
      const attempt = this.#attempt;
      if (!attempt) throw this.#createSupersededError();

      if (!attempt.catalog.isCurrent)
        await unlessAborted(attempt.catalog.refreshIfStale(), options.signal);

      options.signal?.throwIfAborted();
      lastCheck(attempt.id);
      this.#wasCalled = true;
    };

    return this.#trackRequest(() =>
      this.#send("tools/call", params, { ...options, prepare, chooseComparison }, true),
    );
  }

  async #trackRequest<T>(work: () => Promise<T>): Promise<T> {
    this.#openRequests++;

    try {
      return await work();
    } finally {
      this.#openRequests--;
      this.resetTimers();
    }
  }

  async #send(
    method: string,
    params: JsonObject,
    options: SendOptions,
    mayRetry: boolean,
  ): Promise<JsonObject> {
    const run = this.#attempt?.run ?? (await unlessAborted(this.connect(), options.signal));
    const retry = mayRetry ? () => this.#send(method, params, options, false) : undefined;
    const catalog = this.#attempt?.run === run ? this.#attempt.catalog : undefined;
    const isSame = catalog && !catalog.wasJustConfirmed && options.chooseComparison?.();

    if (isSame) {
      try {
        await unlessAborted(catalog.confirmTools(run, isSame), options.signal);
      } catch (error) {
        return this.#retryOrFail(error, run, options.signal, retry, describeFailedListing);
      }
    }

    await options.prepare?.();

    try {
      return await run.request(method, params, options);
    } catch (error) {
      return this.#retryOrFail(error, run, options.signal, retry);
    }
  }

  async #retryOrFail(
    error: unknown,
    run: ServerRun,
    signal: AbortSignal | undefined,
    retry: (() => Promise<JsonObject>) | undefined,
    reword: (failure: FailureState) => FailureState = (failure) => failure,
  ): Promise<JsonObject> {
    if (signal?.aborted) throw error;

    const attempt = this.#attempt?.run === run ? this.#attempt : undefined;
    const httpError = findHttpError(error);
    const willRerunCommands = this.#recordHttpError(error);

    // After an expired session or a 401, even a tool call is safe to repeat: it did not run.
    const mayHaveNewCredentials = httpError?.status === 401 && (willRerunCommands || !attempt);
    if (retry && (httpError?.sessionExpired || mayHaveNewCredentials)) {
      if (attempt) this.#retire(attempt, run);
      return retry();
    }

    // The call did not run: the tool has changed, and now needs other headers. List the tools
    // again, so that `prepare` checks the call against the new definition.
    if (retry && attempt && errorCode(error) === HEADER_MISMATCH && run.isStateless) {
      await unlessAborted(this.listAgain(), signal);
      return retry();
    }

    const failure = run.explain(error);
    if (attempt && (httpError?.needsSignIn || isNetworkError(error))) {
      this.#retire(attempt, run);
      this.#reportFailure(attempt, failure);
    } else if (attempt && httpError?.sessionMayHaveExpired) {
      this.#retire(attempt, run);
      this.#emit(attempt, { kind: "idle" });
    }

    throw toRequestFailure(reword(failure), error);
  }

  /** Returns true when a `!command` value will run again, and so may give a new credential. */
  #recordHttpError(error: unknown): boolean {
    const httpError = findHttpError(error);
    if (httpError?.needsSignIn) this.challenge = httpError.challenge;

    return httpError?.status === 401 && this.secrets.clearCommandOutputs();
  }

  /** Sends no new requests to this run, and closes it when its open requests have ended. */
  #retire(attempt: Attempt, run: ServerRun): void {
    this.#attempt = undefined;
    attempt.stop.abort();
    this.#retiring.add(run);

    const closing = run.waitForRequests().then(() => run.close());

    this.setup.delayShutdown(closing.finally(() => this.#retiring.delete(run)));
  }

  #failAttempt(attempt: Attempt, failure: FailureState): void {
    if (this.#attempt !== attempt) return;

    this.#endAttempt();
    this.#reportFailure(attempt, failure);
  }

  #reportFailure(attempt: Attempt, failure: FailureState): void {
    this.#failures++;
    this.#emit(attempt, failure);
    if (failure.kind === "failed") this.resetTimers();
  }

  #endAttempt(): void {
    const attempt = this.#attempt;

    this.#attempt = undefined;
    clearTimeout(this.#idleTimer);
    clearTimeout(this.#checkTimer);
    if (!attempt) return;

    attempt.stop.abort();
    this.#stopping = attempt.ready.then((run) => run.close()).catch(() => {});
  }

  #emit({ id }: Pick<Attempt, "id">, state: ServerEvent["state"]): void {
    if (!this.#closed) this.setup.onEvent({ attempt: id, state });
  }

  /** Sets the idle and keep-alive timers from the current config. */
  resetTimers(): void {
    clearTimeout(this.#idleTimer);
    clearTimeout(this.#checkTimer);
    if (this.#closed || this.#openRequests > 0) return;

    const config = this.setup.config();
    const mayStop = this.setup.stopsWhenIdle() && this.#attempt?.run;
    const limit = mayStop ? idleLimitMs(config, this.#wasCalled) : undefined;
    if (limit) {
      this.#idleTimer = setTimeout(() => {
        if (this.#openRequests === 0) void this.stop();
      }, limit).unref();
    }

    if (this.#attempt?.run || this.#failures > 0) this.#scheduleCheck();
  }

  #scheduleCheck(): void {
    if (this.setup.config().lifecycle !== "keep-alive") return;

    this.#checkTimer = setTimeout(
      () => void this.#checkAlive(),
      nextCheckMs(this.#attempt?.run ? 0 : this.#failures),
    ).unref();
  }

  async #checkAlive(): Promise<void> {
    const attempt = this.#attempt;
    if (this.#openRequests > 0) return;

    if (!attempt?.run) {
      this.connect().catch(() => {});
      return;
    }

    try {
      await attempt.run.request("ping", {}, { signal: attempt.stop.signal });
    } catch (error) {
      // A server that refuses `ping` is still there.
      if (typeof errorCode(error) !== "number" && this.#openRequests === 0)
        return this.#failAttempt(attempt, attempt.run.explain(error));
    }

    clearTimeout(this.#checkTimer);
    if (this.#attempt !== attempt) return;

    // Reset only after a ping, so that a server that crashes after each start backs off.
    this.#failures = 0;
    this.#scheduleCheck();
  }

  /** Stops the server, leaving it in `state`. It starts again when it is next needed. */
  async stop(state: ServerEvent["state"] = { kind: "idle" }): Promise<void> {
    this.#endAttempt();
    this.#failures = 0;
    this.#emit({ id: this.setup.nextAttempt() }, state);
    await this.#stopping;
  }

  async reconnect(mode: StartMode = "usual"): Promise<void> {
    this.#endAttempt();
    this.#failures = 0;
    this.secrets.clearCommandOutputs();
    await this.connect(mode);
  }

  /** Stops the server, and never starts it again. */
  async close(): Promise<void> {
    this.#closed = true;
    this.#endAttempt();
    await Promise.all([this.#stopping, ...[...this.#retiring].map((run) => run.close())]);
  }
}

/** The usual advice after a failed request would say that the call may have run. */
function describeFailedListing({ kind, problem }: FailureState): FailureState {
  return {
    kind,
    problem: {
      summary: "The call was not sent, because the server's tools could not be listed",
      cause: [problem.summary, problem.cause].filter(Boolean).join(": "),
      next: kind === "needs-auth" ? problem.next : "Try again. Its logs may say more.",
    },
  };
}

function toRequestFailure({ problem }: FailureState, error: unknown): RequestFailure {
  const requestFailure = new RequestFailure(problem.summary, problem.next, problem);

  return Object.assign(requestFailure, {
    code: errorCode(error),
    // The data of any other error is the SDK's own. It may hold an HTTP body, which the wire has
    // not masked.
    data: isRejection(error) ? (error as { data?: unknown }).data : undefined,
  });
}
