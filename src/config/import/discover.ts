import { join, resolve, sep } from "node:path";
import type { Places } from "../../files/places.ts";
import { readText, realPath } from "../../files/read.ts";
import { type JsonObject, objectOr } from "../../model/json.ts";
import { LIMITS } from "../../model/limits.ts";
import { Failure, type Problem, problemOf } from "../../model/problem.ts";
import { didYouMean } from "../../model/text.ts";
import { CLIENTS, type Client, guessClient } from "./clients.ts";
import { parseForeign } from "./parse.ts";

/** A server in another client's config. */
export interface Found {
  client: Client;
  path: string;
  name: string;
  raw: JsonObject;
  note: string | undefined;
  /** It was configured for this project alone. */
  inProject: boolean;
}

interface Location {
  client: Client | undefined;
  path: string;
  inProject: boolean;
}

export function clientFiles(
  places: Places,
  platform: NodeJS.Platform = process.platform,
): Location[] {
  return CLIENTS.flatMap((client) => [
    ...client.userFiles(places, platform).map((path) => ({ client, path, inProject: false })),
    ...(client.projectFiles ?? []).map((path) => ({
      client,
      path: join(places.cwd, path),
      inProject: true,
    })),
  ]);
}

function readFile(path: string): JsonObject {
  return parseForeign(readText(path, LIMITS.importBytes) ?? "", path, /\.toml$/i.test(path));
}

function serversAt({ path, inProject, ...location }: Location, places: Places): Found[] {
  const file = readFile(path);
  const client = location.client ?? guessClient(file);
  const found = (servers: JsonObject, isLocal: boolean): Found[] =>
    Object.entries(servers).map(([name, raw]) => ({
      client,
      path,
      name,
      raw: objectOr(raw),
      inProject: isLocal,
      note: client.note?.(file),
    }));
  return [
    ...found(client.servers(file, { path, places, read: readFile }), inProject),
    ...found(client.localServers?.(file, places.cwd) ?? {}, true),
  ];
}

function locate(places: Places, from: string | undefined): Location[] {
  const known = clientFiles(places);
  if (from === undefined) return known;
  const byClient = known.filter(({ client }) => client?.id === from.toLowerCase());
  if (byClient.length > 0) return byClient;
  const path = resolve(places.cwd, from);
  if (readText(path, LIMITS.importBytes) === undefined) {
    const ids = CLIENTS.map(({ id }) => id);
    throw new Failure(
      `"${from}" is neither a client nor a file`,
      didYouMean(from, ids) ?? `The clients are ${ids.join(", ")}.`,
    );
  }
  return [
    known.find((location) => realPath(location.path) === realPath(path)) ?? {
      client: undefined,
      path,
      inProject: false,
    },
  ];
}

/** Reads other clients' files, and never writes to them. `from` is a client's id or a file; by default, all clients. */
export function discover(places: Places, from?: string): { found: Found[]; problems: Problem[] } {
  const problems: Problem[] = [];
  const seen = new Set<string>();
  const found = locate(places, from).flatMap((location) => {
    const real = realPath(location.path);
    if (seen.has(real)) return [];
    seen.add(real);
    try {
      return serversAt(location, places);
    } catch (error) {
      problems.push(problemOf(error));
      return [];
    }
  });
  return { found, problems };
}

/** Whether the relative paths in a file mean this project. */
export const belongsToProject = ({ path, inProject }: Found, { cwd, home }: Places): boolean =>
  inProject || (cwd !== home && path.startsWith(cwd + sep));
