import { TimeoutError } from "./errors.ts";

const LATE_MS = 500;

/** The timeouts of one server's requests. Progress restarts one, and none runs while the user is being asked. */
export class Deadlines {
  readonly #restarts = new Set<() => void>();
  #pauses = 0;

  async within<T>(
    ms: number,
    outer: AbortSignal | undefined,
    work: (signal: AbortSignal, restart: () => void) => Promise<T>,
  ): Promise<T> {
    outer?.throwIfAborted();
    const controller = new AbortController();
    const forward = (): void => controller.abort(outer?.reason);
    let timer: NodeJS.Timeout | undefined;
    const restart = (): void => {
      clearTimeout(timer);
      if (this.#pauses > 0 || !this.#restarts.has(restart)) return;
      const due = Date.now() + ms;
      const expire = (): void => controller.abort(new TimeoutError(`No answer in ${ms / 1000} s`));
      // A timer that is late means that we were suspended, and the answer may be waiting to be read.
      timer = setTimeout(() => {
        if (Date.now() - due < LATE_MS) expire();
        else timer = setTimeout(expire, LATE_MS);
      }, ms);
    };
    outer?.addEventListener("abort", forward);
    this.#restarts.add(restart);
    restart();
    try {
      return await work(controller.signal, restart);
    } catch (error) {
      throw controller.signal.aborted ? controller.signal.reason : error;
    } finally {
      clearTimeout(timer);
      this.#restarts.delete(restart);
      outer?.removeEventListener("abort", forward);
    }
  }

  async paused<T>(work: () => Promise<T>): Promise<T> {
    this.#setPauses(+1);
    try {
      return await work();
    } finally {
      this.#setPauses(-1);
    }
  }

  #setPauses(change: number): void {
    this.#pauses += change;
    for (const restart of this.#restarts) restart();
  }
}
