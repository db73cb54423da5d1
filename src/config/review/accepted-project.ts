// What a trusted project's files held when the user last accepted them. It is kept outside the project.
import { splitEntry } from "../../policy/fields.ts";
import type { Places } from "../../shared/files/places.ts";
import { readFileStamp, readTextLeniently, realPath } from "../../shared/files/read.ts";
import { findRepository } from "../../shared/files/repository.ts";
import { arrayOr, isObject, objectOr, parseJson } from "../../shared/json.ts";
import { toNamespace } from "../../shared/naming.ts";
import { isOverride } from "../entry.ts";
import type { ConfigFile } from "../file.ts";
import { PrivateFiles } from "../private-files.ts";
import type { Source } from "../server.ts";
import { foldersAbove, holdsHome } from "../sources.ts";
import type { ProjectEntry } from "./items.ts";

const VERSION = 1;
const FOLDER = "accepted";

export interface AcceptedServer {
  entries: ProjectEntry[];
  /** Tools and patterns that the user has accepted one by one, since those entries. */
  tools?: string[] | undefined;
}

/** The keys are the servers' namespaces. */
export type AcceptedServers = Record<string, AcceptedServer>;

export interface ProjectAcceptance {
  path: string;
  accepted: AcceptedServers;
  /** What the project's files hold now. */
  current: AcceptedServers;
}

export const isProjectFile = (source: Source | undefined): boolean =>
  source?.project !== undefined && source.defines;

export const findAcceptedPath = (places: Places): string =>
  new PrivateFiles(places, FOLDER).findPath(places.cwd);

/**
 * An empty record for git's own folder says that the user has used the repository, in any folder of any worktree.
 * A repository of dotfiles in the home folder gets none, since it would join unrelated projects.
 */
export function findRepositoryRecordPath(places: Places): string | undefined {
  const repository = findRepository(places.cwd);
  if (!repository || holdsHome(repository.top, places.home)) return undefined;

  return new PrivateFiles(places, FOLDER).findPath(repository.gitFolder);
}

/**
 * What counts as accepted in a folder that has no record yet. Undefined if its repository is new to us.
 * A new worktree starts from the record of the main checkout.
 * Another folder of a known repository starts from nothing, since its files may have come with a pull.
 */
export function inheritAccepted(places: Places): AcceptedServers | undefined {
  // This is read first: a process that starts beside us saves the folder's record before the repository's.
  const repositoryRecord = findRepositoryRecordPath(places);
  const isRepositoryKnown =
    repositoryRecord !== undefined && readFileStamp(repositoryRecord) !== "";

  const folder = realPath(places.cwd);
  const above = foldersAbove(folder);
  const related = new PrivateFiles(places, FOLDER).listRelated(
    [folder, ...above],
    above[0] ?? folder,
  );
  const same = related.find((record) => record.folder === folder);

  if (same) return parseAccepted(readTextLeniently(same.path) ?? "");

  return isRepositoryKnown || related.length > 0 ? {} : undefined;
}

export function listProjectEntries(files: ConfigFile[]): AcceptedServers {
  const entries = files
    .filter(({ source }) => isProjectFile(source))
    .flatMap(({ source, servers }) =>
      servers.map(({ name, raw }) => ({
        source: source.id,
        name,
        isOverride: isOverride(raw),
        rules: splitEntry(objectOr(raw)).rules,
      })),
    );
  const groups = Map.groupBy(entries, ({ name }) => toNamespace(name));

  return Object.fromEntries([...groups].map(([key, group]) => [key, { entries: group }]));
}

const isProjectEntry = (value: unknown): value is ProjectEntry =>
  isObject(value) && typeof value.name === "string" && isObject(value.rules);

/** A record that can't be read accepts nothing. */
export function parseAccepted(text: string): AcceptedServers {
  const { version, servers } = objectOr(parseJson(text));
  const pairs = Object.entries(version === VERSION ? objectOr(servers) : {}).map(([key, value]) => {
    const { entries, tools } = objectOr(value);
    const server: AcceptedServer = {
      entries: arrayOr(entries).filter(isProjectEntry),
      tools: tools ? arrayOr(tools).map(String) : undefined,
    };

    return [key, server];
  });

  return Object.fromEntries(pairs);
}

export function printAccepted(servers: AcceptedServers): string {
  const inOrder = Object.entries(servers)
    .filter(([, { entries, tools }]) => entries.length > 0 || tools)
    .sort(([a], [b]) => (a < b ? -1 : 1));

  return `${JSON.stringify({ version: VERSION, servers: Object.fromEntries(inOrder) }, null, 2)}\n`;
}
