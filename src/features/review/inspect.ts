// Starts a server to find all that differs from what the user has accepted, whichever host would see it.
import type { ReviewItem } from "../../config/review/items.ts";
import { readLockedServer } from "../../config/review/lock-format.ts";
import { isActive, type Server } from "../../config/server.ts";
import { removeLayers } from "../../policy/combine.ts";
import { canBeEscapedByRenaming } from "../../policy/inspect.ts";
import type { TrialRunner } from "../../runtime/interfaces.ts";
import { listAllOffers } from "../../runtime/review/all-offers.ts";
import { listLockDifferences } from "../../runtime/review/lock-check.ts";
import type { Catalog } from "../../shared/catalog.ts";

export interface Inspection {
  items: ReviewItem[];
  /** Empty if the server wasn't started. */
  catalogs: Catalog[];
}

/** Throws if the server must be started and doesn't connect. */
export async function inspectServer(context: TrialRunner, server: Server): Promise<Inspection> {
  const known = server.review ?? [];
  if (!isActive(server) || !(server.lock || canBeEscapedByRenaming(server.config.policy)))
    return { items: known, catalogs: [] };

  const { name, lock, config } = server;
  const { reviews } = context.connections;
  const catalogs = await listAllOffers(context, server);

  const policy = removeLayers(config.policy, ({ field }) => field === "review");
  const renames = catalogs.flatMap(({ tools }) => reviews.findRenames(name, policy, tools));
  const differences = lock
    ? listLockDifferences(
        readLockedServer(lock.entry),
        catalogs,
        reviews.createPortableWriter(name),
      )
    : [];

  const items = [
    ...known.filter(({ cause }) => cause === "project"),
    ...new Map(renames.map((item) => [item.tool, item])).values(),
    ...differences.filter(({ after }) => after.length > 0 || !lock?.isInherited),
  ];

  return { items, catalogs };
}
