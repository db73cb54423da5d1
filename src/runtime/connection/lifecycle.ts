import type { ServerConfig } from "../../config/server.ts";
import { listPossibleExposures } from "../../policy/exposure.ts";
import { LONGEST_TIMER_MS } from "../../shared/limits.ts";

const DEFAULT_IDLE_MINUTES = 10;
const CHECK_MS = 30_000;

export function startsWithPi(config: ServerConfig, isCached: boolean): boolean {
  if (config.lifecycle === "eager" || config.lifecycle === "keep-alive") return true;
  return (
    !isCached && (config.lifecycle !== "lazy" || listPossibleExposures(config.policy).has("direct"))
  );
}

/** How long a server may be idle before it is stopped. Undefined means no limit. */
export function idleLimitMs(
  { lifecycle, idleTimeout }: ServerConfig,
  wasCalled: boolean,
): number | undefined {
  // Stopping a server that has been used could lose its state, such as open browser pages.
  const stopsByDefault = lifecycle === "lazy" || (lifecycle === undefined && !wasCalled);
  const minutes = idleTimeout ?? (stopsByDefault ? DEFAULT_IDLE_MINUTES : 0);

  return minutes > 0 ? Math.min(minutes * 60_000, LONGEST_TIMER_MS) : undefined;
}

/**
 * The delay before a keep-alive server is checked, or is retried after `failures` failures in a
 * row.
 */
export function nextCheckMs(failures: number): number {
  return failures === 0 ? CHECK_MS : Math.min(500 * 2 ** failures, 2 * CHECK_MS);
}

/** Waiting this long turns a burst of `list_changed` notifications into one listing. */
export const RELIST_DELAY_MS = 100;

/**
 * Some servers send `list_changed` after every listing, which would make an endless loop. So the
 * delay doubles each time that happens. A tool call doesn't wait for the delay: it lists at once.
 */
export const relistDelayMs = (repeats: number): number =>
  Math.min(RELIST_DELAY_MS * 2 ** repeats, 2 * CHECK_MS);
