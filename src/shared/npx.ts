// The package that an `npx` command line runs.
import { programOf } from "./launchers.ts";

export interface NpxPackage {
  name: string;
  /** A version, a range or a tag. Empty when there is none. */
  wanted: string;
  /** The argument that names it, and what comes before the name there, such as `--package=`. */
  at: number;
  prefix: string;
  /** The flags that say where npm looks for it. */
  flags: string[];
}

const SWITCH =
  /^(?:-[yqs]|--(?:yes|quiet|silent|ignore-scripts|prefer-(?:on|off)line|offline|legacy-peer-deps|force|no-(?:audit|fund|update-notifier|progress)))$/;
const LOCATING = /^--(?:registry|userconfig|globalconfig|before|@[\w.-]+:registry)$/;
const TAKES_A_VALUE = /^(?:-p|--(?:package|cache|loglevel|node-options))$/;
const SPEC = /^((?:@\w[\w.~-]*\/)?\w[\w.~-]*)(?:@([\w.+^~<>=*| -]*))?$/;

export const isExact = (wanted: string): boolean =>
  /^[v=]?\d+\.\d+\.\d+(?:-[\w.-]+)?(?:\+[\w.-]+)?$/.test(wanted);

/** Undefined for any other command, and where it is not sure which word is the package. */
export function npxPackage(command: string, args: string[]): NpxPackage | undefined {
  const isWrapped = /^cmd$/i.test(programOf(command)) && /^\/c$/i.test(args[0] ?? "");
  if (programOf(isWrapped ? (args[1] ?? "") : command) !== "npx") return undefined;
  const named: { at: number; prefix: string }[] = [];
  const flags: string[] = [];
  let at = isWrapped ? 2 : 0;
  for (; args[at]?.startsWith("-") && args[at] !== "--"; at++) {
    const [flag = "", joined] = (args[at] ?? "").split(/=(.*)/s);
    if (SWITCH.test(flag)) continue;
    if (!LOCATING.test(flag) && !TAKES_A_VALUE.test(flag)) return undefined;
    if (joined === undefined) at++;
    if (LOCATING.test(flag)) flags.push(`${flag}=${joined ?? args[at]}`);
    if (flag === "-p" || flag === "--package")
      named.push({ at, prefix: joined === undefined ? "" : `${flag}=` });
  }
  const [place = { at: args[at] === "--" ? at + 1 : at, prefix: "" }, another] = named;
  const [spec = "", name, wanted = ""] =
    SPEC.exec(args[place.at]?.slice(place.prefix.length) ?? "") ?? [];
  const isArchive = /\.(?:tgz|tar(?:\.gz)?)$/.test(spec);
  return name && !another && !isArchive ? { name, wanted, ...place, flags } : undefined;
}
