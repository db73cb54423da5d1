// Decides whether a stored key belongs to a project.
// A key follows its repository into every checkout. A project with no commit yet keeps its keys by path.
import { existsSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expandHome, type Places } from "../../shared/files/places.ts";
import { splitProjectFile } from "../../shared/files/project-file.ts";
import { readTextLeniently, realPath } from "../../shared/files/read.ts";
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
import { abbreviateHome } from "../../shared/text.ts";
import type { KeyCheckout, KeyProject, KeyRepository, StoredKey } from "./store.ts";

/**
 * "same" and "other" both need proof. Anything else is "unsure": the server then gets neither the key
 * nor the environment's variable until the user decides.
 */
export type Match = "same" | "unsure" | "other";

const MAX_CHECKOUTS = 20;

const getProjectFolder = (file: string, { home }: Places): string =>
  splitProjectFile(expandHome(file, home))?.folder ?? "";

/** A link to the file is not followed, or a project could link to another's file and get its keys. */
function getPathInRepository({ top }: Repository, folder: string, name: string): string {
  return join(relative(top, realPath(folder)), name).replaceAll("\\", "/");
}

function describeCheckout(path: string, { top }: Repository, places: Places): KeyCheckout {
  return {
    file: abbreviateHome(path, places.home),
    topId: identifyFolder(top),
    folderId: identifyFolder(getProjectFolder(path, places)),
  };
}

/** What a new key for this config file records about its project. */
export function identifyProject(path: string, places: Places): KeyProject | undefined {
  const file = splitProjectFile(path);
  if (!file) return undefined;

  const folderId = identifyFolder(file.folder);
  const here = findRepository(file.folder);
  const firstCommit = here && findFirstCommit(here, places);
  if (!here || !firstCommit) return { folderId };

  const repository = {
    id: here.id,
    firstCommit,
    origin: readOrigin(here),
    mainCheckout: findMainCheckout(here),
    path: getPathInRepository(here, file.folder, file.name),
    checkouts: [describeCheckout(path, here, places)],
  };

  return { folderId, repository };
}

/** Whether the folder at the key's path is the one that was there when the key was stored. */
function hasOriginalFolder(key: StoredKey, places: Places): boolean {
  const folder = getProjectFolder(key.file, places);
  const stats = statSync(folder, { throwIfNoEntry: false });
  if (!stats) return false;

  if (key.project?.folderId) return key.project.folderId === identifyFolder(folder);

  return stats.birthtimeMs <= (key.storedBefore ?? Infinity);
}

/** A key that was stored by path belongs to the repository that was later created in its folder. */
export function findKeyProject(key: StoredKey, places: Places): KeyProject | undefined {
  if (key.project?.repository || !hasOriginalFolder(key, places)) return key.project;

  return identifyProject(expandHome(key.file, places.home), places);
}

/** Whether the key was entered in this very repository or one of its worktrees, and not in a clone. */
function isOriginalRepository(stored: KeyRepository, here: Repository, places: Places): boolean {
  if (stored.id) return stored.id === here.id;

  // This file system gives folders no id.
  const isSamePath = stored.mainCheckout === findMainCheckout(here);

  return isSamePath && hasCommit(here, stored.firstCommit, places) === true;
}

/** The user may have changed the original repository's origin since we recorded it. */
function readCurrentOrigin(stored: KeyRepository, places: Places): string | undefined {
  const original = findRepository(stored.mainCheckout);
  const isInPlace = original && isOriginalRepository(stored, original, places);

  return isInPlace ? readOrigin(original) : stored.origin;
}

/**
 * Forks and projects made from one template share a first commit, so a clone also needs the same origin.
 * We check that every time, because a clone becomes another project when it gets its own origin.
 */
function compareRepositories(stored: KeyRepository, here: Repository, places: Places): Match {
  if (isOriginalRepository(stored, here, places)) return "same";

  const origin = readOrigin(here);
  const storedOrigin = readCurrentOrigin(stored, places);
  const isSameOrigin = origin !== undefined && origin === storedOrigin;
  const isLocalClone = origin === stored.mainCheckout || storedOrigin === findMainCheckout(here);

  // A shallow clone lacks the first commit even when its history is the same.
  const hasFirstCommit = hasCommit(here, stored.firstCommit, places);
  const isShallowClone = isShallow(here);

  if (isSameOrigin || isLocalClone) return hasFirstCommit || isShallowClone ? "same" : "unsure";

  return hasFirstCommit === false && !isShallowClone ? "other" : "unsure";
}

function listKeyFiles({ file, project }: StoredKey): string[] {
  const checkouts = project?.repository?.checkouts ?? [];

  return [file, ...checkouts.map((checkout) => checkout.file)];
}

export const wasUsedAt = (key: StoredKey, path: string, { home }: Places): boolean =>
  listKeyFiles(key).includes(abbreviateHome(path, home));

