// A server may answer a call with a task, and give the result later. To the caller it still looks like one call.
// The Tasks extension and the 2025-11-25 revision differ in how they hand over the result and the questions.
import { setTimeout as sleep } from "node:timers/promises";
import { unlessAborted } from "../../shared/abort.ts";
import { type JsonObject, objectOr, stringOr } from "../../shared/json.ts";
import { LONGEST_TIMER_MS } from "../../shared/limits.ts";
import { Failure } from "../../shared/problem.ts";
import { formatDuration } from "../../shared/text.ts";
import { INTERNAL_ERROR, isInterruption } from "./errors.ts";
import type { RequestOptions, Session } from "./session.ts";

const POLL_MS = { least: 250, usual: 1000 };
const USUAL_LIFETIME_MS = 60 * 60 * 1000;
const CANCEL_TIMEOUT_MS = 1500;

export const needsTask = (listed: unknown): boolean =>
  objectOr(objectOr(listed).execution).taskSupport === "required";

/** Undefined if the server gave the result at once. */
export function findTask(answer: JsonObject, wasRequested: boolean): JsonObject | undefined {
  const task = wasRequested ? objectOr(answer.task) : answer;
  const isTask = wasRequested || answer.resultType === "task";

  return isTask && task.taskId !== undefined ? task : undefined;
}

const toTimerDelay = (ms: unknown, usual: number): number =>
  Number(ms) > 0 ? Math.min(Number(ms), LONGEST_TIMER_MS / 2) : usual;

/** It has the shape of any other error that a server answers with. */
function toServerError({ error, statusMessage }: JsonObject): Error {
  const { message, code, data } = objectOr(error);

  return Object.assign(new Error(stringOr(message ?? statusMessage) ?? "The task failed"), {
    name: "ProtocolError",
    code: Number(code) || INTERNAL_ERROR,
    data,
  });
}

export class Task {
  readonly #session: Session;
  readonly #options: RequestOptions;
  readonly #extendTimeout: (extraMs: number) => void;
  readonly #stopped = new AbortController();
  readonly #signal: AbortSignal;
  readonly #taskId: unknown;
  readonly #startedAt = Date.now();
  readonly #askedKeys = new Set<string>();
  /** As the server last reported it. */
  #state: JsonObject;
  #status: string | undefined;
  #statusCount = 0;
  /** Ends the pause before the next poll. */
  #wake = new AbortController();
  #hasEnded = false;
  #cancellation: Promise<unknown> | undefined;

  /** `extendTimeout` restarts the call's timeout, with some time added. */
  constructor(
    session: Session,
    created: JsonObject,
    options: RequestOptions,
    extendTimeout: (extraMs: number) => void,
  ) {
    this.#session = session;
    this.#state = created;
    this.#taskId = created.taskId;
    this.#options = options;
    this.#extendTimeout = extendTimeout;
    this.#signal = AbortSignal.any([this.#stopped.signal, options.signal ?? this.#stopped.signal]);
  }

  get #pollMs(): number {
    const requested = this.#state.pollIntervalMs ?? this.#state.pollInterval;

