import { execFile } from "node:child_process";
import { accessSync } from "node:fs";
import { delimiter, isAbsolute, join, normalize } from "node:path";
import { promisify } from "node:util";
import type { Environment } from "../../shared/files/places.ts";

/** On Windows, `existsSync` returns false for the Store's app aliases, although they run. */
function canAccess(path: string): boolean {
  try {
    accessSync(path);
    return true;
  } catch {
    return false;
  }
}

/** Relative folders are skipped, because they lead into a project that may not be trusted. */
function findInFolders(folders: (string | undefined)[], file: string): string | undefined {
  return folders
    .flatMap((folder) => (folder && isAbsolute(folder) ? [join(folder, file)] : []))
    .find(canAccess);
}

const listPathFolders = (env: Environment): string[] =>
  (env.PATH ?? "").split(delimiter).map((folder) => folder.replace(/^"(.*)"$/, "$1"));

/** Finds a program on PATH. On Windows, it tries each extension in PATHEXT. */
export function findOnPath(name: string, environment: Environment): string | undefined {
  if (process.platform !== "win32") return findInFolders(listPathFolders(environment), name);

  const env = Object.fromEntries(
    Object.entries(environment).map(([key, value]) => [key.toUpperCase(), value]),
  );

  const extensions = [
    ...(name.includes(".") ? [""] : []),
    ...(env.PATHEXT ?? ".COM;.EXE;.BAT;.CMD").split(";"),
  ];

  return listPathFolders(env)
    .flatMap((folder) =>
      extensions.flatMap((extension) => findInFolders([folder], name + extension) ?? []),
    )
    .at(0);
}

export function findPosixShell(env: Environment): string {
  return findInFolders(["/bin", ...listPathFolders(env)], "bash") ?? "/bin/sh";
}

/** Asks Git where it is installed, because the git.exe on PATH may be a package manager's shim. */
async function findBashThroughGit(env: Environment): Promise<string | undefined> {
  const git = findInFolders(listPathFolders(env), "git.exe");
  if (!git) return undefined;

  const options = { env, timeout: 5000, windowsHide: true };
  const answer = await promisify(execFile)(git, ["var", "GIT_SHELL_PATH"], options).catch(() => {});
  const root = /^(.+\\)usr\\bin\\sh\.exe$/i.exec(normalize(answer?.stdout.trim() ?? ""))?.[1];

  // Use the launcher in `bin`. The bash beside sh.exe would not get Git's tools on its PATH.
  return findInFolders([root], "bin/bash.exe");
}

/**
 * Searches the same places as Pi, in the same order, so that a `!command` runs alike in both. Pi
 * uses its `shellPath` setting only for its bash tool, so that setting is ignored here.
 */
export async function findWindowsBash(env: Environment): Promise<string | undefined> {
  return (
    findInFolders([env.ProgramFiles, env["ProgramFiles(x86)"]], "Git/bin/bash.exe") ??
    (await findBashThroughGit(env)) ??
    findInFolders(listPathFolders(env), "bash.exe")
  );
}
