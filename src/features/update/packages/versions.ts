// Finds out which version of a package a server runs, and which is the newest that its launcher would take.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { isChosenFolder } from "../../../config/launch-guard/fixed-paths.ts";
import {
  listFoldersUpward,
  listStrangerFolders,
} from "../../../config/launch-guard/stranger-folders.ts";
import { type ResolveContext, resolveTarget } from "../../../config/resolve.ts";
import type { StdioTarget } from "../../../config/server.ts";
import { findOnPath } from "../../../runtime/connection/find-program.ts";
import { planNpxStart } from "../../../runtime/launch/npx-plan.ts";
import { findVersionToStart } from "../../../runtime/launch/npx-start.ts";
import { realPath } from "../../../shared/files/read.ts";
import type { LaunchedPackage } from "../../../shared/launched-package.ts";
import { Failure } from "../../../shared/problem.ts";
import { isLater } from "../compare-versions.ts";
import { BUN, NPM, PNPM } from "./npm.ts";
import { PackageTool } from "./package-tool.ts";
import { isInstalledAsTool, UV } from "./uv.ts";

const CHOOSERS = { npx: NPM, pnpm: PNPM, bunx: BUN, uvx: UV };

export interface PackageVersions {
  /** What would start now. */
  current: string;
  newest: string;
  /** Says which of the two are deprecated, with the publisher's message. */
  warning: string | undefined;
}

function findLocalCopy(
  name: string,
  { cwd }: StdioTarget,
  tool: PackageTool,
  scope: ResolveContext,
): string | undefined {
  const start = realPath(cwd ? tool.cwd : scope.places.cwd);

  // The launch guard keeps a launcher from using a copy in an untrusted folder.
  const untrustedFolders = isChosenFolder(cwd, scope.places)
    ? []
    : listStrangerFolders(start, scope);

  const localCopy = listFoldersUpward(start)
    .filter((folder) => !untrustedFolders.includes(folder))
    .flatMap((folder) => [name, `.bin/${name}`].map((path) => join(folder, "node_modules", path)))
    .find(existsSync);

  return localCopy ?? findOnPath(name, tool.env);
}

/** For a bare name, a launcher may run an installed copy. The published package of that name may then be someone else's. */
async function refuseInstalledCopy(
  target: StdioTarget,
  launched: LaunchedPackage,
  tool: PackageTool,
  scope: ResolveContext,
): Promise<void> {
  const { launcher, name, versionRange } = launched;
  if (versionRange || launcher === "pnpm") return;

  if (launcher === "uvx") {
    if (!(await isInstalledAsTool(tool, name))) return;

    throw new Failure(
      "uvx runs the copy that you installed",
      `Update that with \`uv tool upgrade ${name}\`.`,
    );
  }

  const copy = findLocalCopy(name, target, tool, scope);
  if (copy)
    throw new Failure(`${launcher} runs the copy at ${copy}`, "Update that where it is installed.");
}

/** An npx server that we start directly keeps its installed version until its next daily check. */
function findInstalledVersion(target: StdioTarget, scope: ResolveContext): string | undefined {
  try {
    const resolved = resolveTarget(target, scope, { readCommandOutput: () => "" }) as StdioTarget;
    const plan = planNpxStart(resolved, target, scope);

    return plan && findVersionToStart(plan, scope.places);
  } catch {
    // It can't start now, for example for want of a key.
    return undefined;
  }
}

export async function lookUpPackageVersions(
  target: StdioTarget,
  launched: LaunchedPackage,
  scope: ResolveContext,
  signal: AbortSignal,
): Promise<PackageVersions> {
  const { launcher, name, version, versionRange } = launched;
  const { choose, findDeprecation } = CHOOSERS[launcher];
  const tool = await PackageTool.open(target, launched, scope, signal);

  await refuseInstalledCopy(target, launched, tool, scope);

  const known = version ?? findInstalledVersion(target, scope);
  const choosingLatest = choose(tool, name, "");
  const [latest, current] = await Promise.all([
    choosingLatest,
    known ?? (versionRange ? choose(tool, name, versionRange) : choosingLatest),
  ]);
  const newest = isLater(latest, current) ? latest : current;

  const warnings = [...new Set([current, newest])].map(async (each) => {
    const message = await findDeprecation(tool, name, each);
    const subject =
      each === current ? `The version that runs, ${each},` : `The newest version, ${each},`;

    return message ? `${subject} is deprecated: ${message}` : [];
  });

  return { current, newest, warning: (await Promise.all(warnings)).flat().join(". ") || undefined };
}