/** Whether the key's project is still where we last saw it. If not, any folder could be that project, renamed. */
export function isProjectInPlace(key: StoredKey, places: Places): boolean {
  const stored = key.project?.repository;
  if (!stored) return hasOriginalFolder(key, places);

  return listKeyFiles(key).some((file) => {
    const folder = getProjectFolder(file, places);
    const repository = existsSync(folder) ? findRepository(folder) : undefined;

    return repository !== undefined && compareRepositories(stored, repository, places) === "same";
  });
}

/** After `git mv app app-old` and a new `app`, the path is the same but the project is not. */
function isReplacedFolder(stored: KeyRepository, here: Repository, folder: string): boolean {
  const topId = identifyFolder(here.top);
  const folderId = identifyFolder(folder);

  return stored.checkouts.some((known) => known.topId === topId && known.folderId !== folderId);
}

/** `name` is that of the key's own config file, such as ".mcp.json". */
function matchFolder(key: StoredKey, folder: string, name: string, places: Places): Match {
  const { folderId, repository: stored } = findKeyProject(key, places) ?? {};
  const here = findRepository(folder);
  const isSamePath = wasUsedAt(key, join(folder, name), places);
  const isSameFolder = folderId !== undefined && folderId === identifyFolder(folder);

  if (stored && here) {
    const match = compareRepositories(stored, here, places);

    if (match === "other") {
      // The user may have deleted `.git`, and run `git init` again.
      const mayBeRestarted = isSameFolder || (isSamePath && !readOrigin(here));

      return mayBeRestarted ? "unsure" : "other";
    }

    // Another folder of the repository may be the key's project, moved there by a commit.
    if (stored.path !== getPathInRepository(here, folder, name)) return "unsure";

    return isReplacedFolder(stored, here, folder) ? "unsure" : match;
  }

  if (!stored && (isSamePath || isSameFolder)) {
    const hasHistory = here !== undefined && findFirstCommit(here, places) !== undefined;

    if (hasHistory) return isSameFolder ? "same" : "unsure";

    return isSamePath ? "same" : "unsure";
  }

  if (isSamePath || isSameFolder) return "unsure";

  return isProjectInPlace(key, places) ? "other" : "unsure";
}

/** Whether the project's config file at this path is the one that the key was stored for. */
export function matchProject(key: StoredKey, path: string, places: Places): Match {
  const keyFile = splitProjectFile(expandHome(key.file, places.home));
  const file = splitProjectFile(path);
  if (!keyFile || !file) return "other";

  const match = matchFolder(key, file.folder, keyFile.name, places);

  // The server may have been moved between `.mcp.json` and `.pi/mcp.json`, or each may define its own.
  return match === "same" && file.name !== keyFile.name ? "unsure" : match;
}

/** How a key's `declinedBy` names the project of this config file. */
export function getDeclineId(path: string, places: Places): string {
  return identifyFolder(getProjectFolder(path, places)) ?? abbreviateHome(path, places.home);
}

/** Whether another checkout of the repository has the key's server too, and so still needs the key. */
export function isNeededElsewhere(key: StoredKey, path: string, places: Places): boolean {
  const stored = findKeyProject(key, places)?.repository;
  const here = stored && findRepository(dirname(path));
  if (!stored || !here) return false;

  const files = [
    ...listKeyFiles(key).map((file) => expandHome(file, places.home)),
    ...listWorktrees(here).map((top) => join(top, stored.path)),
  ];

  return files
    .filter((file) => realPath(file) !== realPath(path))
    .filter((file) => readTextLeniently(file)?.includes(JSON.stringify(key.server)))
    .some((file) => matchProject(key, file, places) === "same");
}

function addCheckout(checkouts: KeyCheckout[], added: KeyCheckout): KeyCheckout[] {
  if (checkouts.some(({ file, topId }) => file === added.file && topId === added.topId))
    return checkouts;

  const others = checkouts.filter(({ file }) => file !== added.file);

  return [...others, added].slice(-MAX_CHECKOUTS);
}

/** Returns the key with a record that this config file uses it. The file must match the key as "same". */
export function recordCheckout(key: StoredKey, path: string, places: Places): StoredKey {
  const file = abbreviateHome(path, places.home);
  const project = findKeyProject(key, places);
  const stored = project?.repository;
  const here = findRepository(dirname(path));

  if (!stored || !here) {
    // A new folder at the old path must not erase the record of the original, which may only be renamed.
    const current = identifyProject(path, places);
    const isSameFolder = project !== undefined && project.folderId === current?.folderId;

    return isSameFolder ? { ...key, file, project: current } : key;
  }

  const repository = {
    ...stored,
    checkouts: addCheckout(stored.checkouts, describeCheckout(path, here, places)),
  };

  if (isOriginalRepository(stored, here, places)) {
    repository.origin = readOrigin(here);
    repository.mainCheckout = findMainCheckout(here);
  }

  const oldPath = expandHome(key.file, places.home);
  const isAtOldPath = existsSync(oldPath) && matchProject(key, oldPath, places) === "same";

  return { ...key, file: isAtOldPath ? key.file : file, project: { ...project, repository } };
}
