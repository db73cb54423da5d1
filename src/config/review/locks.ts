// Finds each server's lock.
import { join } from "node:path";
import type { Places } from "../../shared/files/places.ts";
import { readFileStamp, readText } from "../../shared/files/read.ts";
import type { JsonObject } from "../../shared/json.ts";
import { LIMITS } from "../../shared/limits.ts";
import { toNamespace } from "../../shared/naming.ts";
import { type Problem, toProblem } from "../../shared/problem.ts";
import type { Definition, Source } from "../server.ts";
import { parseLockFile } from "./lock-format.ts";

const LOCK_FILE = "mcp.lock.json";

interface LockReading {
  stamp: string;
  /** The keys are the servers' namespaces. */
  entries: Map<string, JsonObject>;
  problem?: Problem;
}

const getUserLockPath = ({ agentDir }: Places): string => join(agentDir, LOCK_FILE);

/** A private server belongs to one project, and must stay out of that project's folder. */
export function getLockPath({ project, privateTo, path }: Source, places: Places): string {
  if (project) return join(project, LOCK_FILE);

  return privateTo ? path.replace(/\.json$/, ".lock.json") : getUserLockPath(places);
}

/** The user's own locks come first, so that neither a project's server of that name nor the project's lock ends them. */
const listLockPaths = ({ origin, shadows }: Definition, places: Places): string[] =>
  [origin, ...shadows]
    .toSorted((a, b) => Number(Boolean(a.source.project)) - Number(Boolean(b.source.project)))
    .map(({ source }) => getLockPath(source, places));

function readLockFile(path: string, stamp: string): LockReading {
  try {
    const text = stamp === "" ? undefined : readText(path, LIMITS.importBytes);
    const servers = text === undefined ? [] : Object.entries(parseLockFile(text, path));

    return { stamp, entries: new Map(servers.map(([name, entry]) => [toNamespace(name), entry])) };
  } catch (error) {
    return { stamp, entries: new Map(), problem: { ...toProblem(error), file: path } };
  }
}

/** It parses a file again only when that has changed, since a lock may hold thousands of tools. */
export class LockReader {
  readonly #places: Places;
  readonly #readings = new Map<string, LockReading>();

  constructor(places: Places) {
    this.#places = places;
  }

  #read(path: string): LockReading {
    const stamp = readFileStamp(path);
    const known = this.#readings.get(path);
    const reading = known?.stamp === stamp ? known : readLockFile(path, stamp);
    this.#readings.set(path, reading);

    return reading;
  }

  /** A file that can't be read holds every server that it might name. */
  addLocks(servers: Definition[]): Definition[] {
    const checked = new Map<string, LockReading>();

    return servers.map((server) => {
      if (!server.trusted || !server.config) return server;

      for (const path of listLockPaths(server, this.#places)) {
        const reading = checked.get(path) ?? this.#read(path);
        checked.set(path, reading);

        const { problem, entries } = reading;
        if (problem) return { ...server, hold: server.hold ?? { kind: "held", problem } };

        const entry = entries.size > 0 && entries.get(toNamespace(server.name));
        const isInherited = path !== getLockPath(server.origin.source, this.#places);
        if (entry) return { ...server, lock: { path, entry, isInherited } };
      }

      return server;
    });
  }
}
