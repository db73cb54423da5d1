// Remembers which tools the user has looked at, so that new and changed ones can be marked.
import { dirname, join } from "node:path";
import type { Definition } from "../../config/server.ts";
import type { Tool } from "../../shared/catalog.ts";
import type { Places } from "../../shared/files/places.ts";
import { deleteOldFiles } from "../../shared/files/prune.ts";
import { readOwnJson } from "../../shared/files/read.ts";
import { writeOwnJson } from "../../shared/files/write.ts";
import { fingerprint, isObject, mapValues } from "../../shared/json.ts";
import { DAY_MS } from "../../shared/limits.ts";

/** The fingerprint of each tool when the user last looked, by name. */
export type SeenTools = Record<string, string>;

/** A file is deleted this long after the user last looked, or those of removed servers would pile up. */
const LIFETIME_MS = 180 * DAY_MS;
let pruning: Promise<void> | undefined;

const getSeenPath = ({ dataDir }: Places, { name, origin }: Definition): string =>
  join(dataDir, "seen", `${fingerprint([origin.source.path, name])}.json`);

export function readSeen(places: Places, server: Definition): SeenTools | undefined {
  const seen = readOwnJson(getSeenPath(places, server));

  return isObject(seen) ? mapValues(seen, String) : undefined;
}

export const toSeenTools = (tools: Tool[]): SeenTools =>
  Object.fromEntries(tools.map((tool) => [tool.name, tool.fingerprint]));

/** Losing this only loses the "new" marks, so it never fails. */
export async function writeSeen(
  places: Places,
  server: Definition,
  seen: SeenTools,
): Promise<void> {
  const path = getSeenPath(places, server);
  await writeOwnJson(path, seen).catch(() => {});

  pruning ??= deleteOldFiles(dirname(path), LIFETIME_MS);
  await pruning;
}
