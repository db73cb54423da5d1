import { resolve, sep } from "node:path";
import { formatOf } from "../../config/text/formats.ts";
import type { Places } from "../../shared/files/places.ts";
import { readText, realPath } from "../../shared/files/read.ts";
import type { JsonObject } from "../../shared/json.ts";
import { LIMITS } from "../../shared/limits.ts";
import { Failure, type Problem, problemOf } from "../../shared/problem.ts";
import { didYouMean } from "../../shared/text.ts";
import { isOurEntry } from "../connect/launcher.ts";
import { launchOf } from "../identity.ts";
import { CLIENTS, type Client, guessClient } from "../table.ts";
import { convertEntry } from "./convert.ts";
import { type Layer, type Layered, layeredServers } from "./layers.ts";
import type { SettingsReader } from "./settings.ts";

/** A server in another client's config. */
export interface Found extends Pick<Layered, "name" | "raw" | "offBecause" | "notes"> {
  /** Its client keeps it for this project, outside the project's files. */
  isPrivate?: boolean | undefined;
  /** The other projects in which its client doesn't run it. */
  offIn?: string[] | undefined;
  client: Client;
  path: string;
  losses: string[];
  /** It was configured for this project alone. */
  inProject: boolean;
  /** The project that its relative paths mean. Undefined when that is whichever one is open. */
  folder?: string | undefined;
  /** What this project makes of one of the user's servers: the same with more rules, or another server. */
  here?: Pick<Layered, "raw" | "offBecause"> | "shadowed" | undefined;
}

interface Location {
  path: string;
  inProject: boolean;
}

/** Lowest first. */
function serverFiles(client: Client, places: Places, platform: NodeJS.Platform): Location[] {
  return [
    ...client.userFiles(places, platform).map((path) => ({ path, inProject: false })),
    ...(client.projectFiles ?? []).map((name) => ({
      path: resolve(places.cwd, name),
      inProject: true,
    })),
  ];
}

export function clientFiles(
  places: Places,
  platform: NodeJS.Platform = process.platform,
): (Location & { client: Client })[] {
  return CLIENTS.flatMap((client) =>
    serverFiles(client, places, platform).map((location) => ({ ...location, client })),
  );
}

const hasInputs = (raw: JsonObject): boolean => JSON.stringify(raw).includes("${input:");

export function readClientFile(path: string): JsonObject {
  return formatOf(path).parse(readText(path, LIMITS.importBytes) ?? "", path);
}

/** Reads other clients' files, and never writes to them. */
class Finder {
  readonly problems = new Map<string, Problem>();
  readonly #places: Places;

  constructor(places: Places) {
    this.#places = places;
  }

