// Saves each server's last failure, so that it can be read later and from another host.
import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Places } from "../../shared/files/places.ts";
import { readOwnJson } from "../../shared/files/read.ts";
import { writeOwnJson } from "../../shared/files/write.ts";
import { fingerprint, objectOr } from "../../shared/json.ts";
import { DAY_MS } from "../../shared/limits.ts";
import { KEPT_DAYS, type PastFailure } from "./tallies.ts";

const VERSION = 1;

export const getFailuresFolder = ({ dataDir }: Places): string => join(dataDir, "failures");

function isRecentFailure(value: unknown): value is PastFailure & { server: string } {
  const { version, at, stderr, server, host, cwd, summary, cause = "", next } = objectOr(value);

  return (
    version === VERSION &&
    Math.abs(Date.now() - Number(at)) < KEPT_DAYS * DAY_MS &&
    Array.isArray(stderr) &&
    [server, host, cwd, summary, cause, next, ...stderr].every((text) => typeof text === "string")
  );
}

/** Each server's last failure, by its record key. It deletes the files that are too old, or damaged. */
export async function readFailures(places: Places): Promise<Map<string, PastFailure>> {
  const failures = new Map<string, PastFailure>();
  const names = await readdir(getFailuresFolder(places)).catch(() => []);

  // A file with another ending is one that is still being written.
  for (const name of names.filter((file) => file.endsWith(".json"))) {
    const path = join(getFailuresFolder(places), name);
    const saved = readOwnJson(path);

    if (isRecentFailure(saved)) {
      failures.set(saved.server, saved);
      continue;
    }

    // A file in another format belongs to another release of mcp-manager.
    const version = objectOr(saved).version ?? VERSION;
    if (version === VERSION) await rm(path, { force: true }).catch(() => {});
  }

  return failures;
}

export function writeFailure(places: Places, server: string, failure: PastFailure): Promise<void> {
  const path = join(getFailuresFolder(places), `${fingerprint(server)}.json`);

  return writeOwnJson(path, { version: VERSION, server, ...failure });
}
