// The type of a row in the launcher table, and helpers that read a launcher's arguments.
import { isLauncherValueOption } from "../../../shared/launchers.ts";
import { findFile } from "../folder-files.ts";

/** One use of a launcher in a command line. */
export interface Call {
  program: string;
  args: string[];
  /** The arguments that the launcher reads itself: its verb, its options, and what it runs. */
  ownArgs: string[];
  /** The package, script or module that it runs. */
  operand: string | undefined;
  /** The real path of its working folder. */
  cwd: string;
  /** The trusted folders that it looks in before it reaches a stranger's. */
  trustedFolders: string[];
  /** The entries of its PATH. */
  path: string[];
}

/** Words that make a launcher ignore a stranger's folders. */
export interface Bypass {
  /** The word that they go before: 0 is the launcher, and 1 is its first argument. */
  before: number;
  words: string[];
}

export interface Launcher {
  programs: RegExp;
  /** Whether a plain name such as `server` means a file to it, and not a package. */
  runsFiles?: boolean;
  /** The options that give it another working folder. */
  folderOption?: RegExp;
  /** A file in `folder` that it would take code or settings from. `folder` may be above the working folder. */
  findStandIn?(folder: string, call: Call): string | undefined;
  /** Whether the folder might supply code, though no file is known to. That leads to a bypass, but never to a refusal. */
  isDoubtful?(folder: string, call: Call): boolean;
  /** Undefined if there is no way. `cleanFolder` is the nearest folder with no stand-in in it or above it. */
  bypass?(call: Call, cleanFolder: string | undefined, strangers: string[]): Bypass | undefined;
}

const VERB = /^(?:run|dlx|exec|x|tool|compose)$/;
const MORE_VALUE_OPTIONS =
  /^(?:-[prfCIWX]|-cp|-classpath|--(?:require|import|loader|preload|config(?:-file)?|cwd|dir|chdir|spec|userconfig|with-\w+|class-path|module-path|manifest-path|import-map|file|index|find-links))$/;

/** Finds where a launcher's own arguments end, and the server's begin. */
export function readOwnArgs(args: string[]): Pick<Call, "ownArgs" | "operand"> {
  // Short options differ too much between launchers: Docker's `-u` takes a value, and Python's doesn't.
  const isValue = (option = ""): boolean =>
    MORE_VALUE_OPTIONS.test(option) || (option.startsWith("--") && isLauncherValueOption(option));

  const at = args.findIndex(
    (arg, index) => !arg.startsWith("-") && !VERB.test(arg) && !isValue(args[index - 1]),
  );

  if (at < 0) return { ownArgs: args, operand: undefined };
  return { ownArgs: args.slice(0, at + 1), operand: args[at] };
}

/** Finds a project's file. A launcher stops at the nearest project, so a trusted one hides those above it. */
export function findProjectFile(
  folder: string,
  call: Call,
  ...names: string[]
): string | undefined {
  const hasTrustedProject = call.trustedFolders.some((trusted) => findFile(trusted, ...names));

  return hasTrustedProject ? undefined : findFile(folder, ...names);
}

/** The values of an option, whether written as `--name value` or as `--name=value`. */
export function listOptionValues(args: string[], option: RegExp): string[] {
  return args.flatMap((arg, at) => {
    const [name = "", joined] = arg.split(/=(.*)/s);

    return option.test(name) ? (joined ?? args[at + 1] ?? []) : [];
  });
}

export const hasOption = (args: string[], option: RegExp): boolean =>
  args.some((arg) => option.test(arg.replace(/=.*/s, "")));
