// Finds the servers in other clients' files. Nothing here writes to those files.

import { dirname, resolve, sep } from "node:path";
import type { ProjectRules } from "../../config/incoming.ts";
import { parseClientConfig } from "../../config/text/parse-client-config.ts";
import { RepeatedKeyFailure } from "../../config/text/repeated-keys.ts";
import type { Places } from "../../shared/files/places.ts";
import { readText, realPath } from "../../shared/files/read.ts";
import { isObject, type JsonObject, mapValues } from "../../shared/json.ts";
import { LIMITS } from "../../shared/limits.ts";
import { Failure, type Problem, toProblem } from "../../shared/problem.ts";
import { didYouMean } from "../../shared/text.ts";
import type { Client, FileLocation } from "../client.ts";
import { isOurEntry } from "../connect/launcher.ts";
import { guessClient } from "../guess-client.ts";
import { fingerprintLaunch } from "../identity.ts";
import { CLIENTS } from "../table.ts";
import type { FileSearch } from "./client-files.ts";
import { ClientFiles, readClientFile } from "./client-files.ts";
import { convertEntry } from "./convert.ts";
import { type ClientLayer, combineClientLayers, type LayeredServer } from "./layers.ts";
import { findRulesInProjects, type OtherProject } from "./other-projects.ts";
import type { SettingsReader } from "./settings.ts";
import { listRestrictingKeys } from "./unknown-settings.ts";

/** A server in another client's config. */
export interface DiscoveredServer
  extends Pick<LayeredServer, "name" | "raw" | "offBecause" | "notes"> {
  /** Its client keeps it for this project, outside the project's files. */
  isPrivate?: boolean | undefined;
  /** `raw` is in our own spelling already. */
  isConverted?: boolean;
  otherProjects?: ProjectRules[] | undefined;
  client: Client;
  path: string;
  losses: string[];
  /** It was configured for this project alone. */
  inProject: boolean;
  /** The project that its relative paths start from. Undefined for whichever project is open. */
  folder?: string | undefined;
  /** Where its file is, if that belongs to no project. Its relative paths may start from there. */
  fileFolder?: string | undefined;
  /**
   * For one of the user's servers: the same server with this project's rules added, or "shadowed"
   * when the project has a different server of that name.
   */
  inThisProject?: Pick<LayeredServer, "raw" | "offBecause"> | "shadowed" | undefined;
}

const toLocations = (paths: string[], inProject: boolean): FileLocation[] =>
  paths.map((path) => ({ path, inProject }));

const createSearch = (places: Places, files: ClientFiles = new ClientFiles()): FileSearch => ({
  places,
  platform: process.platform,
  files,
});

/** Lowest precedence first. */
function listServerFiles(client: Client, search: FileSearch): FileLocation[] {
  const { places, platform } = search;
  const projectPaths = (client.projectFiles ?? []).map((name) => resolve(places.cwd, name));

  const user = toLocations(client.userFiles(places, platform), false);
  const project = toLocations(projectPaths, true);

  return client.addOtherFiles?.(user, project, search) ?? [...user, ...project];
}

export function listClientFiles(
  places: Places,
  platform: NodeJS.Platform = process.platform,
): (FileLocation & { client: Client })[] {
  const search = { ...createSearch(places), platform };

  return CLIENTS.flatMap((client) =>
    listServerFiles(client, search).map((location) => ({ ...location, client })),
  );
}

function describeServer(client: Client, server: LayeredServer, { cwd }: Places): DiscoveredServer {
  const { name, raw, offBecause, notes, layer } = server;

  return {
    client,
    name,
    raw,
    offBecause,
    path: layer.path,
    inProject: layer.inProject,
    isPrivate: layer.isPrivate,
    losses: client.listLosses?.(layer.content, name) ?? [],
    notes: [...notes, ...(client.listNotes?.(layer.content, { name, raw }, cwd) ?? [])],
  };
}

