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

/** How long a server may idle before it is stopped. Undefined for ever. */
export function idleLimitMs(
  { lifecycle, idleTimeout }: ServerConfig,
  wasCalled: boolean,
): number | undefined {
  // Stopping a server that has been used could lose its state, such as open browser pages.
  const stopsByDefault = lifecycle === "lazy" || (lifecycle === undefined && !wasCalled);
  const minutes = idleTimeout ?? (stopsByDefault ? DEFAULT_IDLE_MINUTES : 0);
  return minutes > 0 ? Math.min(minutes * 60_000, LONGEST_TIMER_MS) : undefined;
}

/** When a keep-alive server is next checked, or tried again after this many failures in a row. */
export function nextCheckMs(failures: number): number {
  return failures === 0 ? CHECK_MS : Math.min(500 * 2 ** failures, 2 * CHECK_MS);
}

/** A burst of `list_changed` costs one new listing. */
export const RELIST_DELAY_MS = 100;

/** Some servers send `list_changed` after every listing. A call still gets a new list first. */
export const relistDelayMs = (echoes: number): number =>
  Math.min(RELIST_DELAY_MS * 2 ** echoes, 2 * CHECK_MS);
