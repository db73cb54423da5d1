// Windows has no process groups. taskkill ends a tree instead, which it can trace only while the root is running.
import { type ChildProcess, execFile, spawnSync } from "node:child_process";
import { systemProgram } from "./spawn.ts";

const TASKKILL = { windowsHide: true, timeout: 15_000 };

const running = new Set<ChildProcess>();

const flagsFor = (roots: ChildProcess[]): string[] => [
  "/f",
  "/t",
  ...roots.flatMap(({ pid }) => ["/pid", String(pid)]),
];

/** It has to block: once we are gone, Node has ended the roots, and nothing leads to the rest. */
function endAll(): void {
  spawnSync(systemProgram("taskkill.exe"), flagsFor([...running]), TASKKILL);
}

/** Ends the tree if we exit first, as after an uncaught error. */
export function endTreeAtExit(root: ChildProcess): void {
  if (running.size === 0) process.on("exit", endAll);
  running.add(root);
  // Windows soon gives a free id to another process.
  root.once("exit", () => {
    running.delete(root);
    if (running.size === 0) process.off("exit", endAll);
  });
}

export async function endTree(root: ChildProcess): Promise<void> {
  await new Promise((done) =>
    execFile(systemProgram("taskkill.exe"), flagsFor([root]), TASKKILL, done),
  );
  // If taskkill failed, the root would keep us from exiting.
  root.kill();
}
