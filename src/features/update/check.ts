// Looks up the versions of many servers, and keeps the answers in the store.
import {
  computeReleaseKey,
  explainMissingVersions,
  readRelease,
  type VersionLookup,
} from "../../config/release.ts";
import type { ActiveServer, Server } from "../../config/server.ts";
import type { ConfigContext, TrialRunner } from "../../runtime/interfaces.ts";
import { toProblem } from "../../shared/problem.ts";
import { getUserRegistry } from "../add/registry/user-registry.ts";
import { lookUpVersions } from "./lookup.ts";

/** A lookup may start a few processes of npm, or of another such tool. */
const LOOKUPS_AT_ONCE = 4;

function storeLookup(
  { store }: ConfigContext,
  server: Server,
  lookup: VersionLookup | undefined,
): void {
  const lookups = new Map(store.getState().lookups);

  if (lookup) lookups.set(computeReleaseKey(server), lookup);
  else lookups.delete(computeReleaseKey(server));

  store.setState({ lookups });
}

async function tryLookup(
  context: ConfigContext & TrialRunner,
  server: ActiveServer,
  signal: AbortSignal,
): Promise<VersionLookup | undefined> {
  const release = readRelease(server);
  if (!release || signal.aborted) return undefined;

  const scope = context.connections.createResolveScope(server);

  try {
    return await lookUpVersions(server, release, () => getUserRegistry(context), scope, signal);
  } catch (error) {
    return { kind: "unknown", problem: toProblem(error) };
  }
}

/** Servers that have no version to look up are skipped. */
export async function checkVersions(
  context: ConfigContext & TrialRunner,
  servers: Server[],
  stop?: AbortSignal,
): Promise<void> {
  const signal = stop ? AbortSignal.any([stop, context.closing]) : context.closing;
  const queue = servers.filter((server) => !explainMissingVersions(server)) as ActiveServer[];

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
