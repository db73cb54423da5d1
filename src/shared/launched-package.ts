// The package that a command line runs with npx, bunx, pnpm dlx or uvx.
import { getProgramName } from "./launchers.ts";
import { findNpxPackage, isExactVersion, type NpxPackage } from "./npx.ts";

export interface LaunchedPackage extends NpxPackage {
  launcher: "npx" | "bunx" | "pnpm" | "uvx";
  /** Undefined when it is unpinned. */
  version: string | undefined;
  /** What comes between the name and an exact version, such as `@` or `[extra]==`. */
  beforeVersion: string;
}

type Launcher = LaunchedPackage["launcher"];

/** The programs and subcommands that mean the same as each launcher. */
const SPELLINGS: [launcher: Launcher, words: string[]][] = [
  ["bunx", ["bunx"]],
  ["bunx", ["bun", "x"]],
  ["pnpm", ["pnpx"]],
  ["pnpm", ["pnpm", "dlx"]],
  ["uvx", ["uvx"]],
  ["uvx", ["uv", "tool", "run"]],
];

/** bunx and pnpm dlx take npx's options, and these too. They don't change which version runs. */
const OWN_OPTION = /^--(?:bun|verbose|allow-build=.*|reporter=.*)$/;

function findJavaScriptPackage(
  launcher: Launcher,
  command: string,
  args: string[],
): LaunchedPackage | undefined {
  const npxArgs =
    launcher === "npx" ? args : args.map((arg) => (OWN_OPTION.test(arg) ? "-y" : arg));
  const found = findNpxPackage(command, npxArgs);
  if (!found) return undefined;

  const { versionRange } = found;
  const version = isExactVersion(versionRange) ? versionRange.replace(/^[v=]/, "") : undefined;

  return { ...found, launcher, version, beforeVersion: "@" };
}

const UV_SWITCH =
  /^(?:-[qvnU]+|--(?:quiet|verbose|isolated|refresh|upgrade|no-cache|no-progress|no-env-file))$/;
const UV_VERSION_SWITCH = /^--(?:offline|no-index|no-config|native-tls|system-certs)$/;
const UV_VERSION_OPTION =
  /^(?:-[ifp]|--(?:(?:default-)?index|(?:extra-)?index-url|index-strategy|find-links|python|prerelease|resolution|exclude-newer|config-file))$/;
const UV_OTHER_OPTION = /^(?:-w|--(?:with|env-file|cache-dir|color))$/;

/** Such as `notes`, `notes[cli]@1.2`, `notes@latest` or `notes>=1,<2`. */
const PYTHON_SPEC =
  /^([A-Za-z\d][\w.-]*)(\[[\w,.-]+\])?(?:(@|==)(latest|\d[\w.!+-]*)|([<>=!~][\w.!+*,<>=~ -]+))?$/;

/** Undefined if there is an option that we don't know, since the word after it may be its value. */
function findPythonPackage(args: string[]): LaunchedPackage | undefined {
  const flags: string[] = [];
  let from: Pick<NpxPackage, "at" | "prefix"> | undefined;
  let at = 0;

  for (; args[at]?.startsWith("-"); at++) {
    const [option = "", joinedValue] = (args[at] ?? "").split(/=(.*)/s);

    if (UV_VERSION_SWITCH.test(option)) flags.push(option);
    if (UV_VERSION_SWITCH.test(option) || UV_SWITCH.test(option)) continue;
    if (joinedValue === undefined) at++;

    if (option === "--from") from = { at, prefix: joinedValue === undefined ? "" : "--from=" };
    else if (UV_VERSION_OPTION.test(option)) flags.push(option, joinedValue ?? args[at] ?? "");
    else if (!UV_OTHER_OPTION.test(option)) return undefined;
  }

  const argument = from ?? { at, prefix: "" };
  const spec = args[argument.at]?.slice(argument.prefix.length) ?? "";
  const [, name, extras = "", separator, exact, range = ""] = PYTHON_SPEC.exec(spec) ?? [];
  if (!name || /^python[\d.]*$|\.(?:whl|zip|gz)$/.test(name)) return undefined;

  const version = exact === "latest" ? undefined : exact;

  return {
    launcher: "uvx",
    name,
    version,
    versionRange: exact ?? range,
    beforeVersion: extras + (separator ?? (from || range ? "==" : "@")),
    flags,
    ...argument,
  };
}

function matchLauncher(command: string, args: string[]): [Launcher, string[]] | undefined {
  const line = [getProgramName(command), ...args];

  return SPELLINGS.find(([, words]) => words.every((word, index) => line[index] === word));
}

export const isPackageLauncher = (command: string, args: string[]): boolean =>
  getProgramName(command) === "npx" || matchLauncher(command, args) !== undefined;

/** Undefined for any other command, and where we can't be sure which word is the package. */
export function findLaunchedPackage(command: string, args: string[]): LaunchedPackage | undefined {
  const [launcher, words] = matchLauncher(command, args) ?? [];
  if (!launcher || !words) return findJavaScriptPackage("npx", command, args);

  const subcommands = words.length - 1;
  const rest = args.slice(subcommands);
  const found =
    launcher === "uvx" ? findPythonPackage(rest) : findJavaScriptPackage(launcher, "npx", rest);

  return found && { ...found, at: found.at + subcommands };
}

/** The package's argument without its prefix, such as `notes@^1`. */
export const readSpec = (args: string[], { at, prefix }: NpxPackage): string =>
  args[at]?.slice(prefix.length) ?? "";
