import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Places } from "../../shared/files/places.ts";
import { readOwnJson } from "../../shared/files/read.ts";
import { writeOwnJson } from "../../shared/files/write.ts";
import { fingerprint, objectOr } from "../../shared/json.ts";
import { DAY_MS } from "../../shared/limits.ts";
import { KEPT_DAYS, type PastFailure } from "./tallies.ts";

const VERSION = 1;

export const failuresFolder = ({ dataDir }: Places): string => join(dataDir, "failures");

function isSound(value: unknown): value is PastFailure & { server: string } {
  const { version, at, stderr, server, host, cwd, summary, cause = "", next } = objectOr(value);
  return (
    version === VERSION &&
    Math.abs(Date.now() - Number(at)) < KEPT_DAYS * DAY_MS &&
    Array.isArray(stderr) &&
    [server, host, cwd, summary, cause, next, ...stderr].every((text) => typeof text === "string")
  );
}

/** By the key of each server. It deletes those that are too old, or damaged. */
export async function readFailures(places: Places): Promise<Map<string, PastFailure>> {
  const failures = new Map<string, PastFailure>();
  for (const name of await readdir(failuresFolder(places)).catch(() => [])) {
    const path = join(failuresFolder(places), name);
    const saved = name.endsWith(".json") ? readOwnJson(path) : { version: "being written" };
    if (isSound(saved)) failures.set(saved.server, saved);
    else if ((objectOr(saved).version ?? VERSION) === VERSION)
      await rm(path, { force: true }).catch(() => {});
  }
  return failures;
}

export function writeFailure(places: Places, server: string, failure: PastFailure): Promise<void> {
  const path = join(failuresFolder(places), `${fingerprint(server)}.json`);
  return writeOwnJson(path, { version: VERSION, server, ...failure });
}
