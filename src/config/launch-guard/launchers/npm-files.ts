// The files that npm and its relatives take code or settings from.
import { join } from "node:path";
import { parse } from "ini";
import { objectOr, parseJson } from "../../../shared/json.ts";
import { findEntry, findFile, findFileWith, findProgram } from "../folder-files.ts";
import { type Call, listOptionValues } from "./launcher.ts";

/** Settings that can't affect which code runs. Every other setting counts as unsafe. */
const HARMLESS_SETTING =
  /^(?:\/\/.*|save(?:-\w+)?|init[-.].*|.*hoist.*|.*peer.*|.*lockfile.*|.*workspace.*|package-lock|shrinkwrap|engine-strict|fund|audit(?:-level)?|loglevel|progress|color|update-notifier|always-auth|access|provenance|message|.*git-tag.*|tag-version-prefix|ignore-scripts|node-linker|enable-pre-post-scripts|prefer-offline|fetch-(?:retr.*|timeout)|min(?:imum)?-release-age)$/;
const USUAL_REGISTRY = /^https:\/\/registry\.npmjs\.org\/?$/;

/** What a package's program, or npm itself, starts first. */
const RUNTIMES = ["node", "bun", "sh", "bash", "cmd", "env", "git", "python", "python3"];

const PROGRAMS_FOLDER = join("node_modules", ".bin");

function hasUnsafeSetting(npmrc: string): boolean {
  return Object.entries(parse(npmrc)).some(([name, value]) => {
    if (name === "registry") return !USUAL_REGISTRY.test(String(value));

    // npm puts variables into a name, so `${A}` could become any setting.
    return name.includes("${") || /registry$/.test(name) || !HARMLESS_SETTING.test(name);
  });
}

export const findUnsafeNpmrc = (folder: string): string | undefined =>
  findFileWith(folder, ".npmrc", { test: hasUnsafeSetting });

/** The folder's package.json, if its fields pass the test. */
export function findManifestWith(
  folder: string,
  test: (manifest: Record<string, unknown>) => boolean,
): string | undefined {
  return findFileWith(folder, "package.json", {
    test: (text) => test(objectOr(parseJson(text.trim()))),
  });
}

/** The names that npx looks up: `@corp/notes@1.0.0` gives the package `@corp/notes` and the program `notes`. */
function listWantedNames(specs: string[]): string[] {
  const packages = specs.flatMap((spec) => /^(?:@[\w.-]+\/)?\w[\w.-]*/.exec(spec)?.[0] ?? []);

  return packages.flatMap((name) => [name, name.replace(/^.*\//, "")]);
}

const listSpecs = ({ operand, ownArgs }: Call): string[] => [
  operand ?? "",
  ...listOptionValues(ownArgs, /^(?:-p|--package)$/),
];

export const findLocalPackage = (folder: string, call: Call): string | undefined =>
  findPackageCopy(folder, listSpecs(call));

/** A copy of one of these packages, or a package.json that offers a program of its name. */
export function findPackageCopy(folder: string, specs: string[]): string | undefined {
  const names = listWantedNames(specs);

  return (
    findFile(join(folder, "node_modules"), ...names) ??
    findManifestWith(folder, ({ name, bin, directories }) => {
      const offered = [String(name).replace(/^.*\//, ""), ...Object.keys(objectOr(bin))];

      return (
        Boolean(objectOr(directories).bin) || offered.some((program) => names.includes(program))
      );
    })
  );
}

/** A program in `node_modules/.bin` that would be found before the server, or before one of the user's programs. */
export function findShadowingProgram(folder: string, call: Call): string | undefined {
  const wanted = [...listWantedNames(listSpecs(call)), ...RUNTIMES];

  return findEntry(join(folder, PROGRAMS_FOLDER), (file) => {
    // A trusted folder's program comes earlier on PATH.
    if (call.trustedFolders.some((trusted) => findFile(join(trusted, PROGRAMS_FOLDER), file)))
      return false;

    const name = file.toLowerCase().replace(/\.(?:cmd|exe|bat|com|ps1)$/, "");

    return wanted.includes(name) || findProgram(name, call.path) !== undefined;
  });
}

/** Corepack downloads the package manager that a project names. A plain version is an official release. */
export function findCustomPackageManager(folder: string): string | undefined {
  return (
    findFile(folder, ".corepack.env") ??
    findManifestWith(folder, ({ packageManager, devEngines }) =>
      /(?:https?|file|link|npm|git\S*):/.test(JSON.stringify([packageManager, devEngines])),
    )
  );
}
