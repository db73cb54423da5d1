/** Stops waiting when the signal aborts. The work itself goes on, because others may be waiting for it too. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(signal?.reason);

    if (signal?.aborted) giveUp();
    signal?.addEventListener("abort", giveUp);

    work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", giveUp));
  });
}
