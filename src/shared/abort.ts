/** Stops waiting when the signal aborts. The work itself goes on, because others may be waiting for it too. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(signal?.reason);

    if (signal?.aborted) giveUp();
    signal?.addEventListener("abort", giveUp);

    work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", giveUp));
  });
}

export interface JoinedSignal {
  signal: AbortSignal;
  /** Stops following the other signals. Call it when the work is over. */
  release(): void;
}

/**
 * Gives a signal that aborts when one of `sources` does. Use it in place of `AbortSignal.any` when
 * a source outlives many calls: Node keeps about 180 bytes on that source for each `any`.
 */
export function joinSignals(sources: (AbortSignal | undefined)[]): JoinedSignal {
  const controller = new AbortController();

  const release = (): void => {
    for (const source of sources) source?.removeEventListener("abort", abortIfAsked);
  };

  const abortIfAsked = (): void => {
    const aborted = sources.find((source) => source?.aborted);
    if (!aborted) return;

    release();
    controller.abort(aborted.reason);
  };

  for (const source of sources) source?.addEventListener("abort", abortIfAsked);
  abortIfAsked();

  return { signal: controller.signal, release };
}
