// Finds the code that a command names by a relative path, which is another file in every folder.
import { delimiter } from "node:path";
import { isFixedPath } from "./fixed-paths.ts";
import { findFile } from "./folder-files.ts";
import { type Call, type Launcher, listOptionValues, readOwnArgs } from "./launchers/launcher.ts";
import { findLauncher } from "./launchers/table.ts";

const CODE_FILE =
  /\.(?:[cm]?[jt]sx?|pyz?|rb|pl|php|sh|ps1|bat|cmd|jar|java|dll|go|cs|\w\wproj|whl|tgz)$/i;
const PATH_OPTION =
  /^(?:-[fCI]|-cp|-classpath|--(?:directory|project|prefix|cwd|dir|config(?:-file)?|userconfig|with-(?:editable|requirements)|class-path|module-path|manifest-path|import-map|file|find-links))$/;
/** A server's option whose file is likely to be run, and not only read. */
const LOADS_CODE = /config|plugin|require|import|load|script|module|exec|hook|init|extension/i;

/** Gives the first of these paths that is relative and exists. */
export function findRelativeFile(paths: string[], cwd: string): string | undefined {
  return findFile(cwd, ...paths.filter((path) => path !== "" && !isFixedPath(path)));
}

export const looksLikePath = (word: string): boolean => /^\.|[/\\]/.test(word);

const dropOptionName = (word: string): string => word.replace(/^-[\w-]+[=:]/, "");

/**
 * Where the arguments of the user's own script begin, as in `node /own/server.js --entry main.js`.
 * An installed package, such as tsx, doesn't count: its job may be to run the file that it is given.
 */
function findScriptArguments(words: string[]): number {
  const at = words.findIndex((word) => findLauncher(word)?.runsFiles);
  if (at < 0) return words.length;

  const { ownArgs, operand = "" } = readOwnArgs(words.slice(at + 1));
  const isOwnScript = isFixedPath(operand) && !operand.includes("node_modules");

  return isOwnScript ? at + 1 + ownArgs.length : words.length;
}

/** The words that name code or variables, whichever program reads them. */
export function listCodePaths(words: string[]): string[] {
  const scriptArguments = findScriptArguments(words);

  const isData = (word: string, at: number): boolean => {
    const option = word.startsWith("-") ? word.replace(/=.*/s, "") : (words[at - 1] ?? "");

    return at >= scriptArguments && /^--[\w-]+$/.test(option) && !LOADS_CODE.test(option);
  };

  const scripts = words
    .filter((word, at) => !isData(word, at))
    .map(dropOptionName)
    .filter((word) => CODE_FILE.test(word));

  return [...scripts, ...listOptionValues(words, /^--env-file(?:-if-exists)?$/)];
}

/** The paths among a launcher's own arguments. Those of the server, such as a folder to serve, are only data. */
export function listLauncherPaths({ runsFiles }: Launcher, { ownArgs, operand }: Call): string[] {
  const options = listOptionValues(ownArgs, PATH_OPTION).flatMap((value) => value.split(delimiter));
  const paths = ownArgs
    .map((arg) => dropOptionName(arg).replace(/^file:/, ""))
    .filter(looksLikePath);

  // After `-m`, `-c` or `-e`, the operand is a module's name or the code itself.
  const isInline = /^-[a-z]*[mce]$/.test(ownArgs.at(-2) ?? "");
  const scripts = runsFiles && operand && !isInline ? [operand, `${operand}.js`] : [];

  // A class path's `lib/*` means every jar in `lib`, and Go's `./...` every package.
  return [...options, ...paths, ...scripts].map((path) => path.replace(/(?:\*|\.{3})$/, "."));
}
