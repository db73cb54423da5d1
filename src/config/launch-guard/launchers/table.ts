// Every launcher that we know, with what it takes from the folder that it runs in.
import { getProgramName } from "../../../shared/launchers.ts";
import { isFixedPath } from "../fixed-paths.ts";
import { findEntry, findFile, findFileWith } from "../folder-files.ts";
import { JAVASCRIPT_LAUNCHERS } from "./javascript.ts";
import { findProjectFile, hasOption, type Launcher, listOptionValues } from "./launcher.ts";
import { PYTHON_LAUNCHERS } from "./python.ts";

const go: Launcher = {
  programs: /^go$/,
  folderOption: /^-C$/,

  // `go run package@version` ignores the module that it is run in.
  findStandIn(folder, call) {
    if (!call.operand || call.operand.includes("@")) return undefined;

    return findProjectFile(folder, call, "go.work") ?? findProjectFile(folder, call, "go.mod");
  },
};

const cargo: Launcher = {
  programs: /^cargo$/,

  findStandIn(folder, call) {
    const hasOwnProject = listOptionValues(call.args, /^--manifest-path$/).some(isFixedPath);

    // Settings come from the working folder, wherever the project is.
    return (
      findFile(folder, ".cargo/config.toml", ".cargo/config") ??
      findFileWith(folder, "rust-toolchain.toml", /\bpath\b/) ??
      findFileWith(folder, "rust-toolchain", /\bpath\b|\//) ??
      (hasOwnProject ? undefined : findProjectFile(folder, call, "Cargo.toml"))
    );
  },
};

const dotnet: Launcher = {
  programs: /^(?:dotnet|dnx)$/,

  findStandIn(folder, { args, operand = "", cwd }) {
    if (/\.dll$/i.test(args[0] ?? "")) return undefined;

    const customSdk = findFileWith(folder, "global.json", /"paths"/);
    const hasOwnProject = [operand, ...listOptionValues(args, /^--project$/)].some(isFixedPath);
    if (customSdk || hasOwnProject) return customSdk;

    const runsProject = args[0] === "run" && folder === cwd;
    return (
      findEntry(folder, (name) => /^nuget\.config$/i.test(name)) ??
      findFile(folder, ".config/dotnet-tools.json", "dotnet-tools.json") ??
      (runsProject ? findEntry(folder, (name) => /\.\w\wproj$/.test(name)) : undefined)
    );
  },
};

const java: Launcher = {
  programs: /^javaw?$/,

  findStandIn(folder, { ownArgs, operand, cwd }) {
    const hasClassPath = hasOption(ownArgs, /^(?:-jar|-cp|-classpath|--class-path|-m|--module)$/);
    if (folder !== cwd || hasClassPath || !operand || isFixedPath(operand)) return undefined;

    // Without a class path, Java looks for the class in the working folder.
    return findFile(folder, `${operand.replaceAll(".", "/")}.class`);
  },
};

const COMPOSE_FILES = ["compose", "docker-compose"].flatMap((name) => [
  `${name}.yaml`,
  `${name}.yml`,
]);

const containers: Launcher = {
  programs: /^(?:docker|podman)(?:-compose)?$/,

  findStandIn(folder, call) {
    const { program, ownArgs } = call;
    if (!program.endsWith("compose") && !ownArgs.includes("compose")) return undefined;

    const ownFiles = listOptionValues(ownArgs, /^(?:-f|--file|--project-directory)$/);
    return ownFiles.some(isFixedPath)
      ? undefined
      : findProjectFile(folder, call, ...COMPOSE_FILES, ".env");
  },
};

/** A launcher whose whole job is to run the project that these files describe. */
const createProjectRunner = (
  programs: RegExp,
  files: string[],
  folderOption?: RegExp,
): Launcher => ({
  programs,
  ...(folderOption && { folderOption }),
  findStandIn: (folder, call) => findProjectFile(folder, call, ...files),
});

const LAUNCHERS: Launcher[] = [
  ...JAVASCRIPT_LAUNCHERS,
  ...PYTHON_LAUNCHERS,
  go,
  cargo,
  dotnet,
  java,
  containers,
  createProjectRunner(/^bundler?$/, ["Gemfile", "gems.rb", ".bundle/config"]),
  createProjectRunner(/^make$/, ["GNUmakefile", "makefile", "Makefile"], /^(?:-C|--directory)$/),
  createProjectRunner(/^just$/, ["justfile", "Justfile", ".justfile"], /^(?:-f|--justfile)$/),
  createProjectRunner(/^mvn$/, ["pom.xml", ".mvn"], /^(?:-f|--file)$/),
  createProjectRunner(
    /^gradle$/,
    ["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"],
    /^(?:-p|--project-dir)$/,
  ),
  { programs: /^env$/, folderOption: /^(?:-C|--chdir)$/ },
  createProjectRunner(/^mix$/, ["mix.exs"]),
  createProjectRunner(/^dotenvx?$/, [".env"], /^(?:-[ef]|--env-file)$/),
  { programs: /^(?:ruby|perl|php|(?:ba|da|z|k|fi)?sh|source|pwsh|powershell)$/, runsFiles: true },
];

/** The script behind a package manager's command, as in `node /usr/lib/node_modules/npm/bin/npx-cli.js`. */
const LAUNCHER_SCRIPT = /^(np[mx]|pnp[mx]|yarn)(?:-cli|-[\d.]+)?\.[cm]?js$/;

export const isLauncherScript = (word: string): boolean =>
  LAUNCHER_SCRIPT.test(getProgramName(word));

/** `/usr/bin/npx`, `NPX.cmd` and `npx-cli.js` all give `npx`. */
export const readLauncherName = (word: string): string =>
  getProgramName(word.toLowerCase()).replace(LAUNCHER_SCRIPT, "$1");

export function findLauncher(word: string): Launcher | undefined {
  const program = readLauncherName(word);

  return LAUNCHERS.find(({ programs }) => programs.test(program));
}
