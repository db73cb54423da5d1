// Windows has no process groups. taskkill can end a process and all its descendants instead, but
// only while that root process is still running.
import { type ChildProcess, execFile, spawnSync } from "node:child_process";
import { systemProgramPath } from "./spawn.ts";

const TASKKILL_OPTIONS = { windowsHide: true, timeout: 15_000 };

const runningRoots = new Set<ChildProcess>();

const buildTaskkillArgs = (roots: ChildProcess[]): string[] => [
  "/f",
  "/t",
  ...roots.flatMap(({ pid }) => ["/pid", String(pid)]),
];

/**
 * This must block. After we exit, Node has ended the roots, and their descendants can't be found.
 */
function endAllTrees(): void {
  spawnSync(
    systemProgramPath("taskkill.exe"),
    buildTaskkillArgs([...runningRoots]),
    TASKKILL_OPTIONS,
  );
}

/** Ends the tree if we exit first, as after an uncaught error. */
export function endTreeAtExit(root: ChildProcess): void {
  if (runningRoots.size === 0) process.on("exit", endAllTrees);
  runningRoots.add(root);

  // Forget a root as soon as it exits, because Windows soon reuses its process id.
  root.once("exit", () => {
    runningRoots.delete(root);
    if (runningRoots.size === 0) process.off("exit", endAllTrees);
  });
}

export async function endTree(root: ChildProcess): Promise<void> {
  await new Promise((done) =>
    execFile(systemProgramPath("taskkill.exe"), buildTaskkillArgs([root]), TASKKILL_OPTIONS, done),
  );

  // If taskkill failed, the root would keep us from exiting.
  root.kill();
}
