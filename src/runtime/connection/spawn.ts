import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { join } from "node:path";
import crossSpawn from "cross-spawn";
import type { Environment } from "../../shared/files/places.ts";
import { errorCode } from "../../shared/problem.ts";
import { findOnPath } from "./find-shell.ts";

/** cross-spawn exports its search for the program, but its types leave that out. */
const { _parse: parse } = crossSpawn as typeof crossSpawn & {
  _parse(command: string, args: string[], options: SpawnOptions): { file?: string };
};

/** Starts a program, which on Windows may be a `.cmd` shim. A missing one fails with ENOENT everywhere. */
export function spawnProgram(given: string, args: string[], options: SpawnOptions): ChildProcess {
  if (process.platform !== "win32") return spawn(given, args, options);
  // cmd honours this variable, but cross-spawn doesn't.
  const { env = {} } = options;
  const isPathOnly = env.NoDefaultCurrentDirectoryInExePath && !/[/\\]/.test(given);
  const command = isPathOnly ? (findOnPath(given, env) ?? systemProgram(given)) : given;
  if (parse(command, [], options).file) return crossSpawn(command, args, options);
  // cross-spawn would leave the search to cmd, whose failure looks like the program's own. Node says ENOENT, and also
  // finds the Store's aliases, which cross-spawn can't see.
  try {
    return spawn(command, args, options);
  } catch (error) {
    // Node refuses the name of a batch file before it looks for it.
    if (errorCode(error) === "EINVAL") throw Object.assign(error as Error, { code: "ENOENT" });
    throw error;
  }
}

/** One of Windows's own programs. A bare name would be looked for in the project's folder first. */
export const systemProgram = (name: string): string =>
  join(process.env.SystemRoot || "C:\\Windows", "System32", name);

/** Windows ignores the case of a name, so there `Path` must replace `PATH`, not stand beside it. */
export function withVariables(base: Environment, added: Environment): Environment {
  if (process.platform !== "win32") return { ...base, ...added };
  const replaced = new Set(Object.keys(added).map((name) => name.toUpperCase()));
  const kept = Object.entries(base).filter(([name]) => !replaced.has(name.toUpperCase()));
  return { ...Object.fromEntries(kept), ...added };
}
