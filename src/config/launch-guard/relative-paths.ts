// Finds the code that a command names by a relative path, which is another file in every folder.
import { delimiter } from "node:path";
import { isFixedPath } from "./command-lines.ts";
import { findFile } from "./folder-files.ts";
import { type Call, type Launcher, listOptionValues } from "./launchers/launcher.ts";
import { SEARCH_PATH } from "./search-paths.ts";

const CODE_FILE =
  /\.(?:[cm]?[jt]sx?|pyz?|rb|pl|php|sh|ps1|bat|cmd|jar|java|dll|go|cs|\w\wproj|whl|tgz)$/i;
const PATH_OPTION =
  /^(?:-[fCI]|-cp|-classpath|--(?:directory|project|prefix|cwd|dir|config(?:-file)?|userconfig|with-(?:editable|requirements)|class-path|module-path|manifest-path|import-map|file|find-links))$/;

/** Gives the first of these paths that is relative and exists. */
export function findRelativeFile(paths: string[], cwd: string): string | undefined {
  return findFile(cwd, ...paths.filter((path) => path !== "" && !isFixedPath(path)));
}

export const looksLikePath = (word: string): boolean => /^\.|[/\\]/.test(word);

const dropOptionName = (word: string): string => word.replace(/^-[\w-]+[=:]/, "");

/** The words that name code or variables, whichever program reads them. */
export function listCodePaths(words: string[]): string[] {
  const scripts = words.map(dropOptionName).filter((word) => CODE_FILE.test(word));
  const envFiles = listOptionValues(words, /^--env-file(?:-if-exists)?$/);
  const searchPaths = listOptionValues(
    words.filter((word) => word.includes("=")),
    SEARCH_PATH,
  );

  return [...scripts, ...envFiles, ...searchPaths.flatMap((value) => value.split(delimiter))];
}

/** The paths among a launcher's own arguments. Those of the server, such as a folder to serve, are only data. */
export function listLauncherPaths({ runsFiles }: Launcher, { ownArgs, operand }: Call): string[] {
  const options = listOptionValues(ownArgs, PATH_OPTION).flatMap((value) => value.split(delimiter));
  const paths = ownArgs
    .map((arg) => dropOptionName(arg).replace(/^file:/, ""))
    .filter(looksLikePath);

  // After `-m`, `-c` or `-e`, the operand is a module's name or the code itself.
  const isFile = runsFiles && operand && !/^-[a-z]*[mce]$/.test(ownArgs.at(-2) ?? "");
  const scripts = isFile ? [operand, `${operand}.js`] : [];

  // A class path's `lib/*` means every jar in `lib`, and Go's `./...` every package.
  return [...options, ...paths, ...scripts].map((path) => path.replace(/(?:\*|\.{3})$/, "."));
}
