// What the search screen does.
import { setTimeout as sleep } from "node:timers/promises";
import { type Listing, termsOf } from "../../config/registry-listing.ts";
import { installations, registryOf } from "../../features/add/registry/finder.ts";
import { problemOf } from "../../shared/problem.ts";
import type { Context, ScreenHandle } from "./context.ts";
import type { RouteOf } from "./store/routes.ts";

/** Typing must rest this long before the registry is asked. */
const REST_MS = 350;

/** Shows what is cached at once, and then the registry's answer as it comes. `stop` aborts when the query changes. */
export async function searchFor(context: Context, query: string, stop: AbortSignal): Promise<void> {
  const { manager, wait } = context;
  const screen = context.screen as ScreenHandle<RouteOf<"search">>;
  const show = (change: Partial<RouteOf<"search">>): void =>
    void (stop.aborted || screen.update(change));
  try {
    const registry = registryOf(manager);
    const isAsking = termsOf(query).length > 0 && !registry.knows(query);
    const showCached = (): void =>
      show({ found: registry.cached(query), isAsking, host: new URL(registry.address).host });
    showCached();
    if (!isAsking) return;
    await wait(sleep(REST_MS, undefined, { signal: stop }));
    show({ found: await wait(registry.search(query, stop, showCached)), isAsking: false });
  } catch (error) {
    show({ found: { listings: [], problem: problemOf(error) }, isAsking: false });
  }
}

/** Leads to the form that a paste does. The search stays behind it, to come back to. */
export function chooseListing({ manager, open }: Context, listing: Listing): void {
  const ways = installations(listing, registryOf(manager).address, manager.places);
  const alternatives = ways.map((way) => [way]);
  open(
    ways.length > 1 ? { kind: "alternatives", alternatives } : { kind: "snippet", pasted: ways },
  );
}

export { isNameToFind } from "../../features/add/registry/finder.ts";
