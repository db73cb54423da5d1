// The folder in which the user made an action. An `undo` in another folder may have to send the user there.
import { existsSync } from "node:fs";
import { readPrivateProject } from "../../config/private-files.ts";
import { splitProjectFile } from "../../shared/files/project-file.ts";
import { findRepository, identifyFolder } from "../../shared/files/repository.ts";
import type { Action, MadeIn } from "./action.ts";

export function describeFolder(folder: string): MadeIn {
  const repository = findRepository(folder);

  return {
    folder,
    folderId: identifyFolder(folder),
    repository: repository && (repository.id ?? repository.gitFolder),
  };
}

/** Older releases didn't record the folder, so it is worked out from the action's first path. */
export function findMadeIn({ madeIn, scope }: Action): MadeIn {
  if (madeIn) return madeIn;

  const [path = ""] = scope === "everywhere" ? [] : scope;

  return { folder: splitProjectFile(path)?.folder ?? readPrivateProject(path) ?? path };
}

export const isSameRepository = (a: MadeIn, b: MadeIn): boolean =>
  a.repository !== undefined && a.repository === b.repository;

/** The worktrees and subfolders of one repository count as one project. */
export const isSameProject = (a: MadeIn, b: MadeIn): boolean =>
  isSameRepository(a, b) || a.folder === b.folder;

/** Undefined if the folder is still at its path. */
export function describeMissingFolder({ folder, folderId }: MadeIn): string | undefined {
  if (!existsSync(folder)) return `${folder} is gone`;

  const isReplaced = folderId !== undefined && folderId !== identifyFolder(folder);

  return isReplaced ? `${folder} is no longer the folder that was changed` : undefined;
}
