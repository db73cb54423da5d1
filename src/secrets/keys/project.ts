// A project's key belongs to its repository, wherever that is checked out. With no commit yet, it belongs to the path.
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { expandHome, type Places } from "../../shared/files/places.ts";
import { glimpse, realPath } from "../../shared/files/read.ts";
import {
  findFirstCommit,
  findMainCheckout,
  findRepository,
  hasCommit,
  identifyFolder,
  isShallow,
  listWorktrees,
  type Repository,
  readOrigin,
} from "../../shared/files/repository.ts";
import { tildePath } from "../../shared/text.ts";
import type { KeyProject, KeyRepository, StoredKey } from "./store.ts";

/** "unsure" must end in a question, and never in the key being used or the environment standing in. */
export type Match = "same" | "unsure" | "other";

const MOST_CHECKOUTS = 20;

/** The project's folder, and the file's name in it. Undefined for a file that is no project's. */
function splitProjectFile(path: string): { folder: string; name: string } | undefined {
  const parent = dirname(path);

  if (basename(path) === ".mcp.json") return { folder: parent, name: ".mcp.json" };
  if (basename(path) === "mcp.json" && basename(parent) === ".pi")
    return { folder: dirname(parent), name: ".pi/mcp.json" };

  return undefined;
}

/** The file itself is not followed through links, or a project could link to another's file and get its keys. */
function pathInRepository({ top }: Repository, folder: string, name: string): string {
  return join(relative(top, realPath(folder)), name).replaceAll("\\", "/");
}

/** What a key that is stored now for this file records of its project. */
export function identifyProject(path: string, places: Places): KeyProject | undefined {
  const project = splitProjectFile(path);
  if (!project) return undefined;

  const folderId = identifyFolder(project.folder);
  const found = findRepository(project.folder);
  const firstCommit = found && findFirstCommit(found, places);
  if (!found || !firstCommit) return { folderId };

  const repository = {
    firstCommit,
    origin: readOrigin(found),
    mainCheckout: findMainCheckout(found),
    path: pathInRepository(found, project.folder, project.name),
    checkouts: [{ file: tildePath(path, places.home), id: found.id }],
  };

  return { folderId, repository };
}

/** Whether the folder at a key's path is the one that was there when the key was stored. */
function isOriginalFolder(
  { project, storedBefore = Infinity }: StoredKey,
  folder: string,
): boolean {
  const stats = statSync(folder, { throwIfNoEntry: false });
  if (!stats) return false;

  return project?.folderId
    ? project.folderId === identifyFolder(folder)
    : stats.birthtimeMs <= storedBefore;
}

/** A key that was stored by path belongs to the repository that its folder has since got. */
export function findKeyProject(key: StoredKey, places: Places): KeyProject | undefined {
  if (key.project?.repository) return key.project;

  const path = expandHome(key.file, places.home);
  const folder = splitProjectFile(path)?.folder;

  return folder && isOriginalFolder(key, folder) ? identifyProject(path, places) : key.project;
}

/** Forks and copies of a template share a first commit, so that alone is not enough. */
function compareRepositories(stored: KeyRepository, here: Repository, places: Places): Match {
  if (here.id && stored.checkouts.some(({ id }) => id === here.id)) return "same";

  const origin = readOrigin(here);
  const isCloneOfOther = origin === stored.mainCheckout || stored.origin === findMainCheckout(here);
  const isSameOrigin = origin !== undefined && origin === stored.origin;
  const sharesHistory = hasCommit(here, stored.firstCommit, places);

  if ((isSameOrigin || isCloneOfOther) && (sharesHistory || isShallow(here))) return "same";
  if (sharesHistory && origin === undefined && stored.origin === undefined) return "same";

  return sharesHistory === false && !isSameOrigin ? "other" : "unsure";
}

const listFiles = ({ file, project }: StoredKey): string[] => [
  file,
  ...(project?.repository?.checkouts.map((checkout) => checkout.file) ?? []),
];

export const wasUsedAt = (key: StoredKey, path: string, { home }: Places): boolean =>
  listFiles(key).includes(tildePath(path, home));

/** Whether the project's file at this path is the one that the key was stored for. */
export function matchProject(key: StoredKey, path: string, places: Places): Match {
  const keyFile = splitProjectFile(expandHome(key.file, places.home));
  const { folder, name } = splitProjectFile(path) ?? {};
  if (!folder || !name || keyFile?.name !== name) return "other";

  const { folderId, repository: stored } = findKeyProject(key, places) ?? {};
  const here = findRepository(folder);
  const isSamePath = wasUsedAt(key, path, places);
  const isSameFolder = folderId !== undefined && folderId === identifyFolder(folder);

  if (stored && here) {
    const match = compareRepositories(stored, here, places);

    // A history can be started again in the project's own folder.
    if (match === "other")
      return isSameFolder || (isSamePath && !readOrigin(here)) ? "unsure" : "other";
    if (stored.path === pathInRepository(here, folder, name)) return match;

    // This is another project in that repository, unless the key's own has been renamed to this.
    return existsSync(join(here.top, stored.path)) ? "other" : "unsure";
  }

  const hasHistory = here !== undefined && findFirstCommit(here, places) !== undefined;

  if (!stored && isSamePath) return hasHistory ? "unsure" : "same";
  if (!stored && isSameFolder && hasHistory) return "same";

  const isGone = !listFiles(key).some((file) => existsSync(expandHome(file, places.home)));

  return isSamePath || isSameFolder || isGone ? "unsure" : "other";
}

/** Whether another checkout of the repository has the key's server too, and so still needs the key. */
export function isNeededElsewhere(key: StoredKey, path: string, places: Places): boolean {
  const stored = findKeyProject(key, places)?.repository;
  const here = stored && findRepository(dirname(path));
  if (!stored || !here) return false;

  const files = [
    ...listFiles(key).map((file) => expandHome(file, places.home)),
    ...listWorktrees(here).map((top) => join(top, stored.path)),
  ];

  return files.some(
    (file) =>
      realPath(file) !== realPath(path) &&
      glimpse(file)?.includes(JSON.stringify(key.server)) &&
      matchProject(key, file, places) === "same",
  );
}

/** The key, with the record that the project at this path uses it. That must be its own project. */
export function recordCheckout(key: StoredKey, path: string, places: Places): StoredKey {
  const file = tildePath(path, places.home);
  const project = findKeyProject(key, places);
  const stored = project?.repository;
  const here = findRepository(dirname(path));

  if (!stored || !here) return { ...key, file, project: identifyProject(path, places) };

  const isKnown = stored.checkouts.some(
    (checkout) => checkout.file === file && checkout.id === here.id,
  );
  const others = stored.checkouts.filter((checkout) => checkout.file !== file);
  const checkouts = isKnown
    ? stored.checkouts
    : [...others, { file, id: here.id }].slice(-MOST_CHECKOUTS);

  const storedAt = expandHome(key.file, places.home);
  const hasLeft =
    key.file !== file && (!existsSync(storedAt) || matchProject(key, storedAt, places) !== "same");
  const isHome = hasLeft || key.file === file;

  const repository = {
    ...stored,
    checkouts,
    ...(isHome && { origin: readOrigin(here), mainCheckout: findMainCheckout(here) }),
  };

  return { ...key, file: isHome ? file : key.file, project: { ...project, repository } };
}
