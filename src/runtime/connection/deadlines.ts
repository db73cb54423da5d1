import { LONGEST_TIMER_MS } from "../../shared/limits.ts";
import { TimeoutError } from "./errors.ts";

const SUSPEND_GRACE_MS = 500;

/**
 * The timeouts of one server's requests. Progress restarts a request's timeout, and all of them
 * pause while the user answers a question.
 */
export class Deadlines {
  readonly #restarts = new Set<() => void>();
  #pauseCount = 0;

  /**
   * Runs `work` with a signal that aborts after `ms`. `work` may call `restart` to get more time.
   */
  async within<T>(
    ms: number,
    callerSignal: AbortSignal | undefined,
    work: (signal: AbortSignal, restart: (extraMs?: number) => void) => Promise<T>,
  ): Promise<T> {
    callerSignal?.throwIfAborted();

    const controller = new AbortController();
    const forwardAbort = (): void => controller.abort(callerSignal?.reason);
    let timer: NodeJS.Timeout | undefined;

    let graceUntil = 0;

    const restart = (extraMs: number = 0): void => {
      const now = Date.now();

      graceUntil = Math.max(graceUntil, now + extraMs);
      clearTimeout(timer);
      if (this.#pauseCount > 0 || !this.#restarts.has(restart)) return;

      const due = graceUntil + ms;
      const expire = (): void => controller.abort(new TimeoutError(`No answer in ${ms / 1000} s`));

      // A late timer means that our process was suspended, as with Ctrl+Z. The answer may have
      // arrived meanwhile, so leave a moment to read it.
      timer = setTimeout(
        () => {
          if (Date.now() - due < SUSPEND_GRACE_MS) expire();
          else timer = setTimeout(expire, SUSPEND_GRACE_MS);
        },
        Math.min(due - now, LONGEST_TIMER_MS),
      );
    };

    callerSignal?.addEventListener("abort", forwardAbort);
    this.#restarts.add(restart);
    restart();

    try {
      return await work(controller.signal, restart);
    } catch (error) {
      throw controller.signal.aborted ? controller.signal.reason : error;
    } finally {
      clearTimeout(timer);
      this.#restarts.delete(restart);
      callerSignal?.removeEventListener("abort", forwardAbort);
    }
  }

  async whilePaused<T>(work: () => Promise<T>): Promise<T> {
    this.#changePauseCount(+1);

    try {
      return await work();
    } finally {
      this.#changePauseCount(-1);
    }
  }

  #changePauseCount(change: number): void {
    this.#pauseCount += change;
    for (const restart of this.#restarts) restart();
  }
}
