// With asdf, mise, pyenv and the like, a program on PATH is a shim that asks the folder which copy to run.
import { dirname, isAbsolute } from "node:path";
import { findFileWith, findProgram } from "./folder-files.ts";

const SHIMS = /[/\\]shims[/\\]?$/;
const VERSION_FILES = [".tool-versions", ".python-version", ".node-version", ".ruby-version"];

/** A version number chooses among the user's own installs. A path or a Git reference brings other code. */
const NAMES_OTHER_CODE = /^[^#\n]*(?:path:|ref:|\.\.|\{\{)|^\s*\.?\//m;

export function findVersionFile(
  program: string,
  path: string[],
  strangers: string[],
): string | undefined {
  const shimFolders = path.filter((entry) => SHIMS.test(entry));
  const isShim = isAbsolute(program)
    ? SHIMS.test(dirname(program))
    : findProgram(program, shimFolders) !== undefined;
  if (!isShim) return undefined;

  return strangers
    .flatMap((folder) => VERSION_FILES.map((name) => findFileWith(folder, name, NAMES_OTHER_CODE)))
    .find(Boolean);
}