  #attempt<T>(path: string, read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      this.problems.set(path, problemOf(error));
      return undefined;
    }
  }

  #layer(client: Client, { path, inProject }: Location, readers?: SettingsReader[]): Layer {
    const content = this.#attempt(path, () => {
      const file = readClientFile(path);
      if (!readers) client.servers(file, { path, places: this.#places, read: readClientFile });
      return file;
    });
    // One of the user's files that only lists servers can't restrict those of another.
    const mayRestrict = inProject || readers || client.readers || client.merge;
    return {
      path,
      inProject,
      content: content ?? {},
      holdsServers: !readers,
      readers: readers ?? client.readers ?? [],
      fault: !content && mayRestrict ? this.problems.get(path)?.summary : undefined,
    };
  }

  #settings(client: Client): Layer[] {
    return (client.settings ?? []).flatMap(({ user, project, readers }) =>
      [
        ...user(this.#places, process.platform).map((path) => ({ path, inProject: false })),
        ...project(this.#places.cwd).map((path) => ({ path, inProject: true })),
      ].map((location) => this.#layer(client, location, readers)),
    );
  }

  #serverLayers(client: Client, locations: Location[]): Layer[] {
    const paths = locations.map(({ path }) => realPath(path));
    // In the home folder, a project's file is the user's own.
    const distinct = locations.filter((_, at) => paths.indexOf(paths[at] as string) === at);
    const files = distinct.map((location) => this.#layer(client, location));
    const parts = files.flatMap((file) => {
      const content = client.projectPart?.(file.content, this.#places.cwd);
      return content ? { ...file, content, inProject: true, isPrivate: true } : [];
    });
    return [...files, ...parts];
  }

  layersOf(client: Client): Layer[] {
    const locations = serverFiles(client, this.#places, process.platform);
    return [...this.#serverLayers(client, locations), ...this.#settings(client)];
  }

  serversOf(client: Client, locations: Location[]): Found[] {
    const places = this.#places;
    const files = this.#serverLayers(client, locations);
    // Our own entry would start ourselves.
    const serversIn = (some: Layer[]): Layered[] =>
      layeredServers(client, some, { places, read: readClientFile }).filter(
        ({ raw }) => !isOurEntry(raw),
      );
    // A client with no servers reports no fault in its settings.
    if (serversIn(files).length === 0) return [];
    const layers = [...files, ...this.#settings(client)];
    const everywhere = serversIn(layers.filter(({ inProject }) => !inProject));
    const here = serversIn(layers);

    const launch = ({ raw }: Layered): string =>
      launchOf(convertEntry(raw, { ...client, places, toProject: true, notes: new Set() }));
    const winner = (name: string): Layered | undefined =>
      here.findLast((each) => each.name === name);
    const found = ({ name, raw, offBecause, notes, layer }: Layered): Found => ({
      client,
      name,
      raw,
      offBecause,
      path: layer.path,
      inProject: layer.inProject,
      isPrivate: layer.isPrivate,
      offIn: layer.inProject ? [] : client.listOffProjects?.(layer.content, name, places.cwd),
      losses: client.lossesOf?.(layer.content, name) ?? [],
      notes: [...notes, ...(client.notes?.(layer.content, { name, raw }, places.cwd) ?? [])],
    });
    const hereOf = (server: Layered): Found["here"] => {
      const highest = winner(server.name);
      if (!highest?.layer.inProject)
        return here.find(({ name, layer }) => name === server.name && layer === server.layer);
      // The answer to a prompt belongs to the file that asks.
      const isSame = launch(highest) === launch(server) && !hasInputs(highest.raw);
      return isSame ? highest : "shadowed";
    };
    const users = everywhere.map((server) => ({ ...found(server), here: hereOf(server) }));
    const projects = here.filter(
      (server) =>
        server.layer.inProject &&
        server === winner(server.name) &&
        !users.some((user) => user.here === server),
    );
    return [...users, ...projects.map(found)];
  }

  /** A project's file also has those of the user's servers that it repeats or restricts. */
  serversAt(path: string): Found[] {
    const places = this.#places;
    const isIt = (other: string): boolean => realPath(other) === realPath(path);
    const known = clientFiles(places).find((location) => isIt(location.path));
    if (known) {
      const { client, inProject } = known;
      const listed = this.#layer(client, known).content;
      const names = Object.keys(client.servers(listed, { path, places, read: () => ({}) }));
      return this.serversOf(client, serverFiles(client, places, process.platform)).filter(
        (server) =>
          isIt(server.path) ||
          (inProject && server.here !== "shadowed" && names.includes(server.name)),
      );
    }
    const client = this.#attempt(path, () => guessClient(readClientFile(path), path));
    if (!client) return [];
    const folder = projectOf(path, client, places);
    return this.serversOf(client, [{ path, inProject: false }]).map((server) => ({
      ...server,
      folder,
    }));
  }
}

/** Every file that a client reads in this folder, lowest first. */
export const layersOf = (client: Client, places: Places): Layer[] =>
  new Finder(places).layersOf(client);

function projectOf(path: string, client: Client, { cwd, home }: Places): string | undefined {
  const ending = client.projectFiles
    ?.map((name) => sep + name.replaceAll("/", sep))
    .findLast((name) => path.endsWith(name));
  if (ending) return path.slice(0, -ending.length);
  return cwd !== home && path.startsWith(cwd + sep) ? cwd : undefined;
}

/** `from` is some clients, or one's id, or a file. */
export function discover(
  places: Places,
  from: Client[] | string = CLIENTS,
): { found: Found[]; problems: Problem[] } {
  const finder = new Finder(places);
  const clients = Array.isArray(from)
    ? from
    : CLIENTS.filter(({ id }) => id === from.toLowerCase());
  const found =
    !Array.isArray(from) && clients.length === 0
      ? finder.serversAt(existingFile(places, from))
      : clients.flatMap((client) =>
          finder.serversOf(client, serverFiles(client, places, process.platform)),
        );
  return { found, problems: [...finder.problems.values()] };
}

function existingFile({ cwd }: Places, from: string): string {
  const path = resolve(cwd, from);
  if (readText(path, LIMITS.importBytes) !== undefined) return path;
  const ids = CLIENTS.map(({ id }) => id);
  throw new Failure(
    `"${from}" is neither a client nor a file`,
    didYouMean(from, ids) ?? `The clients are ${ids.join(", ")}.`,
  );
}
