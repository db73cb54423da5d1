// Cleans up at the end of every run. Failures are ignored, since the next run tries again.

import { readFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { Places } from "../shared/files/places.ts";
import { hasOwnerEnded } from "../shared/files/process-tag.ts";
import { deleteOldFiles } from "../shared/files/prune.ts";
import { realPath } from "../shared/files/read.ts";
import { listPending } from "../shared/files/transaction/pending.ts";
import type { ChangeContext } from "./context.ts";
import { planProjectRecords } from "./key-projects.ts";

const HOUR_MS = 60 * 60 * 1000;

/** Files in these folders are saved without a transaction, so no journal lists their temporary files. */
const CACHE_FOLDERS = ["cache", "current", "failures", "registry", "seen", "usage"];

/** Matches our temporary files, and captures the name of the file that each was to replace. */
const TEMPORARY_NAME = /^(.+?)\.tmp-(?:[0-9a-f]{12,16}(?:\.tmp-\w+)?|[0-9a-f]{8}-\d+-[0-9a-f]{8})$/;

const getMaxTemporaryAge = (name: string): number => (hasOwnerEnded(name) ? -Infinity : HOUR_MS);

/** Searches the text for expiry dates instead of parsing it, so that a usual run loads no more code. */
async function hasExpired({ dataDir }: Places, name: string): Promise<boolean> {
  const text = await readFile(join(dataDir, name), "utf8").catch(() => "");

  return [...text.matchAll(/"expires": ?(\d+)/g)].some(([, date]) => Number(date) < Date.now());
}

/** The history is cleaned first, in its own commit, so that a locked keychain can't stop that. */
async function deleteExpired(context: ChangeContext): Promise<void> {
  for (const name of ["history.json", "secrets.json"]) {
    if (!(await hasExpired(context.places, name))) continue;

    const { commit } = await import("./commit.ts");
    const secrets = name === "secrets.json" ? [{ kind: "delete-expired" } as const] : [];

    await commit(context, [{ summary: "", secrets, history: { kind: "tidy" } }]).catch(() => {});
  }
}

async function recordProjects(context: ChangeContext): Promise<void> {
  const secrets = planProjectRecords(context);
  if (secrets.length === 0) return;

  const { commit } = await import("./commit.ts");
  await commit(context, [{ summary: "", secrets, history: { kind: "tidy" } }]);
}

async function removeCacheTemporaries({ dataDir }: Places): Promise<void> {
  const isTemporary = (name: string): boolean => name.includes(".tmp-");

  for (const folder of CACHE_FOLDERS)
    await deleteOldFiles(join(dataDir, folder), getMaxTemporaryAge, isTemporary);
}

/** Removes temporary files that no journal lists: those left by release 0.2.0, or brought back by `git stash pop`. */
async function removeStrayTemporaries({ places, store }: ChangeContext): Promise<void> {
  if (listPending(places).length > 0) return;

  const { agentDir, dataDir } = places;
  const files = [
    ...store.getState().sources.map(({ path }) => path),
    ...["mcp-auth.json", "trust.json", "settings.json"].map((name) => join(agentDir, name)),
    ...["secrets.json", "history.json", "written.json", "serve-token"].map((name) =>
      join(dataDir, name),
    ),
  ].map(realPath);

  for (const [folder, paths] of Map.groupBy(files, dirname)) {
    const names = new Set(paths.map((path) => basename(path)));

    await deleteOldFiles(folder, getMaxTemporaryAge, (name) =>
      names.has(TEMPORARY_NAME.exec(name)?.[1] ?? ""),
    );
  }
}

export async function tidyUp(context: ChangeContext): Promise<void> {
  await Promise.all([
    deleteExpired(context),
    recordProjects(context).catch(() => {}),
    removeCacheTemporaries(context.places),
    removeStrayTemporaries(context).catch(() => {}),
  ]);
}
