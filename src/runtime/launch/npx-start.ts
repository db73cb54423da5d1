// Starts an npx server's program directly, which saves npm's start, its memory and its request to the registry.
// npx still does every install, in its own folder.

import { basename, join } from "node:path";
import type { ResolveContext } from "../../config/resolve.ts";
import type { StdioTarget } from "../../config/server.ts";
import type { Places } from "../../shared/files/places.ts";
import { readOwnJson } from "../../shared/files/read.ts";
import { writeOwnJson } from "../../shared/files/write.ts";
import { objectOr } from "../../shared/json.ts";
import { isExactVersion } from "../../shared/npx.ts";
import { Failure, type Problem } from "../../shared/problem.ts";
import { explainExit } from "../connection/diagnose-stdio.ts";
import { DataFolders } from "./data-folders.ts";
import { restoreFilesAfterUpgrade, saveFilesBeforeUpgrade } from "./npx-data.ts";
import { isLocked, readInstalledPackage } from "./npx-folder.ts";
import { type InstallOutcome, installPackage } from "./npx-install.ts";
import type { NpxPlan } from "./npx-plan.ts";
import { findDamage, finishRepair, setAside } from "./npx-repair.ts";

const HOUR_MS = 60 * 60_000;
const CHECK_INTERVAL_MS = 24 * HOUR_MS;
/** A server that is installed starts after this long, whatever the registry does. */
const CHECK_PATIENCE_MS = 4000;
const NOTE_VERSION = 1;

/** "upgrade" is for a reconnect that the user asked for. "trial" is for a version that isn't saved yet. */
export type StartMode = "usual" | "upgrade" | "reinstall" | "trial";

export interface NpxStart {
  mode: StartMode;
  scope: ResolveContext;
  timeoutMs: number;
  signal: AbortSignal;
  onInstalling(isInstalling: boolean): void;
  /** Gets what npm printed, if it failed. */
  onStderr(line: string): void;
}

const getNotesFolder = ({ dataDir }: Places): string => join(dataDir, "npx");
const getNotePath = ({ folder }: NpxPlan, places: Places): string =>
  join(getNotesFolder(places), `${basename(folder)}.json`);

/** The note says when npx last chose a version for this spec, and which. */
function isCheckDue(plan: NpxPlan, version: string, mode: StartMode, places: Places): boolean {
  if (isExactVersion(plan.versionRange)) return !plan.versionRange.endsWith(version);

  const note = objectOr(readOwnJson(getNotePath(plan, places)));
  const waitMs = Number(note.nextCheckAt) - Date.now();
  const isCurrent =
    note.version === NOTE_VERSION &&
    note.installed === version &&
    note.settings === plan.versionSettings;

  return mode === "upgrade" || !isCurrent || !(waitMs > 0 && waitMs <= CHECK_INTERVAL_MS);
}

/** Undefined if the next start would ask npx for a version first. */
export function findVersionToStart(plan: NpxPlan, places: Places): string | undefined {
  const version = readInstalledPackage(plan.folder, plan.name)?.version;

  return version && !isCheckDue(plan, version, "usual", places) ? version : undefined;
}

/** A check that failed is tried again sooner, but not at every start. */
async function noteCheck(
  plan: NpxPlan,
  version: string,
  hasWorked: boolean,
  places: Places,
): Promise<void> {
  if (isExactVersion(plan.versionRange)) return;

  const note = {
    version: NOTE_VERSION,
    installed: version,
    settings: plan.versionSettings,
    nextCheckAt: Date.now() + (hasWorked ? CHECK_INTERVAL_MS : HOUR_MS),
  };

  await writeOwnJson(getNotePath(plan, places), note).catch(() => {});
}

function explainInstall(
  plan: NpxPlan,
  outcome: InstallOutcome,
  { timeoutMs }: NpxStart,
): Problem | undefined {
  switch (outcome.kind) {
    case "done":
      return undefined;
    case "failed":
      return findDamage(plan, outcome.npm.tail) ?? explainExit(outcome.npm, true, false);
    case "no-answer":
      return {
        summary: `${plan.spec} isn't installed yet, and npm's registry gave no answer in ${timeoutMs / 1000} s`,
        next: "Check your network, and the registry that `npm config get registry` names.",
      };
    case "still-running":
      return {
        summary: `npm is still installing ${plan.spec}`,
        next: "Try again when it has finished.",
      };
  }
}

/** Installs or upgrades the package if that is due. Gives the target to start, or undefined if npx must start it. */
export async function prepareNpxStart(
  plan: NpxPlan,
  start: NpxStart,
): Promise<StdioTarget | undefined> {
  const { folder, name } = plan;
  const { scope, signal } = start;
  const { places } = scope;

  if (start.mode === "reinstall") setAside(plan);

  const before = isLocked(folder) ? undefined : readInstalledPackage(folder, name);
  let installed = before;

  if (!before || isCheckDue(plan, before.version, start.mode, places)) {
    if (before) saveFilesBeforeUpgrade(plan);
    else start.onInstalling(true);

    const patienceMs = before ? Math.min(CHECK_PATIENCE_MS, start.timeoutMs) : start.timeoutMs;
    const outcome = await installPackage(plan, {
      notesFolder: getNotesFolder(places),
      patienceMs,
      signal,
    });

    if (!before) start.onInstalling(false);
    if (outcome.kind === "failed") for (const line of outcome.npm.tail) start.onStderr(line);

    installed = outcome.kind === "still-running" ? undefined : readInstalledPackage(folder, name);

    const problem = installed ? undefined : explainInstall(plan, outcome, start);
    if (problem) throw new Failure(problem.summary, problem.next, problem);

    if (installed) await noteCheck(plan, installed.version, outcome.kind === "done", places);
  }

  if (installed) {
    finishRepair(plan);
    restoreFilesAfterUpgrade(plan);

    // A trial must not touch the server's data, since the user may stay with the old version.
    if (start.mode !== "trial") await new DataFolders(scope, name).bringFilesTo(plan);
  }

  return installed?.program ? plan.toDirectTarget(installed.program) : undefined;
}
