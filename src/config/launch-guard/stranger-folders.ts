// A "stranger's folder" is one that is neither trusted nor the user's home.
// It may hold files that the user never agreed to run.

import { dirname } from "node:path";
import type { Places } from "../../shared/files/places.ts";
import { readFolderTrust } from "../trust.ts";
import { memoizeForReload, resolveLinks } from "./folder-memo.ts";

export interface Project {
  places: Places;
  projectTrusted: boolean;
}

/** The folder and every folder above it, nearest first. */
export function listFoldersUpward(folder: string): string[] {
  const parent = dirname(folder);

  return parent === folder ? [folder] : [folder, ...listFoldersUpward(parent)];
}

/** The strangers' folders from `cwd` upward, nearest first. Trusting a project doesn't trust the folders above it. */
export function listStrangerFolders(cwd: string, project: Project): string[] {
  return memoizeForReload(`strangers ${project.projectTrusted} ${cwd}`, () =>
    findStrangerFolders(cwd, project),
  );
}

function findStrangerFolders(cwd: string, { places, projectTrusted }: Project): string[] {
  const home = resolveLinks(places.home);
  const project = resolveLinks(places.cwd);
  const isSavedAsTrusted = readFolderTrust(places);

  // `--approve` and `--no-approve` decide for the project, whatever is saved for it.
  const isTrusted = (folder: string): boolean =>
    listFoldersUpward(folder).includes(project) ? projectTrusted : isSavedAsTrusted(folder);

  return listFoldersUpward(resolveLinks(cwd)).filter(
    (folder) => folder !== home && !isTrusted(folder),
  );
}

/** The trusted folders that a launcher looks in before it reaches a stranger's folder or the home folder. */
export function listTrustedFolders(cwd: string, strangers: string[], places: Places): string[] {
  const home = resolveLinks(places.home);
  const folders = listFoldersUpward(resolveLinks(cwd));
  const end = folders.findIndex((folder) => folder === home || strangers.includes(folder));

  return end < 0 ? folders : folders.slice(0, end);
}
