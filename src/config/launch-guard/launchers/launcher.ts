// What a row of the launcher table says, and the facts that it is given.
import { takesAValue } from "../../../shared/launchers.ts";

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
  /** A wider test than `findStandIn`, for a doubt that is worth a bypass but not a refusal. */
  isDoubtful?(folder: string, call: Call): boolean;
  /** `cleanFolder` is the nearest folder with no stand-in in it or above it. */
  bypass?(call: Call, cleanFolder: string | undefined, strangers: string[]): Bypass | undefined;
}

const VERB = /^(?:run|dlx|exec|x|tool|compose)$/;
const MORE_VALUE_OPTIONS =
  /^(?:-[prfCIWX]|-cp|-classpath|--(?:require|import|loader|preload|config(?:-file)?|cwd|dir|chdir|spec|userconfig|with-\w+|class-path|module-path|manifest-path|import-map|file|index|find-links))$/;

/** Finds where a launcher's own arguments end, and the server's begin. */
export function readOwnArgs(args: string[]): Pick<Call, "ownArgs" | "operand"> {
  // Short options differ too much between launchers: Docker's `-u` takes a value, and Python's doesn't.
  const isValue = (option = ""): boolean =>
    MORE_VALUE_OPTIONS.test(option) || (option.startsWith("--") && takesAValue(option));

  const at = args.findIndex(
    (arg, index) => !arg.startsWith("-") && !VERB.test(arg) && !isValue(args[index - 1]),
  );

  if (at < 0) return { ownArgs: args, operand: undefined };
  return { ownArgs: args.slice(0, at + 1), operand: args[at] };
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
