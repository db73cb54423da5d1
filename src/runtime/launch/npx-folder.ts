// The folder in which npx keeps a package. Its name and layout are the same in npm 10, 11 and 12.
import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { readTextLeniently } from "../../shared/files/read.ts";
import { objectOr, parseJson, stringOr } from "../../shared/json.ts";

/** `specs` are as they were typed, so `pkg`, `pkg@latest` and `pkg@1.0.0` have three folders. */
export function findNpxFolder(specs: string[], npmCache: string): string {
  const sorted = specs.toSorted((a, b) => a.localeCompare(b, "en"));

  return join(npmCache, "_npx", hash("sha512", sorted.join("\n")).slice(0, 16));
}

/** npm 11 and later hold this while they change the folder. */
export const isLocked = (folder: string): boolean => existsSync(join(folder, "concurrency.lock"));

/** npm writes this file last. */
export const isInstallComplete = (folder: string): boolean =>
  existsSync(join(folder, "node_modules", ".package-lock.json"));

/** The only program of a package, or else the one that is named like the package. */
function chooseProgramName(packageName: string, bin: unknown): string | undefined {
  const unscopedName = packageName.replace(/^@[^/]+\//, "");
  if (typeof bin === "string") return unscopedName;

  const programs = objectOr(bin);
  const hasOneFile = new Set(Object.values(programs)).size === 1;
  const name = hasOneFile ? Object.keys(programs)[0] : programs[unscopedName] && unscopedName;

  return stringOr(name)?.replace(/^.*\//, "");
}

export interface InstalledPackage {
  version: string;
  /** The link that npx runs. Undefined when npx couldn't tell which program to run either. */
  program: string | undefined;
}

/** Undefined unless the package is whole. */
export function readInstalledPackage(folder: string, name: string): InstalledPackage | undefined {
  const modules = join(folder, "node_modules");
  const manifest = objectOr(
    parseJson(readTextLeniently(join(modules, name, "package.json")) ?? ""),
  );
  const version = stringOr(manifest.version);
  if (!version || !isInstallComplete(folder)) return undefined;

  const programName = chooseProgramName(name, manifest.bin);
  const program = programName && join(modules, ".bin", programName);

  return !program || existsSync(program) ? { version, program } : undefined;
}
