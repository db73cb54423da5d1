import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { join } from "node:path";
import crossSpawn from "cross-spawn";
import type { Environment } from "../../shared/files/places.ts";
import { errorCode } from "../../shared/problem.ts";
import { findOnPath } from "./find-program.ts";

/** cross-spawn exports its search for the program, but its types leave that out. */
const { _parse: parse } = crossSpawn as typeof crossSpawn & {
  _parse(command: string, args: string[], options: SpawnOptions): { file?: string };
};

/**
 * Starts a program, which on Windows may be a `.cmd` shim. A missing one fails with ENOENT
 * everywhere.
 */
export function spawnProgram(program: string, args: string[], options: SpawnOptions): ChildProcess {
  if (process.platform !== "win32") return spawn(program, args, options);

  // This variable keeps the working folder out of the search. cmd honours it, but cross-spawn
  // doesn't.
  const { env = {} } = options;
  const isPathOnly = env.NoDefaultCurrentDirectoryInExePath && !/[/\\]/.test(program);
  const command = isPathOnly ? (findOnPath(program, env) ?? systemProgramPath(program)) : program;
  if (parse(command, [], options).file) return crossSpawn(command, args, options);

  // cross-spawn would now let cmd search, and cmd's failure looks like the program's own. Node's
  // spawn fails with ENOENT instead. It also finds the Store's app aliases, which cross-spawn can't
  // see.
  try {
    return spawn(command, args, options);
  } catch (error) {
    // Node refuses a batch file's name with EINVAL, before it checks whether the file exists.
    if (errorCode(error) === "EINVAL") throw Object.assign(error as Error, { code: "ENOENT" });
    throw error;
  }
}

/**
 * The full path of a Windows program. A bare name would be searched for in the project's folder
 * first.
 */
export const systemProgramPath = (name: string): string =>
  join(process.env.SystemRoot || "C:\\Windows", "System32", name);

/**
 * Adds variables to an environment. Windows ignores case in names, so there `Path` replaces `PATH`.
 */
export function withVariables(base: Environment, added: Environment): Environment {
  if (process.platform !== "win32") return { ...base, ...added };

  const replaced = new Set(Object.keys(added).map((name) => name.toUpperCase()));
  const kept = Object.entries(base).filter(([name]) => !replaced.has(name.toUpperCase()));

  return { ...Object.fromEntries(kept), ...added };
}