/** What one of the user's servers becomes in this project. `serversHere` come from all the client's files. */
function findProjectVersion(
  client: Client,
  server: LayeredServer,
  serversHere: LayeredServer[],
  places: Places,
): DiscoveredServer["inThisProject"] {
  const sameName = serversHere.filter(({ name }) => name === server.name);
  const highest = sameName.at(-1);
  if (!highest?.layer.inProject) return sameName.find(({ layer }) => layer === server.layer);

  // The client asks for an input once for each file, so the project's answer may be another account.
  if (JSON.stringify(highest.raw).includes("${input:")) return "shadowed";

  const getLaunch = ({ raw }: LayeredServer): string =>
    fingerprintLaunch(convertEntry(raw, { ...client, places, toProject: true, notes: new Set() }));

  return getLaunch(highest) === getLaunch(server) ? highest : "shadowed";
}

/** The project that a file belongs to: `/a` for `/a/.cursor/mcp.json`. */
function findProjectFolder(
  path: string,
  client: Client | undefined,
  { cwd, home }: Places,
): string | undefined {
  const ending = client?.projectFiles
    ?.map((name) => sep + name.replaceAll("/", sep))
    .findLast((name) => path.endsWith(name));
  if (ending) return path.slice(0, -ending.length);

  return cwd !== home && path.startsWith(cwd + sep) ? cwd : undefined;
}

/** Reads a file in one of the other formats that can be pasted, such as YAML or a command line. */
export type ReadSnippetFile = (path: string) => DiscoveredServer[];

/** An extension of Gemini CLI, or a plugin of Claude Code, refers to its own folder by a variable. */
function resolveExtensionPaths(content: JsonObject, folder: string): JsonObject {
  const resolveValue = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(resolveValue);
    if (isObject(value)) return mapValues(value, resolveValue);
    if (typeof value !== "string" || !/\$\{(?:extensionPath|CLAUDE_PLUGIN_ROOT)\}/.test(value))
      return value;

    return value
      .replace(/\$\{(?:extensionPath|CLAUDE_PLUGIN_ROOT)\}/g, () =>
        folder.replace(/[/\\]\.claude-plugin$/, ""),
      )
      .replaceAll("${/}", sep);
  };

  return mapValues(content, resolveValue);
}

/** Collects a problem for each file that can't be read, and goes on with the others. */
export class ClientFileReader {
  readonly problems = new Map<string, Problem>();
  readonly search: FileSearch;
  readonly #places: Places;

  constructor(places: Places, files?: ClientFiles) {
    this.search = createSearch(places, files);
    this.#places = places;
  }

