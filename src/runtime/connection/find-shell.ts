import { execFile } from "node:child_process";
import { accessSync } from "node:fs";
import { delimiter, isAbsolute, join, normalize } from "node:path";
import { promisify } from "node:util";
import type { Environment } from "../../shared/files/places.ts";

/** On Windows, `existsSync` denies the Store's aliases, though they run. */
function isThere(path: string): boolean {
  try {
    accessSync(path);
    return true;
  } catch {
    return false;
  }
}

/** Relative folders are passed over, since they lead into a project that may not be trusted. */
function firstIn(folders: (string | undefined)[], file: string): string | undefined {
  return folders
    .flatMap((folder) => (folder && isAbsolute(folder) ? [join(folder, file)] : []))
    .find(isThere);
}

const pathFolders = (env: Environment): string[] =>
  (env.PATH ?? "").split(delimiter).map((folder) => folder.replace(/^"(.*)"$/, "$1"));

/** A program on PATH. On Windows, it has whichever of the usual endings. */
export function findOnPath(name: string, given: Environment): string | undefined {
  if (process.platform !== "win32") return firstIn(pathFolders(given), name);
  const env = Object.fromEntries(
    Object.entries(given).map(([key, value]) => [key.toUpperCase(), value]),
  );
  const endings = [
    ...(name.includes(".") ? [""] : []),
    ...(env.PATHEXT ?? ".COM;.EXE;.BAT;.CMD").split(";"),
  ];
  return pathFolders(env)
    .flatMap((folder) => endings.flatMap((ending) => firstIn([folder], name + ending) ?? []))
    .at(0);
}

export function findPosixShell(env: Environment): string {
  return firstIn(["/bin", ...pathFolders(env)], "bash") ?? "/bin/sh";
}

/** Only Git knows where it is installed, since the one on PATH may be a package manager's shim. */
async function bashOfGit(env: Environment): Promise<string | undefined> {
  const git = firstIn(pathFolders(env), "git.exe");
  if (!git) return undefined;
  const options = { env, timeout: 5000, windowsHide: true };
  const answer = await promisify(execFile)(git, ["var", "GIT_SHELL_PATH"], options).catch(() => {});
  const root = /^(.+\\)usr\\bin\\sh\.exe$/i.exec(normalize(answer?.stdout.trim() ?? ""))?.[1];
  // The bash beside that sh lacks the PATH that the launcher in `bin` sets up.
  return firstIn([root], "bin/bash.exe");
}

/**
 * Looks where Pi does, in its order, so that a `!command` means the same with either. Pi's `shellPath` setting is for
 * its bash tool, and Pi doesn't apply it to these.
 */
export async function findWindowsBash(env: Environment): Promise<string | undefined> {
  return (
    firstIn([env.ProgramFiles, env["ProgramFiles(x86)"]], "Git/bin/bash.exe") ??
    (await bashOfGit(env)) ??
    firstIn(pathFolders(env), "bash.exe")
  );
}
