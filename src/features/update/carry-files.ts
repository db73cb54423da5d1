// A new way to write a package gets a new install folder. The files that the server wrote in the old one go along.

import { cpSync, existsSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import type { ActiveServer, StdioTarget } from "../../config/server.ts";
import type { TrialRunner } from "../../runtime/interfaces.ts";
import { DataFolders, type InstallFolder } from "../../runtime/launch/data-folders.ts";
import { findNpxFolder } from "../../runtime/launch/npx-folder.ts";
import {
  copyNewerServerFiles,
  copyServerFiles,
  hasSameBytes,
  listServerFiles,
  readInstallTime,
} from "../../runtime/launch/server-files.ts";
import { arrayOr } from "../../shared/json.ts";
import {
  findLaunchedPackage,
  type LaunchedPackage,
  readSpec,
} from "../../shared/launched-package.ts";
import { Failure, getErrorMessage } from "../../shared/problem.ts";
import { shorten } from "../../shared/text.ts";
import { readLaunchFields } from "./lookup.ts";
import { PackageTool } from "./packages/package-tool.ts";
import { buildNewEntry, type VersionChange } from "./version-change.ts";

export interface FilesToCarry {
  from: InstallFolder;
  to: InstallFolder;
  /** By their paths in those folders. */
  paths: string[];
  folders: DataFolders;
}

async function createFolderFinder(
  tool: PackageTool,
  { launcher, name }: LaunchedPackage,
): Promise<(spec: string) => string> {
  if (launcher === "bunx")
    return (spec) =>
      join(
        tool.env.TMPDIR ?? tmpdir(),
        `bunx-${process.getuid?.()}-${spec === name ? `${name}@latest` : spec}`,
      );

  const { stdout } = await tool.run(["config", "get", "cache", ...tool.flags]);

  return (spec) => findNpxFolder([spec], stdout.trim());
}

/** Every server that runs one spec uses one folder, also in another client. */
function refuseOthersFiles(server: string, { from, to, paths, folders }: FilesToCarry): void {
  if (folders.findFolder(to.spec) === to.folder) return;

  const clash = listServerFiles(to.folder).find(
    (path) => paths.includes(path) && !hasSameBytes(join(from.folder, path), join(to.folder, path)),
  );
  if (!clash) return;

  throw new Failure(
    `${server} keeps ${basename(clash)} in its install folder, and the folder of ${to.spec} has another server's`,
    `Nothing was changed. Give one of them a data file of its own, or move ${join(to.folder, clash)} away if nothing uses it.`,
  );
}

/**
 * Undefined when the server has written nothing there.
 * uv and pnpm name their folders after the version that they choose, and drop them by themselves, so those hold no lasting data.
 */
export async function findFilesToCarry(
  context: TrialRunner,
  change: VersionChange,
): Promise<FilesToCarry | undefined> {
  const server = change.server as ActiveServer;
  const target = server.config.target as StdioTarget;
  if (server.config.target.kind !== "stdio") return undefined;

  const newArgs = arrayOr(readLaunchFields(buildNewEntry(change, server).entry).args).map(String);
  const old = findLaunchedPackage(target.command, target.args);
  const next = findLaunchedPackage(target.command, newArgs);
  if (!old || !next || old.launcher === "uvx" || old.launcher === "pnpm") return undefined;

  const scope = context.connections.createResolveScope(server);
  const findFolder = await createFolderFinder(
    await PackageTool.open(target, old, scope, context.closing),
    old,
  );
  const locate = (spec: string): InstallFolder => ({ spec, folder: findFolder(spec) });
  const from = locate(readSpec(target.args, old));
  const to = locate(readSpec(newArgs, next));

  const paths = from.folder === to.folder ? [] : listServerFiles(from.folder);
  if (paths.length === 0) return undefined;

  const files = { from, to, paths, folders: new DataFolders(scope, old.name) };
  refuseOthersFiles(server.name, files);

  return files;
}

/** What a trial writes in the new folder must not be taken for another server's files. */
export function claimNewFolder({ from, to, folders }: FilesToCarry): Promise<void> {
  return folders.remember([from, to], folders.last ?? from.folder);
}

/** The copy keeps each file's time, which is how the server's files are told from the package's. */
function copyInstall(from: string, to: string): void {
  const partial = `${to}.${process.pid}.partial`;

  try {
    cpSync(from, partial, { recursive: true, preserveTimestamps: true, verbatimSymlinks: true });
    if (existsSync(to)) renameSync(to, `${to}-replaced-${Date.now()}`);
    renameSync(partial, to);
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
}

/** A new version has been installed by its trial. For a pin, the old install serves as the new one. */
export async function carryFiles({ from, to, paths, folders }: FilesToCarry): Promise<void> {
  try {
    if (readInstallTime(to.folder) === undefined) copyInstall(from.folder, to.folder);

    // After an undo with no start since, the server's latest files are still in the new folder.
    if (folders.last === to.folder) copyNewerServerFiles(from.folder, to.folder);
    else copyServerFiles(paths, from.folder, to.folder);
  } catch (error) {
    throw new Failure(
      `Can't copy the server's own files to ${to.folder}`,
      "Nothing was changed. Check that folder's disk and permissions.",
      {
        cause: getErrorMessage(error),
      },
    );
  }

  await folders.remember([from, to], to.folder);
}

export function describeCarriedFiles(
  server: string,
  { from, to, paths }: FilesToCarry,
  isDone: boolean,
): string {
  const names = shorten(paths.map((path) => basename(path)).join(", "), 200);

  return `${server} keeps files in its install folder (${names}). They ${isDone ? "were" : "would be"} copied to ${to.folder}. The old ones stay in ${from.folder}.`;
}
