// Which folders may hold files that the user never agreed to run.
import { dirname } from "node:path";
import type { Places } from "../../shared/files/places.ts";
import { realPath } from "../../shared/files/read.ts";
import { readFolderTrust } from "../trust.ts";
import { isFixedPath, replaceWorkingFolder } from "./command-lines.ts";

export interface Project {
  places: Places;
  projectTrusted: boolean;
}

/** Whether an entry's `cwd`, as it is written, names one folder wherever the user works. */
export const isChosenFolder = (cwd: string = "."): boolean =>
  isFixedPath(replaceWorkingFolder(cwd));

/** The folder and every folder above it, nearest first. */
export function listFoldersUpward(folder: string): string[] {
  const parent = dirname(folder);

  return parent === folder ? [folder] : [folder, ...listFoldersUpward(parent)];
}

/** The folders from `cwd` upward that are neither trusted nor the user's home, nearest first. */
export function listStrangerFolders(cwd: string, { places, projectTrusted }: Project): string[] {
  if (projectTrusted) return [];

  const home = realPath(places.home);
  const project = realPath(places.cwd);
  const isTrusted = readFolderTrust(places);

  // `--no-approve` refuses the project, whatever is saved for it.
  const isStranger = (folder: string): boolean =>
    listFoldersUpward(folder).includes(project) || !isTrusted(folder);

  return listFoldersUpward(realPath(cwd)).filter((folder) => folder !== home && isStranger(folder));
}
