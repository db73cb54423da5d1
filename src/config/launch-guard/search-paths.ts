// Takes a stranger's folders off PATH, and off the other variables that say where code is found.

import { delimiter, dirname, isAbsolute, relative, resolve } from "node:path";
import type { Environment } from "../../shared/files/places.ts";
import { filterInheritedEnv } from "../inherited-env.ts";
import type { StdioTarget } from "../server.ts";
import { foldersAbove } from "../sources.ts";
import { findProgram } from "./folder-files.ts";
import { copyShellEnv, memoizeForReload, resolveLinks } from "./folder-memo.ts";
import { listFoldersUpward, listStrangerFolders, type Project } from "./stranger-folders.ts";

export const SEARCH_PATH =
  /^(?:PATH|PYTHONPATH|NODE_PATH|CLASSPATH|RUBYLIB|PERL5LIB|(?:DY)?LD_LIBRARY_PATH)$/i;

/** npx adds one for every folder above the working folder, also when it starts mcp-manager itself. */
const PACKAGE_PROGRAMS = /[/\\]node_modules[/\\]\.bin[/\\]?$/;
const SYSTEM_PROGRAMS = /^(?:\/usr(?:\/local)?|\/opt\/homebrew)?\/s?bin$|^\w:\\Windows(?:\\|$)/i;
/** Where installers put the user's programs, below the home folder. They stay the user's when the user works in `~/.local`. */
const USER_PROGRAMS =
  /^(?:(?:go\/|\.[\w-]+\/)?(?:bin|shims)|\.local\/share\/(?:pnpm|mise\/shims)|\.nvm\/versions\/node\/[^/]+\/bin)$/;

/** An empty PATH would mean the working folder. */
const FALLBACK_PATH = "/usr/bin:/bin";

export interface SearchPaths {
  /** The variables that had to change. */
  changed: Record<string, string>;
  /** The entries of PATH that are left, and those that were taken off. */
  kept: string[];
  removed: string[];
}

/** Gives a test for an absolute entry: is it in an untrusted project, or among the programs of a stranger's folder? */
function createStrangerTest(project: Project): (entry: string) => boolean {
  const { cwd, home } = project.places;
  const strangers = listStrangerFolders(cwd, project);

  // A folder such as `/` holds the user's own programs too.
  const aboveHome = listFoldersUpward(resolveLinks(home));
  const projectFolders = [resolveLinks(cwd), ...foldersAbove(cwd)].filter(
    (folder) => !aboveHome.includes(folder),
  );

  return (entry) => {
    if (SYSTEM_PROGRAMS.test(entry) || entry === dirname(process.execPath)) return false;
    if (USER_PROGRAMS.test(relative(home, entry).replaceAll("\\", "/"))) return false;
    if (PACKAGE_PROGRAMS.test(entry) && strangers.includes(dirname(dirname(entry)))) return true;

    const owner = listFoldersUpward(entry).find((folder) => projectFolders.includes(folder));
    return owner !== undefined && strangers.includes(owner);
  };
}

const splitEntries = (value: string | undefined): string[] => value?.split(delimiter) ?? [];

/** `isInStrangerFolder` says whether the program will run in one, where a relative entry would then lead. */
export function cleanSearchPaths(
  target: StdioTarget,
  project: Project,
  isInStrangerFolder: boolean,
): SearchPaths {
  const own = Object.entries(target.env).filter(([name]) => SEARCH_PATH.test(name));
  const question = JSON.stringify([
    project.projectTrusted,
    isInStrangerFolder,
    target.inheritEnv,
    own,
  ]);

  return memoizeForReload(`search paths ${question}`, () =>
    computeSearchPaths(target, project, isInStrangerFolder),
  );
}

function computeSearchPaths(
  target: StdioTarget,
  project: Project,
  isInStrangerFolder: boolean,
): SearchPaths {
  const shellEnv = copyShellEnv(project.places);
  const env: Environment = { ...filterInheritedEnv(target, shellEnv), ...target.env };
  const isStrangerEntry = createStrangerTest(project);
  const result: SearchPaths = { changed: {}, kept: [], removed: [] };

  for (const [name, value] of Object.entries(env)) {
    if (!value || !SEARCH_PATH.test(name)) continue;

    const fromShell = splitEntries(shellEnv[name]);
    const isUnsafe = (entry: string): boolean => {
      const folder = entry.replace(/^"(.*)"$/, "$1");
      if (!isAbsolute(folder)) return isInStrangerFolder;

      // A full path that the server's own entry adds is the user's choice.
      return fromShell.includes(entry) && isStrangerEntry(folder);
    };

    const entries = splitEntries(value);
    const removed = entries.filter(isUnsafe);
    const kept = entries.filter((entry) => !removed.includes(entry));
    const isPath = name.toUpperCase() === "PATH";

    if (isPath) Object.assign(result, { kept, removed });
    if (removed.length > 0)
      result.changed[name] = kept.join(delimiter) || (isPath ? FALLBACK_PATH : "");
  }

  return result;
}

/** A program that was only in a folder which we took off PATH. "It isn't on PATH" would hide that cause. */
export function findRemovedProgram(
  name: string,
  cwd: string,
  { kept, removed }: SearchPaths,
): string | undefined {
  if (/[/\\]/.test(name)) return undefined;

  const removedFolders = removed.map((entry) => resolve(cwd, entry));
  const removedCopy = findProgram(name, removedFolders);

  return removedCopy && !findProgram(name, kept) ? removedCopy : undefined;
}
