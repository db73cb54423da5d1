// What the search screen does.
import { setTimeout as sleep } from "node:timers/promises";
import { type Listing, termsOf } from "../../config/registry-listing.ts";
import { registryOf } from "../../features/add/registry/finder.ts";
import { problemOf } from "../../shared/problem.ts";
import { runAdd } from "./add.ts";
import type { Context, ScreenHandle } from "./context.ts";
import type { RouteOf } from "./store/routes.ts";

/** The registry is asked only once the user has stopped typing for this long. */
const DEBOUNCE_MS = 350;

/** Shows what is cached at once, and then the registry's answer as it comes. `signal` aborts when the query changes. */
export async function searchRegistry(
  context: Context,
  query: string,
  signal: AbortSignal,
): Promise<void> {
  const { manager, wait } = context;
  const screen = context.screen as ScreenHandle<RouteOf<"search">>;

  const show = (change: Partial<RouteOf<"search">>): void => {
    if (!signal.aborted) screen.update(change);
  };

  try {
    const registry = registryOf(manager);
    const { host } = new URL(registry.address);
    const isAsking = termsOf(query).length > 0 && !registry.knows(query);
    const showCached = (): void => show({ found: registry.cached(query), isAsking, host });

    showCached();
    if (!isAsking) return;

    await wait(sleep(DEBOUNCE_MS, undefined, { signal }));
    const found = await wait(registry.search(query, signal, showCached));

    show({ found, isAsking: false });
  } catch (error) {
    show({ found: { listings: [], problem: problemOf(error) }, isAsking: false });
  }
}

export const installListing = (context: Context, listing: Listing): Promise<void> =>
  runAdd(context, { kind: "registry", listing });
