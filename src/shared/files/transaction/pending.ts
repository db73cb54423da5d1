// Each transaction that is under way has a folder in `pending/`, named after its queue and process.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Places } from "../places.ts";
import { hasOwnerEnded } from "../process-tag.ts";

/** A live transaction touches its folder far more often than this. */
export const ABANDONED_AFTER_MS = 30_000;

export const pendingFolder = ({ dataDir }: Places): string => join(dataDir, "pending");

/** The folders of all transactions, or of one queue's. */
export function listPending(places: Places, queue?: string): string[] {
  const folder = pendingFolder(places);
  if (!statSync(folder, { throwIfNoEntry: false })) return [];

  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .filter(({ name }) => queue === undefined || name.startsWith(`${queue}.`))
    .map(({ name }) => join(folder, name));
}

/** The folder's age decides if its process is on another machine, or if a new process has the same id. */
export function isAbandoned(folder: string): boolean {
  const stats = statSync(folder, { throwIfNoEntry: false });
  if (!stats) return false;

  return hasOwnerEnded(folder) || Math.abs(Date.now() - stats.mtimeMs) > ABANDONED_AFTER_MS;
}

/** Cheap enough for every start. A folder that can't be read is reported by the next save. */
export function hasAbandonedTransaction(places: Places, queue?: string): boolean {
  try {
    return listPending(places, queue).some(isAbandoned);
  } catch {
    return false;
  }
}
