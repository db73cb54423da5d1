import { mkdirSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { errorCode, Failure } from "../problem.ts";

const DEFAULT_STALE_MS = 10_000;
const EXTRA_WAIT_MS = 15_000;

export type Unlock = () => Promise<void>;

export const lockPath = (path: string): string => `${path}.lock`;

/** The pause is random, so that two waiting programs don't retry at the same moment. */
export const pauseBeforeRetry = (): Promise<void> => sleep(10 + Math.random() * 40);

/** If the clock was set back, a lock may be dated in the future, and would never become stale. */
function removeLockFromFuture(path: string, staleMs: number): void {
  const lock = statSync(lockPath(path), { throwIfNoEntry: false });

  if (lock && lock.mtimeMs > Date.now() + staleMs)
    rmSync(lockPath(path), { recursive: true, force: true });
}

/**
 * Takes `<path>.lock`, which is the lock that Pi takes too. The folder must exist.
 * A lock whose holder has died is taken over after `staleMs`.
 */
export async function takeLock(
  path: string,
  { staleMs = DEFAULT_STALE_MS, signal }: { staleMs?: number; signal?: AbortSignal | undefined },
): Promise<Unlock> {
  const { default: lockfile } = await import("proper-lockfile");
  const deadline = Date.now() + staleMs + EXTRA_WAIT_MS;

  while (Date.now() < deadline) {
    try {
      return await lockfile.lock(path, { realpath: false, stale: staleMs, onCompromised() {} });
    } catch (error) {
      if (errorCode(error) !== "ELOCKED") throw error;
    }

    removeLockFromFuture(path, staleMs);
    await pauseBeforeRetry();
    signal?.throwIfAborted();
  }

  throw new Failure(`Another program holds ${lockPath(path)}`, "Try again in a moment.");
}

export async function withLock<T>(
  path: string,
  work: () => Promise<T>,
  staleMs: number = DEFAULT_STALE_MS,
): Promise<T> {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const unlock = await takeLock(path, { staleMs });

  try {
    return await work();
  } finally {
    // A lock that can't be removed goes stale by itself.
    await unlock().catch(() => {});
  }
}
