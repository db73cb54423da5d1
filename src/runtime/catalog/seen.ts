import { dirname, join } from "node:path";
import type { Definition } from "../../config/server.ts";
import type { Tool } from "../../shared/catalog.ts";
import type { Places } from "../../shared/files/places.ts";
import { prune } from "../../shared/files/prune.ts";
import { readOwnJson } from "../../shared/files/read.ts";
import { writeOwnJson } from "../../shared/files/write.ts";
import { fingerprint, isObject, mapValues } from "../../shared/json.ts";
import { DAY_MS } from "../../shared/limits.ts";

/** The fingerprint of each tool when the user last looked, by name. */
export type Seen = Record<string, string>;

/** Since the last look. Servers that were removed, and projects that are gone, would pile up. */
const LIFETIME_MS = 180 * DAY_MS;
let pruning: Promise<void> | undefined;

const pathOf = ({ dataDir }: Places, { name, origin }: Definition): string =>
  join(dataDir, "seen", `${fingerprint([origin.source.path, name])}.json`);

export function readSeen(places: Places, server: Definition): Seen | undefined {
  const seen = readOwnJson(pathOf(places, server));
  return isObject(seen) ? mapValues(seen, String) : undefined;
}

export const seenNow = (tools: Tool[]): Seen =>
  Object.fromEntries(tools.map((tool) => [tool.name, tool.fingerprint]));

/** Losing this only loses the "new" marks, so it never fails. */
export async function writeSeen(places: Places, server: Definition, seen: Seen): Promise<void> {
  const path = pathOf(places, server);
  await writeOwnJson(path, seen).catch(() => {});
  pruning ??= prune(dirname(path), LIFETIME_MS);
  await pruning;
}
