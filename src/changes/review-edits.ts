import { parseLockFile, printLockFile } from "../config/review/lock-format.ts";
import { getLockPath } from "../config/review/locks.ts";
import {
  getReviewedToolsPath,
  parseReviewedTools,
  printReviewedTools,
  type ReviewedTools,
} from "../config/review/reviewed-tools.ts";
import type { Definition, Source } from "../config/server.ts";
import { createTextDiff } from "../config/text/diff.ts";
import type { Places } from "../shared/files/places.ts";
import { getOwn, type JsonObject } from "../shared/json.ts";
import { isSameServerName, toNamespace } from "../shared/naming.ts";
import type { TextEdit } from "./change-set.ts";

/** Undefined stands for no entry, both ways. A lock file with no entries is deleted. */
export function editLock(
  path: string,
  server: string,
  edit: (entry: JsonObject | undefined) => JsonObject | undefined,
): TextEdit {
  const editText: TextEdit["editText"] = (text) => {
    const entries = Object.entries(text === undefined ? {} : parseLockFile(text, path));
    const { own = [], others = [] } = Object.groupBy(entries, ([name]) =>
      isSameServerName(name, server) ? "own" : "others",
    );
    const entry = edit(own[0]?.[1]);
    const next = entry ? [...others, [server, entry] as const] : others;

    if (printLockFile(Object.fromEntries(next)) === printLockFile(Object.fromEntries(entries)))
      return text;

    return next.length > 0 ? printLockFile(Object.fromEntries(next)) : undefined;
  };

  const describe = (before: string = "", after: string = ""): string[] =>
    createTextDiff(before, after);

  return { file: { kind: "lock", path, describe }, editText };
}

/** The new entry comes before the server's own edits, and the old one goes after them, so that it is never unlocked. */
export function moveLock(
  { name, lock }: Definition,
  to: { name: string; source: Source },
  places: Places,
): Record<"add" | "remove", TextEdit[]> {
  const path = getLockPath(to.source, places);
  if (!lock || (path === lock.path && isSameServerName(name, to.name)))
    return { add: [], remove: [] };

  return {
    add: [editLock(path, to.name, () => lock.entry)],
    remove: lock.isInherited ? [] : [editLock(lock.path, name, () => undefined)],
  };
}

function editReviewedTools(
  places: Places,
  server: string,
  edit: (all: Record<string, ReviewedTools>) => ReviewedTools | undefined,
): TextEdit {
  const editText: TextEdit["editText"] = (text) => {
    const all = parseReviewedTools(text);
    const tools = edit(all);

    return tools ? printReviewedTools({ ...all, [toNamespace(server)]: tools }) : text;
  };

  return { file: { kind: "record", path: getReviewedToolsPath(places) }, editText };
}

export function markToolsReviewed(
  places: Places,
  server: string,
  reviewed: { tool: string; reviewKeys: string[]; candidates?: string[] }[],
): TextEdit {
  return editReviewedTools(places, server, (all) => {
    const known = all[toNamespace(server)] ?? {};
    const tools = new Set(reviewed.map(({ tool }) => tool));
    const candidates = new Set(reviewed.flatMap((item) => item.candidates ?? []));

    const verdicts = [...new Set(reviewed.flatMap((item) => item.reviewKeys))].map((key) => {
      const before = getOwn(known, key);
      const accepted = new Set(before?.accepted).union(tools);
      const passedOver = new Set(before?.passedOver).union(candidates).difference(accepted);

      return [key, { accepted: [...accepted], passedOver: [...passedOver] }];
    });

    return verdicts.length > 0 ? { ...known, ...Object.fromEntries(verdicts) } : undefined;
  });
}

export const copyReviewedTools = (places: Places, from: string, to: string): TextEdit =>
  editReviewedTools(places, to, (all) => all[toNamespace(from)]);
