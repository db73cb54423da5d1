// Accepts changes that wait for a review. Each edit is made from the items that the user saw, and from nothing newer.
import type { ChangeSet, TextEdit } from "../../changes/change-set.ts";
import { editLock, markToolsReviewed } from "../../changes/review-edits.ts";
import {
  findAcceptedPath,
  parseAccepted,
  printAccepted,
} from "../../config/review/accepted-project.ts";
import {
  getReviewedTool,
  type LockItem,
  type ProjectItem,
  type ReviewItem,
} from "../../config/review/items.ts";
import { readLockedServer, writeLockedServer } from "../../config/review/lock-format.ts";
import type { Server } from "../../config/server.ts";
import type { Places } from "../../shared/files/places.ts";
import { toNamespace } from "../../shared/naming.ts";
import { plural } from "../../shared/text.ts";

type ItemOf<Cause> = Extract<ReviewItem, { cause: Cause }>;

const filterByCause = <Cause extends ReviewItem["cause"]>(
  items: ReviewItem[],
  cause: Cause,
): ItemOf<Cause>[] => items.filter((item): item is ItemOf<Cause> => item.cause === cause);

function acceptProjectItems(
  places: Places,
  { name }: Server,
  chosen: ProjectItem[],
  isLast: boolean,
): TextEdit[] {
  const [first] = chosen;
  if (!first) return [];

  const key = toNamespace(name);
  const editText: TextEdit["editText"] = (text) => {
    const accepted = parseAccepted(text ?? "");
    const tools = [...(accepted[key]?.tools ?? []), ...chosen.flatMap(({ tool }) => tool ?? [])];

    return printAccepted({
      ...accepted,
      [key]: isLast ? { entries: first.after } : { entries: first.before, tools },
    });
  };

  return [{ file: { kind: "record", path: findAcceptedPath(places) }, editText }];
}

/** An inherited lock serves the user's own server too, so it keeps the wordings that it has. */
function acceptLockItems({ name, lock }: Server, chosen: LockItem[]): TextEdit[] {
  if (chosen.length === 0 || !lock) return [];

  const edit = editLock(lock.path, name, (entry = lock.entry) => {
    const locked = readLockedServer(entry);

    for (const { part, name: itemName, before, after } of chosen) {
      const wordings = lock.isInherited ? [...before, ...after] : after;

      if (wordings.length > 0) locked[part].set(itemName, wordings);
      else locked[part].delete(itemName);
    }

    return writeLockedServer(locked);
  });

  return [edit];
}

/** One of the project's changes can be accepted by itself only if it is about a tool. */
export const canAcceptAlone = (item: ReviewItem, all: ReviewItem[]): boolean =>
  item.cause !== "project" || item.tool !== undefined || filterByCause(all, "project").length === 1;

/** `shown` is all that waits for this server, and `chosen` is a part of it. */
export function planAccept(
  places: Places,
  server: Server,
  shown: ReviewItem[],
  chosen: ReviewItem[] = shown,
): ChangeSet {
  const [first, second] = chosen;
  if (!first) return [];

  const left = shown.filter((item) => !chosen.includes(item));
  const renames = filterByCause(chosen, "rename");
  const isLastFromProject = filterByCause(left, "project").length === 0;

  const tool = second ? undefined : getReviewedTool(first);
  const subject = tool
    ? `the change to ${server.name}/${tool}`
    : `${plural(chosen.length, "change")} to ${server.name}`;
  const isForProject = chosen.some(({ cause }) => cause === "project");

  return [
    {
      summary: `Accepted ${subject}`,
      files: [
        ...acceptProjectItems(places, server, filterByCause(chosen, "project"), isLastFromProject),
        ...acceptLockItems(server, filterByCause(chosen, "lock")),
        ...(renames.length > 0 ? [markToolsReviewed(places, server.name, renames)] : []),
      ],
      history: {
        kind: "record",
        scope: [
          isForProject || !server.origin.source.isFile ? places.cwd : server.origin.source.path,
        ],
      },
    },
  ];
}
