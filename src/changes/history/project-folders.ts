// An action belongs to the project folders that it changed, and not to their paths.
// It follows a folder that is renamed, and never applies to a new folder at the old path.
import { join } from "node:path";
import { splitProjectFile } from "../../shared/files/project-file.ts";
import { identifyFolder } from "../../shared/files/repository.ts";
import type { Action } from "./action.ts";
import { describeMissingFolder } from "./made-in.ts";

/** The id of each project folder, by its path. */
export type FolderIds = Record<string, string>;

/** Paths that are not a project's config file are left out. */
export function identifyProjectFolders(paths: Iterable<string>): FolderIds {
  const ids: FolderIds = {};

  for (const path of paths) {
    const folder = splitProjectFile(path)?.folder;
    const id = folder && identifyFolder(folder);

    if (folder && id) ids[folder] = id;
  }

  return ids;
}

/** Whether this file's project folder is no longer the one that the action changed. */
export function isFolderReplaced(action: Action, path: string, current: FolderIds): boolean {
  const folder = splitProjectFile(path)?.folder ?? "";
  const recordedId = action.folderIds?.[folder];

  return recordedId !== undefined && recordedId !== current[folder];
}

/** Whether a project folder that the action changed has been deleted, replaced or renamed. */
export function hasMissingFolder({ folderIds = {} }: Action): boolean {
  return Object.entries(folderIds).some(([folder, folderId]) =>
    describeMissingFolder({ folder, folderId }),
  );
}

/** Returns the action with the paths that its project folders have now. */
export function followRenamedFolders(action: Action, current: FolderIds): Action {
  const { folderIds, scope, files, keys } = action;

  // Moved keys are found by the path in the key store, which may be the old one or the new one.
  if (!folderIds || keys.moved.length > 0) return action;

  const findCurrentFolder = (folder: string): string =>
    Object.keys(current).find((other) => current[other] === folderIds[folder]) ?? folder;

  const findCurrentPath = (path: string): string => {
    const file = splitProjectFile(path);

    return file ? join(findCurrentFolder(file.folder), file.name) : path;
  };

  return {
    ...action,
    scope: scope === "everywhere" ? scope : scope.map(findCurrentPath),
    files: files.map((file) => ({ ...file, path: findCurrentPath(file.path) })),
    folderIds: Object.fromEntries(
      Object.entries(folderIds).map(([folder, id]) => [findCurrentFolder(folder), id]),
    ),
  };
}
