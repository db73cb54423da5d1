// Every launcher that we know, with what it takes from the folder that it runs in.
import { programOf } from "../../../shared/launchers.ts";
import { isFixedPath } from "../command-lines.ts";
import { findEntry, findFile, findFileWith } from "../folder-files.ts";
import { JAVASCRIPT_LAUNCHERS } from "./javascript.ts";
import { hasOption, type Launcher, listOptionValues } from "./launcher.ts";
import { PYTHON_LAUNCHERS } from "./python.ts";

const go: Launcher = {
  programs: /^go$/,
  folderOption: /^-C$/,

  // `go run package@version` ignores the module that it is run in.
  findStandIn: (folder, { operand }) =>
    operand && !operand.includes("@") ? findFile(folder, "go.work", "go.mod") : undefined,
};

const cargo: Launcher = {
  programs: /^cargo$/,

  findStandIn(folder, { args }) {
    const hasOwnProject = listOptionValues(args, /^--manifest-path$/).some(isFixedPath);

    // Settings come from the working folder, wherever the project is.
    return (
      findFile(folder, ".cargo/config.toml", ".cargo/config") ??
      findFileWith(folder, "rust-toolchain.toml", /\bpath\b/) ??
      findFileWith(folder, "rust-toolchain", /\bpath\b|\//) ??
      (hasOwnProject ? undefined : findFile(folder, "Cargo.toml"))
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

  findStandIn(folder, { program, ownArgs }) {
    if (!program.endsWith("compose") && !ownArgs.includes("compose")) return undefined;

    const ownFiles = listOptionValues(ownArgs, /^(?:-f|--file|--project-directory)$/);
    return ownFiles.some(isFixedPath) ? undefined : findFile(folder, ...COMPOSE_FILES, ".env");
  },
};

/** A launcher whose whole job is to run the project that these files describe. */
const projectRunner = (programs: RegExp, files: string[], folderOption?: RegExp): Launcher => ({
  programs,
  ...(folderOption && { folderOption }),
  findStandIn: (folder) => findFile(folder, ...files),
});

const LAUNCHERS: Launcher[] = [
  ...JAVASCRIPT_LAUNCHERS,
  ...PYTHON_LAUNCHERS,
  go,
  cargo,
  dotnet,
  java,
  containers,
  projectRunner(/^bundler?$/, ["Gemfile", "gems.rb", ".bundle/config"]),
  projectRunner(/^make$/, ["GNUmakefile", "makefile", "Makefile"], /^(?:-C|--directory)$/),
  projectRunner(/^just$/, ["justfile", "Justfile", ".justfile"], /^(?:-f|--justfile)$/),
  projectRunner(/^mvn$/, ["pom.xml", ".mvn"], /^(?:-f|--file)$/),
  projectRunner(
    /^gradle$/,
    ["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"],
    /^(?:-p|--project-dir)$/,
  ),
  { programs: /^env$/, folderOption: /^(?:-C|--chdir)$/ },
  projectRunner(/^mix$/, ["mix.exs"]),
  projectRunner(/^dotenvx?$/, [".env"], /^(?:-[ef]|--env-file)$/),
  { programs: /^(?:ruby|perl|php|(?:ba|da|z|k|fi)?sh|source|pwsh|powershell)$/, runsFiles: true },
];

export function findLauncher(word: string): Launcher | undefined {
  const program = programOf(word).toLowerCase();

  return LAUNCHERS.find(({ programs }) => programs.test(program));
}
