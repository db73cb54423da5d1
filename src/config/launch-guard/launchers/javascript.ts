// The launchers of JavaScript servers.
import { accessSync, constants } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { isFixedPath } from "../fixed-paths.ts";
import { findEntry, findFile, findFileWith } from "../folder-files.ts";
import {
  type Call,
  findProjectFile,
  hasOption,
  type Launcher,
  listOptionValues,
} from "./launcher.ts";
import {
  findCustomPackageManager,
  findLocalPackage,
  findManifestWith,
  findShadowingProgram,
  findUnsafeNpmrc,
} from "./npm-files.ts";

/** The build copies it beside the bundle. */
export const NPX_OUTSIDE = fileURLToPath(new URL("./npx-outside.sh", import.meta.url));

/** A top-level key of pnpm-workspace.yaml that does more than list packages. */
const PNPM_SETTING = /^(?!packages:|catalogs?:|[\s#-]|$)|^\s+[{"']?\w*(?:registr|pnpmfile)/im;
const REDIRECTS_IMPORTS = /"(?:paths|baseUrl|extends|ts-node)"/;

function canRunNpxOutside(): boolean {
  try {
    accessSync(NPX_OUTSIDE, constants.X_OK);
    return process.platform !== "win32";
  } catch {
    return false;
  }
}

/** True for `npx`, `pnpm dlx` and the like. False for `npm start`, which runs the project. */
const runsPackage = ({ program, ownArgs }: Call): boolean =>
  program.endsWith("x") || ownArgs.some((arg) => /^(?:dlx|x)$/.test(arg));

const isNpx = (call: Call): boolean => runsPackage(call) || call.ownArgs.includes("exec");

const asksForRegistry = ({ ownArgs, operand = "" }: Call): boolean =>
  operand.includes("@") || hasOption(ownArgs, /^(?:-[yp]|--yes|--package)$/);

/** A project's scripts get the `node_modules/.bin` of every folder above it on their PATH. */
const findProject = (folder: string, call: Call): string | undefined =>
  findProjectFile(folder, call, "package.json", "node_modules") ??
  findShadowingProgram(folder, call);

const hasTrustedCopy = (call: Call): boolean =>
  call.trustedFolders.some((folder) => findLocalPackage(folder, call));

const findUsedCopy = (folder: string, call: Call): string | undefined =>
  hasTrustedCopy(call) ? undefined : findLocalPackage(folder, call);

const npm: Launcher = {
  programs: /^np[mx]$/,

  findStandIn(folder, call) {
    const npmrc = findUnsafeNpmrc(folder);

    if (isNpx(call))
      return npmrc ?? findUsedCopy(folder, call) ?? findShadowingProgram(folder, call);
    if (listOptionValues(call.args, /^(?:-C|--prefix)$/).some(isFixedPath)) return undefined;

    return call.operand === "view" ? npmrc : (npmrc ?? findProject(folder, call));
  },

  // The server may start any program by its name, and the package may be installed under another name.
  isDoubtful: (folder, call) => isNpx(call) && findFile(folder, "node_modules") !== undefined,

  bypass(call, cleanFolder, strangers) {
    const needsNoProject = isNpx(call) || call.operand === "view";
    if (!needsNoProject || !cleanFolder || !canRunNpxOutside()) return undefined;

    // From outside, npm would also miss a trusted project's own copy and registry.
    if (hasTrustedCopy(call) || call.trustedFolders.some(findUnsafeNpmrc)) return undefined;

    // A bare `npx tool` may mean the project's own program, and npm's package of that name can be anyone's.
    const mayMeanProject = isNpx(call) && !asksForRegistry(call);
    if (mayMeanProject && strangers.some((folder) => findLocalPackage(folder, call)))
      return undefined;

    return { before: 0, words: [NPX_OUTSIDE, cleanFolder] };
  },
};

// There is no bypass: `--dir` also moves the server in pnpm 12.
const pnpm: Launcher = {
  programs: /^(?:pnp[mx]|pnx?)$/,
  folderOption: /^(?:-C|--dir)$/,

  findStandIn(folder, call) {
    // Only a workspace puts its programs on the PATH of `pnpm dlx`.
    const isWorkspace = findFile(folder, "pnpm-workspace.yaml") !== undefined;

    return (
      findUnsafeNpmrc(folder) ??
      findFile(folder, ".pnpmfile.cjs", ".pnpmfile.mjs") ??
      findFileWith(folder, "pnpm-workspace.yaml", PNPM_SETTING) ??
      findCustomPackageManager(folder) ??
      findManifestWith(folder, (manifest) => "pnpm" in manifest) ??
      (isWorkspace ? findShadowingProgram(folder, call) : undefined) ??
      (runsPackage(call) ? undefined : findProject(folder, call))
    );
  },
};

const yarn: Launcher = {
  programs: /^yarn(?:pkg)?$/,

  // `--cwd` isn't a way out: Corepack and Yarn 1 read the working folder first.
  findStandIn(folder, call) {
    const hasOwnProject = listOptionValues(call.ownArgs, /^--cwd$/).some(isFixedPath);

    return (
      findFile(folder, ".yarnrc.yml", ".yarnrc", ".env.yarn") ??
      findUnsafeNpmrc(folder) ??
      findCustomPackageManager(folder) ??
      (runsPackage(call) || hasOwnProject ? undefined : findProject(folder, call))
    );
  },
};

const isBunEnvFile = (name: string): boolean =>
  /^\.env(?:\.(?:development|production|test))?(?:\.local)?$/.test(name);

/** Bun reads `.env` from the working folder only. */
function findBunSettings(folder: string, { cwd }: Call): string | undefined {
  const envFile = folder === cwd ? findEntry(folder, isBunEnvFile) : undefined;

  return findFile(folder, "bunfig.toml") ?? envFile;
}

const runsOwnScript = (call: Call): boolean =>
  !runsPackage(call) && isFixedPath(call.operand ?? "");

const bun: Launcher = {
  programs: /^bunx?$/,
  folderOption: /^--cwd$/,

  findStandIn(folder, call) {
    if (runsOwnScript(call)) return findBunSettings(folder, call);
    if (!runsPackage(call)) return findBunSettings(folder, call) ?? findProject(folder, call);

    // Any package may ask to be run by Bun, which then reads `.env`.
    return (
      findBunSettings(folder, call) ??
      findUnsafeNpmrc(folder) ??
      findUsedCopy(folder, call) ??
      findShadowingProgram(folder, call)
    );
  },

  bypass(call) {
    if (!runsOwnScript(call)) return undefined;

    // A named file replaces `.env`, also in versions that have no `--no-env-file`.
    return { before: 1, words: [`--env-file=${devNull}`, `--config=${devNull}`] };
  },
};

const deno: Launcher = {
  programs: /^deno$/,
  runsFiles: true,

  findStandIn(folder, call) {
    const { operand = "", ownArgs } = call;

    // Deno looks for a local script's settings beside that script.
    if (isFixedPath(operand) || hasOption(ownArgs, /^(?:--no-config|--config)$/)) return undefined;

    return (
      findProjectFile(folder, call, "deno.json", "deno.jsonc", "package.json") ??
      findUnsafeNpmrc(folder)
    );
  },

  bypass: ({ args }) => (args[0] === "run" ? { before: 2, words: ["--no-config"] } : undefined),
};

/** A package can import itself by its name, so the folder's package.json counts too. */
const findPreloadedPackage = (folder: string, call: Call, name: string): string | undefined =>
  findProjectFile(folder, call, join("node_modules", name)) ??
  findManifestWith(folder, (manifest) => manifest.name === name);

const node: Launcher = {
  programs: /^(?:node(?:js)?|tsx|ts-node)$/,
  runsFiles: true,

  findStandIn(folder, call) {
    const { program, ownArgs } = call;

    if (hasOption(ownArgs, /^--run$/)) return findProject(folder, call);
    if (hasOption(ownArgs, /^(?:-[ep]|--eval|--print)$/)) return findFile(folder, "node_modules");

    // Node looks for these from the working folder, and not from the script.
    const preloaded = listOptionValues(ownArgs, /^(?:-r|--require|--import|--(?:\w+-)?loader)$/)
      .filter((name) => !isFixedPath(name))
      .flatMap((name) => /^(?:@[^/]+\/)?[\w-][^/]*/.exec(name)?.[0] ?? []);
    const runsTypeScript = [program, ...preloaded].some((name) => /^ts(?:x|-node)$/.test(name));

    const readsTsconfig = runsTypeScript && findProjectFile(folder, call, "tsconfig.json");

    return (
      preloaded.map((name) => findPreloadedPackage(folder, call, name)).find(Boolean) ??
      (readsTsconfig ? findFileWith(folder, "tsconfig.json", REDIRECTS_IMPORTS) : undefined)
    );
  },
};

export const JAVASCRIPT_LAUNCHERS: Launcher[] = [npm, pnpm, yarn, bun, deno, node];
