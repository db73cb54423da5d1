import { existsSync, type Stats, statSync } from "node:fs";
import { basename, dirname, extname, join, resolve, sep } from "node:path";
import type { StdioTarget } from "../config/server.ts";

const MANIFESTS = [
  "package.json",
  "pyproject.toml",
  "go.mod",
  "Cargo.toml",
  "deno.json",
  "Gemfile",
];
const CODE_EXTENSION = /^\.(?:[cm]?[jt]sx?|py|go|rs|rb|php|java|kt|cs|swift|exs?|lua|sh)$/;

/** Hidden files, dependencies and build output. */
const IGNORED_NAME = /^(?:\..+|node_modules|__pycache__|venv|target|vendor)$/;

const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();
const isCode = (path: string): boolean => CODE_EXTENSION.test(extname(path));
const hasManifest = (folder: string): boolean =>
  MANIFESTS.some((name) => existsSync(join(folder, name)));

/** The home folder, and any folder above it, has too many files to watch. */
const isTooLarge = (folder: string, home: string): boolean =>
  dirname(folder) === folder || `${home}${sep}`.startsWith(folder + sep);

/** The nearest folder above the script that has a manifest, or else the script's own folder. */
function findProjectFolder(script: string, home: string): string | undefined {
  for (let folder = dirname(script); !isTooLarge(folder, home); folder = dirname(folder))
    if (hasManifest(folder)) return folder;
  return isTooLarge(dirname(script), home) ? undefined : dirname(script);
}

/**
 * Finds where a server's code is. If its command line names scripts, that is their projects.
 * Otherwise it is the program itself, and the project that an argument or `cwd` names.
 */
export function findWatchedPaths(
  { command, args, cwd = "." }: StdioTarget,
  home: string,
): string[] {
  const program = resolve(cwd, command);
  const argumentPaths = args.map((argument) => resolve(cwd, argument));

  const scripts = [program, ...argumentPaths].filter((path) => isCode(path) && isFile(path));
  if (scripts.length > 0)
    return [...new Set(scripts.map((script) => findProjectFolder(script, home) ?? script))];

  const paths = isFile(program) ? [program] : [];

  const project = [...argumentPaths, cwd].find(
    (folder) => !isTooLarge(folder, home) && hasManifest(folder),
  );

  return project ? [...paths, project] : paths;
}

/** Only code is watched. Otherwise a server that writes its own data would restart without end. */
export function isIgnoredPath(path: string, stats: Stats | undefined): boolean {
  if (IGNORED_NAME.test(basename(path))) return true;
  return stats?.isFile() === true && !isCode(path);
}
