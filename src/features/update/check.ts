// Looks up the versions of many servers, and keeps the answers in the store.
import { type Lookup, releaseKey, releaseOf, whyNoVersions } from "../../config/release.ts";
import type { ActiveServer, Server } from "../../config/server.ts";
import type { Files, Trials } from "../../runtime/interfaces.ts";
import { problemOf } from "../../shared/problem.ts";
import { registryOf } from "../add/registry/finder.ts";
import { lookUpVersions } from "./lookup.ts";

/** A lookup may start an npm process. */
const LOOKUPS_AT_ONCE = 4;

function storeLookup({ store }: Files, server: Server, lookup: Lookup | undefined): void {
  const lookups = new Map(store.getState().lookups);

  if (lookup) lookups.set(releaseKey(server), lookup);
  else lookups.delete(releaseKey(server));

  store.setState({ lookups });
}

async function tryLookup(
  context: Files & Trials,
  server: ActiveServer,
  signal: AbortSignal,
): Promise<Lookup | undefined> {
  const release = releaseOf(server);
  if (!release || signal.aborted) return undefined;

  const scope = context.fleet.scopeOf(server);

  try {
    return await lookUpVersions(server, release, () => registryOf(context), scope, signal);
  } catch (error) {
    return { kind: "unknown", problem: problemOf(error) };
  }
}

/** Servers that have no version to look up are skipped. */
export async function checkVersions(
  context: Files & Trials,
  servers: Server[],
  stop?: AbortSignal,
): Promise<void> {
  const signal = stop ? AbortSignal.any([stop, context.closing]) : context.closing;
  const queue = servers.filter((server) => !whyNoVersions(server)) as ActiveServer[];

  for (const server of queue) storeLookup(context, server, { kind: "asking" });

  const drainQueue = async (): Promise<void> => {
    for (let server = queue.shift(); server; server = queue.shift()) {
      const lookup = await tryLookup(context, server, signal);

      // A cancelled lookup leaves no answer, so that it is made again next time.
      storeLookup(context, server, signal.aborted ? undefined : lookup);
    }
  };

  await Promise.all(Array.from({ length: LOOKUPS_AT_ONCE }, drainQueue));
}
