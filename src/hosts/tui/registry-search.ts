// What the search screen does.
import { setTimeout as sleep } from "node:timers/promises";
import { type Listing, listRegistryTerms } from "../../config/registry-listing.ts";
import { getUserRegistry } from "../../features/add/registry/user-registry.ts";
import { toProblem } from "../../shared/problem.ts";
import { runAdd } from "./add.ts";
import type { CommandContext, ScreenHandle } from "./context.ts";
import type { ScreenRoute } from "./store/routes.ts";

/** The registry is asked only once the user has stopped typing for this long. */
const DEBOUNCE_MS = 350;

/** Shows what is cached at once, and then the registry's answer as it comes. `signal` aborts when the query changes. */
export async function searchRegistry(
  context: CommandContext,
  query: string,
  signal: AbortSignal,
): Promise<void> {
  const { manager, waitInBackground } = context;
  const screen = context.screen as ScreenHandle<ScreenRoute<"search">>;

  const show = (change: Partial<ScreenRoute<"search">>): void => {
    if (!signal.aborted) screen.update(change);
  };

  try {
    const registry = getUserRegistry(manager);
    const { host } = new URL(registry.address);
    const isAsking = listRegistryTerms(query).length > 0 && !registry.isQueryCached(query);
    const showCached = (): void =>
      show({ found: registry.getCachedResults(query), isAsking, host });

    showCached();
    if (!isAsking) return;

    await waitInBackground(sleep(DEBOUNCE_MS, undefined, { signal }));
    const found = await waitInBackground(registry.search(query, signal, showCached));

    show({ found, isAsking: false });
  } catch (error) {
    show({ found: { listings: [], problem: toProblem(error) }, isAsking: false });
  }
}

export const installListing = (context: CommandContext, listing: Listing): Promise<void> =>
  runAdd(context, { kind: "registry", listing });
