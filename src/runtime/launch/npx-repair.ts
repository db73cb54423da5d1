// Recognises a damaged npx folder, and makes way for a new install.
import { cpSync, existsSync, renameSync } from "node:fs";
import { basename, join } from "node:path";
import type { Problem } from "../../shared/problem.ts";
import { isLocked, readInstalledPackage } from "./npx-folder.ts";
import type { NpxPlan } from "./npx-plan.ts";

const MISSING_FILE = /ENOTEMPTY|EJSONPARSE|Cannot find (?:module|package)|MODULE_NOT_FOUND/;

/** `stderr` is that of the start or the install that failed. */
export function findDamage({ folder, name, spec }: NpxPlan, stderr: string[]): Problem | undefined {
  const isPartial =
    existsSync(join(folder, "node_modules", name)) && !readInstalledPackage(folder, name);
  const cause = stderr.find((line) => MISSING_FILE.test(line));
  const lacksFile = cause !== undefined && stderr.some((line) => line.includes(basename(folder)));
  if (isLocked(folder) || !(isPartial || lacksFile)) return undefined;

  return {
    summary: `npx's folder for ${spec} is damaged`,
    cause,
    next: `Install it again with F in the manager, or move ${folder} away.`,
    fix: { label: "install it again", patches: [], reinstalls: true },
  };
}

const WAITING_SUFFIX = "-damaged";

/** The old folder is kept, since a server may have its data there. */
export function setAside({ folder }: NpxPlan): void {
  if (!existsSync(folder)) return;

  const waiting = folder + WAITING_SUFFIX;

  // The folder of an earlier repair that didn't finish still has the data.
  renameSync(folder, existsSync(waiting) ? `${waiting}-${Date.now()}` : waiting);
}

/**
 * Copies the files that only the old copy of the package has, which the server must have written.
 * It runs before each start, so that a repair which was cut short is finished then.
 */
export function finishRepair({ folder, name }: NpxPlan): void {
  const waiting = folder + WAITING_SUFFIX;
  if (!existsSync(waiting)) return;

  const from = join(waiting, "node_modules", name);
  const filter = (path: string): boolean => path !== join(from, "node_modules");
  const options = { recursive: true, force: false, verbatimSymlinks: true, filter };

  if (existsSync(from)) cpSync(from, join(folder, "node_modules", name), options);
  renameSync(waiting, `${waiting}-${Date.now()}`);
}
