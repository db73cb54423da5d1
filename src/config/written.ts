import { join } from "node:path";
import type { Places } from "../files/places.ts";
import { readOwnJson } from "../files/read.ts";
import { withLock, writeOwnJson } from "../files/write.ts";
import { arrayOr, fingerprint, objectOr } from "../model/json.ts";
import type { Definition } from "../model/server.ts";
import { restrictingFieldFor } from "./restrictions.ts";

const VERSION = 1;
const MOST_KEYS = 2000;

const pathOf = ({ dataDir }: Places): string => join(dataDir, "written.json");

/** These have no say in what runs. Any other field may have, now or in a later version. */
const HARMLESS =
  /^(?:description|timeout|requestTimeoutMs|directTools|maxOutputBytes|lifecycle|idleTimeout)$/i;

/** Names what a project's entry runs or connects to, with its variables, headers and folder, also while it is invalid. */
export function launchKey({ origin, raw }: Definition): string {
  const fields = Object.keys(raw).filter((key) => !HARMLESS.test(key) && !restrictingFieldFor(key));
  return fingerprint([origin.source.path, fields.sort().map((key) => [key, raw[key]])]);
}

export const launchKeys = (entries: Definition[]): Set<string> => new Set(entries.map(launchKey));

/** The launch keys that any copy of mcp-manager has written into a project's file. */
export function readWritten(places: Places): string[] {
  const { version, keys } = objectOr(readOwnJson(pathOf(places)));
  return version === VERSION ? arrayOr(keys).map(String) : [];
}

/** Losing this only makes a running host wait for a key, so it never fails. */
export async function recordWritten(places: Places, keys: Set<string>): Promise<void> {
  if (keys.size === 0) return;
  const path = pathOf(places);
  await withLock(path, () => {
    const older = readWritten(places).filter((key) => !keys.has(key));
    return writeOwnJson(path, { version: VERSION, keys: [...older, ...keys].slice(-MOST_KEYS) });
  }).catch(() => {});
}
