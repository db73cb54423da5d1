// Locks a server's tools, prompts and instructions as they are now, or ends its lock.

import type { ChangeSet } from "../../changes/change-set.ts";
import { editLock } from "../../changes/review-edits.ts";
import { readLockedServer, writeLockedServer } from "../../config/review/lock-format.ts";
import { getLockPath } from "../../config/review/locks.ts";
import type { ActiveServer, Server } from "../../config/server.ts";
import type { ConfigContext, TrialRunner } from "../../runtime/interfaces.ts";
import { listAllOffers } from "../../runtime/review/all-offers.ts";
import { createLock, listLockDifferences } from "../../runtime/review/lock-check.ts";
import { Failure } from "../../shared/problem.ts";
import { plural } from "../../shared/text.ts";
import { createItemDiff, describeLockedThing } from "./describe.ts";

/** Otherwise the user would think that they have locked the team's server, and CI would go on failing. */
function describeShadowedTeamServer({ name, origin, shadows }: Server): string[] {
  const shadowed = shadows.find(({ source }) => source.project);
  if (!shadowed || origin.source.project) return [];

  return [
    `This locks your own ${name}, and not the one in ${shadowed.source.path}. To lock that one, set PI_CODING_AGENT_DIR to an empty folder, and add --approve.`,
  ];
}

export async function planLock(
  context: ConfigContext & TrialRunner,
  server: ActiveServer,
): Promise<ChangeSet> {
  const { name, origin } = server;
  const catalogs = await listAllOffers(context, server);
  const makePortable = context.connections.reviews.createPortableWriter(name);
  const lock = createLock(catalogs, makePortable);

  const earlier = server.lock?.isInherited ? undefined : server.lock;
  const changes = earlier
    ? listLockDifferences(readLockedServer(earlier.entry), catalogs, makePortable)
    : [];
  const notes =
    changes.length > 0
      ? [
          `This accepts ${plural(changes.length, "change")} since the last lock. \`mcp-manager undo\` takes that back.`,
          ...changes.flatMap((item) => [
            `${name}: ${describeLockedThing(item)}`,
            ...createItemDiff(item),
          ]),
        ]
      : [];

  return [
    {
      summary: `Locked ${name} with ${plural(lock.tools.size, "tool")}${lock.skills.size > 0 ? ` and ${plural(lock.skills.size, "skill")}` : ""}`,
      files: [
        editLock(getLockPath(origin.source, context.places), name, () => writeLockedServer(lock)),
      ],
      history: { kind: "record", scope: [origin.source.path] },
      notes: () => [...notes, ...describeShadowedTeamServer(server)],
    },
  ];
}

export function planUnlock({ name, origin, lock, hold }: Server): ChangeSet {
  if (hold?.kind === "held")
    throw new Failure(hold.problem.summary, hold.problem.next, hold.problem);
  if (!lock) throw new Failure(`${name} has no lock`, "Nothing was changed.");
  if (lock.isInherited)
    throw new Failure(
      `This lock belongs to your own ${name}, and holds in every folder`,
      "Nothing was changed. To unlock the server, run the same command outside this project.",
    );

  return [
    {
      summary: `Unlocked ${name}`,
      files: [editLock(lock.path, name, () => undefined)],
      history: { kind: "record", scope: [origin.source.path] },
    },
  ];
}
