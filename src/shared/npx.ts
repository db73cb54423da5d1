// The package that an `npx` command line runs.
import { getProgramName } from "./launchers.ts";

export interface NpxPackage {
  name: string;
  /** A version, a range or a tag. Empty when there is none. */
  versionRange: string;
  /** The position of the argument that names it. */
  at: number;
  /** What comes before the name in that argument, such as `--package=`. */
  prefix: string;
  /** The flags that say where npm looks for it. */
  flags: string[];
}

const OPTION_WITHOUT_VALUE =
  /^(?:-[yqs]|--(?:yes|quiet|silent|ignore-scripts|prefer-(?:on|off)line|offline|legacy-peer-deps|force|no-(?:audit|fund|update-notifier|progress)))$/;
const REGISTRY_OPTION = /^--(?:registry|userconfig|globalconfig|before|@[\w.-]+:registry)$/;
const OPTION_WITH_VALUE = /^(?:-p|--(?:package|cache|loglevel|node-options))$/;
const PACKAGE_SPEC = /^((?:@\w[\w.~-]*\/)?\w[\w.~-]*)(?:@([\w.+^~<>=*| -]*))?$/;

export const isExactVersion = (wanted: string): boolean =>
  /^[v=]?\d+\.\d+\.\d+(?:-[\w.-]+)?(?:\+[\w.-]+)?$/.test(wanted);

type PackageArgument = Pick<NpxPackage, "at" | "prefix">;

interface NpxOptions {
  /** The arguments that name a package: the values of `--package`, or else the first word after the options. */
  packages: PackageArgument[];
  flags: string[];
}

/** Undefined if there is an option that we don't know, since the word after it may be its value. */
function readNpxOptions(args: string[], start: number): NpxOptions | undefined {
  const packages: PackageArgument[] = [];
  const flags: string[] = [];
  let at = start;

  for (; args[at]?.startsWith("-") && args[at] !== "--"; at++) {
    const [option = "", joinedValue] = (args[at] ?? "").split(/=(.*)/s);

    if (OPTION_WITHOUT_VALUE.test(option)) continue;
    if (!REGISTRY_OPTION.test(option) && !OPTION_WITH_VALUE.test(option)) return undefined;

    if (joinedValue === undefined) at++;

    if (REGISTRY_OPTION.test(option)) flags.push(`${option}=${joinedValue ?? args[at]}`);
    if (option === "-p" || option === "--package")
      packages.push({ at, prefix: joinedValue === undefined ? "" : `${option}=` });
  }

  if (packages.length === 0) packages.push({ at: args[at] === "--" ? at + 1 : at, prefix: "" });

  return { packages, flags };
}

/** Undefined for any other command, and where we can't be sure which word is the package. */
export function findNpxPackage(command: string, args: string[]): NpxPackage | undefined {
  const isInCmd = /^cmd$/i.test(getProgramName(command)) && /^\/c$/i.test(args[0] ?? "");
  const program = isInCmd ? (args[1] ?? "") : command;
  if (getProgramName(program) !== "npx") return undefined;

  const options = readNpxOptions(args, isInCmd ? 2 : 0);
  const argument = options?.packages[0];
  if (!argument || options.packages.length > 1) return undefined;

  const spec = args[argument.at]?.slice(argument.prefix.length) ?? "";
  const [, name, wanted = ""] = PACKAGE_SPEC.exec(spec) ?? [];
  const isArchive = /\.(?:tgz|tar(?:\.gz)?)$/.test(spec);
  if (!name || isArchive) return undefined;

  return { name, versionRange: wanted, ...argument, flags: options.flags };
}
