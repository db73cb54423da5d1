// Looks into a stranger's folder. Nothing here throws, whatever the folder holds.

import { existsSync, readdirSync } from "node:fs";
import { delimiter, isAbsolute, resolve } from "node:path";
import { readTextLeniently } from "../../shared/files/read.ts";
import { memoizeForReload } from "./folder-memo.ts";

const exists = (path: string): boolean =>
  memoizeForReload(`exists ${path}`, () => existsSync(path));

const leavesFolder = (name: string): boolean => isAbsolute(name) || name.includes("..");

/** The path of the first of these names that exists. */
export function findFile(folder: string, ...names: string[]): string | undefined {
  // Most of these folders, such as node_modules, aren't there. Then nothing need be asked about each name.
  const candidates = exists(folder) ? names : names.filter(leavesFolder);

  return candidates.map((name) => resolve(folder, name)).find(exists);
}

/** The file's path, if its text passes the test. */
export function findFileWith(
  folder: string,
  name: string,
  content: { test(text: string): boolean },
): string | undefined {
  const path = findFile(folder, name);

  return path && content.test(readTextLeniently(path) ?? "") ? path : undefined;
}

export function listNames(folder: string): string[] {
  try {
    return exists(folder) ? memoizeForReload(`names ${folder}`, () => readdirSync(folder)) : [];
  } catch {
    return [];
  }
}

/** The path of the first entry whose name passes the test. */
export function findEntry(folder: string, test: (name: string) => boolean): string | undefined {
  const name = listNames(folder).find(test);

  return name && resolve(folder, name);
}

/** The path of a program in one of these folders, with any of the endings that Windows adds. */
export function findProgram(name: string, folders: string[]): string | undefined {
  const endings = process.platform === "win32" ? ["", ".exe", ".cmd", ".bat", ".com"] : [""];
  const names = endings.map((ending) => name + ending);

  return folders.map((folder) => findFile(folder, ...names)).find(Boolean);
}

/** The same, for the text of a PATH. Its relative entries are left out. */
export const findOnSearchPath = (name: string, path: string = ""): string | undefined =>
  findProgram(name, path.split(delimiter).filter(isAbsolute));