  /** `settingsReaders` are given for a file of settings, and not for a file of servers. */
  #readLayer(
    client: Client,
    location: FileLocation,
    settingsReaders?: SettingsReader[],
  ): ClientLayer {
    const { path, inProject, text } = location;
    const { read } = this.search.files;
    const holdsServers = !settingsReaders;
    const layer = {
      path,
      inProject,
      holdsServers,
      readers: settingsReaders ?? client.readers ?? [],
    };

    try {
      const content = text === undefined ? read(path) : parseClientConfig(text, path, false);

      // This throws now, and not in the middle of a later step, if the servers can't be listed.
      if (holdsServers) client.readServerEntries(content, { path, places: this.#places, read });

      return { ...layer, content };
    } catch (error) {
      const problem = toProblem(error);
      this.problems.set(path, problem);

      // A broken user file that only lists servers restricts nothing, as its client can't read it
      // either. But the client does use a file that has a key twice.
      const onlyListsServers = holdsServers && !inProject && !client.readers && !client.merge;
      const mayRestrict = !onlyListsServers || error instanceof RepeatedKeyFailure;

      return { ...layer, content: {}, fault: mayRestrict ? problem.summary : undefined };
    }
  }

  readProjectSettings(client: Client, project: string): ClientLayer[] {
    return (client.settings ?? []).flatMap(({ projectFiles, readers }) =>
      (projectFiles?.(project, this.search) ?? []).map((path) => ({
        ...this.#readLayer(client, { path, inProject: true }, readers),
        project,
      })),
    );
  }

  #readSettingsLayers(client: Client): ClientLayer[] {
    const userLayers = (client.settings ?? []).flatMap(({ userFiles, readers }) =>
      userFiles(this.search).map((path) =>
        this.#readLayer(client, { path, inProject: false }, readers),
      ),
    );

    return [...userLayers, ...this.readProjectSettings(client, this.#places.cwd)];
  }

  #readServerLayers(client: Client, locations: FileLocation[]): ClientLayer[] {
    // In the home folder, a project's file is also the user's file, and must be read only once.
    const realPaths = locations.map(({ path }) => realPath(path));
    const files = locations
      .filter((_, index) => realPaths.indexOf(realPaths[index] as string) === index)
      .map((location) => this.#readLayer(client, location));

    const projectSections = files.flatMap((file) => {
      const content = client.getProjectSection?.(file.content, this.#places.cwd);

      return content ? { ...file, content, inProject: true, isPrivate: true } : [];
    });

    return [...files, ...projectSections];
  }

  /** The files of the other projects that the client's user file knows of. */
  #readOtherProjects(client: Client, serverLayers: ClientLayer[]): OtherProject[] {
    const userLayers = serverLayers.filter(({ inProject }) => !inProject);

    return userLayers.flatMap((file) =>
      (client.listProjects?.(file.content) ?? [])
        .filter((folder) => resolve(folder) !== this.#places.cwd)
        .map((folder) => ({
          folder,
          section: { ...file, content: client.getProjectSection?.(file.content, folder) ?? {} },
          settings: this.readProjectSettings(client, folder),
        })),
    );
  }

  /** Every file that a client reads in this folder, lowest precedence first. */
  readLayers(client: Client): ClientLayer[] {
    return [
      ...this.#readServerLayers(client, listServerFiles(client, this.search)),
      ...this.#readSettingsLayers(client),
    ];
  }

  /** Our own entry is left out, since importing it would make us start ourselves. */
  #listServers(client: Client, layers: ClientLayer[]): LayeredServer[] {
    const servers = combineClientLayers(client, layers, {
      places: this.#places,
      read: this.search.files.read,
    });

    return servers.filter(({ raw }) => !isOurEntry(raw));
  }

  findServers(
    client: Client,
    locations: FileLocation[] = listServerFiles(client, this.search),
  ): DiscoveredServer[] {
    const places = this.#places;
    const serverLayers = this.#readServerLayers(client, locations);

    // If a client has no servers, a fault in its settings is not worth reporting.
    if (this.#listServers(client, serverLayers).length === 0) return [];

    const layers = [...serverLayers, ...this.#readSettingsLayers(client)];
    const userLayers = layers.filter(({ inProject }) => !inProject);
    const serversHere = this.#listServers(client, layers);

    const otherProjects = this.#readOtherProjects(client, serverLayers);

    const userServers = this.#listServers(client, userLayers).map((server) => ({
      ...describeServer(client, server, places),
      otherProjects: findRulesInProjects(client, server, otherProjects, places),
      inThisProject: findProjectVersion(client, server, serversHere, places),
    }));

    const projectServers = serversHere
      .filter((server) => server.layer.inProject)
      .filter((server) => server === serversHere.findLast(({ name }) => name === server.name))
      .filter((server) => !userServers.some(({ inThisProject }) => inThisProject === server))
      .map((server) => describeServer(client, server, places));

    return [...userServers, ...projectServers];
  }

  /** For a project's file, this includes the user's servers that the file repeats or restricts. */
  findServersInFile(path: string, readSnippet?: ReadSnippetFile): DiscoveredServer[] {
    const places = this.#places;
    const isThisFile = (other: string): boolean => realPath(other) === realPath(path);

    const location = listClientFiles(places).find((known) => isThisFile(known.path));
    if (!location) return this.#findServersInUnknownFile(path, readSnippet);

    const { client, inProject } = location;
    const { content } = this.#readLayer(client, location);
    const names = Object.keys(
      client.readServerEntries(content, { path, places, read: () => ({}) }),
    );

    const isRestrictedByFile = ({ name, inThisProject: here }: DiscoveredServer): boolean =>
      inProject && here !== "shadowed" && names.includes(name);

    return this.findServers(client).filter(
      (server) => isThisFile(server.path) || isRestrictedByFile(server),
    );
  }

  /** Undefined when the file isn't a config with servers in it. */
  #readUnknownConfig(path: string): { client: Client; content: JsonObject } | undefined {
    try {
      const content = resolveExtensionPaths(readClientFile(path), dirname(path));
      const client = guessClient(content, path);
      const entries = client.readServerEntries(content, {
        path,
        places: this.#places,
        read: () => ({}),
      });

      return Object.keys(entries).length > 0 ? { client, content } : undefined;
    } catch (error) {
      this.problems.set(path, toProblem(error));

      return undefined;
    }
  }

  #findServersInUnknownFile(path: string, readSnippet?: ReadSnippetFile): DiscoveredServer[] {
    const config = this.#readUnknownConfig(path);
    const folder = findProjectFolder(path, config?.client, this.#places);

    if (config) {
      const files = this.search.files.withContents(new Map([[path, config.content]]));
      const reader = new ClientFileReader(this.#places, files);
      const servers = reader.findServers(config.client, [{ path, inProject: false }]);
      for (const [file, problem] of reader.problems) this.problems.set(file, problem);

      const unknownKeys = config.client.id === "file" ? listRestrictingKeys(config.content) : [];
      const doubts = unknownKeys.map(
        (key) => `"${key}" in its file may restrict it, and mcp-manager can't apply that`,
      );

      return servers.map((server) => ({
        ...server,
        raw: doubts.length > 0 ? { ...server.raw, enabled: false } : server.raw,
        folder,
        fileFolder: folder ? undefined : dirname(path),
        offBecause: [...server.offBecause, ...doubts],
      }));
    }

    try {
      const servers = readSnippet?.(path) ?? [];
      if (servers.length > 0) this.problems.delete(path);

      return servers.map((server) => ({ ...server, folder }));
    } catch (error) {
      // The first message has the file's path and line, if the file was meant as JSON or TOML.
      const isOtherFormat = !/\.(?:json\w?|toml)$/.test(path);
      if (isOtherFormat || !this.problems.has(path)) this.problems.set(path, toProblem(error));

      return [];
    }
  }
}

function resolveExistingFile({ cwd }: Places, from: string): string {
  const path = resolve(cwd, from);
  if (readText(path, LIMITS.importBytes) !== undefined) return path;

  const ids = CLIENTS.map(({ id }) => id);

  throw new Failure(
    `"${from}" is neither a client nor a file`,
    didYouMean(from, ids) ?? `The clients are ${ids.join(", ")}.`,
  );
}

/** `from` is a list of clients, one client's id, or the path of a file. */
export function discoverClientServers(
  places: Places,
  from: Client[] | string = CLIENTS,
  readSnippet?: ReadSnippetFile,
): { found: DiscoveredServer[]; problems: Problem[] } {
  const reader = new ClientFileReader(places);

  const findServers = (): DiscoveredServer[] => {
    if (Array.isArray(from)) return from.flatMap((client) => reader.findServers(client));

    const client = CLIENTS.find(({ id }) => id === from.toLowerCase());
    if (client) return reader.findServers(client);

    return reader.findServersInFile(resolveExistingFile(places, from), readSnippet);
  };

  const found = findServers();

  return { found, problems: [...reader.problems.values()] };
}
