// Keeps the files that an npx server has written in its folder, when npx upgrades the package there.
import { existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import type { NpxPlan } from "./npx-plan.ts";
import { copyServerFiles, listServerFiles } from "./server-files.ts";

const getSavedFolder = ({ folder }: NpxPlan): string => `${folder}-saved`;

/** npx upgrades a package in place, and deletes its old files. */
export function saveFilesBeforeUpgrade(plan: NpxPlan): void {
  copyServerFiles(listServerFiles(plan.folder), plan.folder, getSavedFolder(plan));
}

/** It runs before each start, so that the files also come back after an upgrade that outlived us. */
export function restoreFilesAfterUpgrade(plan: NpxPlan): void {
  const saved = getSavedFolder(plan);
  if (!existsSync(saved)) return;

  const stillThere = new Set(listServerFiles(plan.folder));
  const gone = readdirSync(saved, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(saved, join(entry.parentPath, entry.name)))
    .filter((path) => !stillThere.has(path));

  if (gone.length === 0) {
    rmSync(saved, { recursive: true, force: true });
    return;
  }

  copyServerFiles(gone, saved, plan.folder);

  // The new version may convert its data, so the old version's is kept.
  renameSync(saved, `${saved}-${Date.now()}`);
}