    return Math.max(toTimerDelay(requested, POLL_MS.usual), POLL_MS.least);
  }

  get #lifetimeMs(): number {
    return toTimerDelay(this.#state.ttlMs ?? this.#state.ttl, USUAL_LIFETIME_MS);
  }

  /** Every request about a task is safe to repeat. The call's timeout ends an outage that lasts. */
  async #request(method: string, params: JsonObject = {}): Promise<JsonObject> {
    const options = { signal: this.#signal, requester: this.#options.requester };

    while (true) {
      try {
        return await this.#session.request(method, { ...params, taskId: this.#taskId }, options);
      } catch (error) {
        if (!isInterruption(error)) throw error;

        await sleep(Math.min(this.#pollMs, POLL_MS.usual), undefined, { signal: this.#signal });
      }
    }
  }

  #reportStatus(): void {
    const status = stringOr(this.#state.statusMessage) ?? stringOr(this.#state.status) ?? "working";
    if (status === this.#status) return;

    this.#status = status;
    this.#options.onProgress?.({ progress: ++this.#statusCount, message: status });
    this.#options.onTask?.({
      status,
      lifetimeMs: this.#lifetimeMs,
      pollMs: this.#pollMs,
      cancel: () =>
        this.#stopped.abort(new Failure("The user cancelled the task", "Part of it may have run.")),
    });
  }

  /** Returns the time that is left. It throws unless that is more than `marginMs`. */
  #checkLifetime(marginMs: number = 0): number {
    const remainingMs = this.#startedAt + this.#lifetimeMs - Date.now();
    if (remainingMs > marginMs) return remainingMs;

    throw new Failure(
      `The task did not finish in ${formatDuration(this.#lifetimeMs)}, so it was cancelled`,
      "Part of it may have run.",
    );
  }

  /** A server that reports on its task is alive, so only the task's own lifetime limits it. */
  async #pollAgain(): Promise<void> {
    this.#reportStatus();

    const remainingMs = this.#checkLifetime();
    const pauseMs = Math.min(this.#pollMs, Math.max(remainingMs - POLL_MS.least, POLL_MS.least));
    const signal = AbortSignal.any([this.#signal, this.#wake.signal]);

    this.#extendTimeout(pauseMs);
    await sleep(pauseMs, undefined, { signal }).catch(() => this.#signal.throwIfAborted());

    this.#wake = new AbortController();
    this.#state = await this.#request("tasks/get").catch((error: unknown) => {
      // A server forgets a task whose time is up, and its clock started before ours.
      this.#checkLifetime(POLL_MS.least);
      throw error;
    });
  }

  /** The polling goes on meanwhile, since the task may end without an answer. */
  #askNewQuestions(): void {
    const { requester } = this.#options;

    for (const [key, question] of Object.entries(objectOr(this.#state.inputRequests))) {
      if (this.#askedKeys.has(key)) continue;

      this.#askedKeys.add(key);
      this.#session
        .answerQuestions?.({ [key]: question }, { signal: this.#signal, requester })
        .then((inputResponses) => this.#request("tasks/update", { inputResponses }))
        .then(
          () => this.#wake.abort(),
          (error: unknown) => this.#stopped.abort(error),
        );
    }
  }

  async #followExtensionTask(): Promise<JsonObject> {
    while (true) {
      await this.#pollAgain();

      const { status, result } = this.#state;
      this.#hasEnded = status !== "working" && status !== "input_required";

      if (status === "completed") {
        const { resultType: _type, ...toolResult } = objectOr(result);

        return toolResult;
      }

      if (status === "cancelled")
        throw new Failure("The server cancelled the task", "Part of it may have run.");
      if (this.#hasEnded) throw toServerError(this.#state);

      this.#askNewQuestions();
    }
  }

  /** The server answers `tasks/result` when the task ends, and sends the task's questions on it meanwhile. */
  async #followRequestedTask(): Promise<JsonObject> {
    const poll = async (): Promise<never> => {
      while (true) await this.#pollAgain();
    };

    // A server that can't report on its task may still finish it within the timeout.
    poll().catch((error: unknown) => error instanceof Failure && this.#stopped.abort(error));

    const result = await this.#request("tasks/result");
    this.#hasEnded = true;

    return result;
  }

  async waitForResult(wasRequested: boolean): Promise<JsonObject> {
    try {
      const result = wasRequested ? this.#followRequestedTask() : this.#followExtensionTask();

      return await unlessAborted(result, this.#signal);
    } finally {
      void this.end();
    }
  }

  /** Stops following the task. If it still runs, this resolves when the server has been told to cancel it. */
  async end(): Promise<void> {
    this.#stopped.abort(
      new Failure(
        "The task was cancelled, since its call or its server was stopped",
        "Part of it may have run.",
      ),
    );
    if (this.#hasEnded) return;

    const signal = AbortSignal.timeout(CANCEL_TIMEOUT_MS);

    this.#cancellation ??= this.#session
      .request("tasks/cancel", { taskId: this.#taskId }, { signal })
      .catch(() => {});
    await this.#cancellation;
  }
}
