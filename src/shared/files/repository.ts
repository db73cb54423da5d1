// Says which git repository a folder is in. We read git's files where that is simple, and run git otherwise.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import type { Places } from "./places.ts";
import { realPath } from "./read.ts";

/** Finding the first commit of a very large history takes several seconds, once. */
const GIT_TIMEOUT_MS = 30_000;

export interface Repository {
  /** The top folder of this checkout. */
  top: string;
  /** The folder of its history, which all its worktrees share. */
  gitFolder: string;
  /** See `identifyFolder`. */
  id: string | undefined;
}

function readOrEmpty(path: string): string {
  try {
    return readFileSync(path, "utf8").trim();
  } catch {
    return "";
  }
}

/**
 * An id that stays the same when the folder is renamed, and differs for a new folder at its path.
 * Undefined if the file system keeps no birth time, because a new folder often gets the old one's inode.
 */
export function identifyFolder(path: string): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false, bigint: true });

  return stats?.birthtimeNs ? `${stats.ino}-${stats.birthtimeNs}` : undefined;
}

export function findRepository(folder: string): Repository | undefined {
  let top = realPath(folder);

  while (!existsSync(join(top, ".git"))) {
    if (dirname(top) === top) return undefined;
    top = dirname(top);
  }

  // In a worktree or a submodule, `.git` is a file that names the real folder.
  const [, linkedFolder = ".git"] = /^gitdir: (.*)/.exec(readOrEmpty(join(top, ".git"))) ?? [];
  const checkoutGitFolder = resolve(top, linkedFolder);
  const gitFolder = resolve(checkoutGitFolder, readOrEmpty(join(checkoutGitFolder, "commondir")));

  return { top, gitFolder, id: identifyFolder(gitFolder) };
}

/** The checkout that holds the history. A clone of it on this machine has this as its origin. */
export const findMainCheckout = ({ gitFolder }: Repository): string =>
  basename(gitFolder) === ".git" ? dirname(gitFolder) : gitFolder;

/** The top folders of the main checkout and of every worktree. */
export function listWorktrees(repository: Repository): string[] {
  const folder = join(repository.gitFolder, "worktrees");
  const names = existsSync(folder) ? readdirSync(folder) : [];
  const linked = names.map((name) =>
    resolve(folder, name, readOrEmpty(join(folder, name, "gitdir"))),
  );

  return [findMainCheckout(repository), ...linked.map((path) => dirname(path))];
}

/** Where it was cloned from, spelled the same for SSH and HTTPS, and with no password. */
export function readOrigin({ gitFolder, top }: Repository): string | undefined {
  const config = readOrEmpty(join(gitFolder, "config"));
  const section = config.split(/^\s*\[/m).find((text) => text.startsWith('remote "origin"]')) ?? "";
  const url = /^\s*url\s*=\s*"?(.*?)"?\s*$/m.exec(section)?.[1]?.replace(/^file:\/\//, "");

  if (!url) return undefined;
  if (isAbsolute(url) || url.startsWith("."))
    return realPath(resolve(top, url)).replace(/[/\\]\.git$/, "");

  const [, host = "", path = ""] =
    /^(?:[\w+]+:\/\/)?(?:[^/]*@)?([^/:]*)(?::\d+(?=\/))?[/:]*(.*)/.exec(url) ?? [];

  return `${host}/${path.replace(/(?:\.git)?\/*$/, "")}`.toLowerCase();
}

export const isShallow = ({ gitFolder }: Repository): boolean =>
  existsSync(join(gitFolder, "shallow"));

/** The commands that have just failed. Without this, one reload could repeat a failing command for each of a thousand keys. */
const justFailed = new Set<string>();

/** Undefined when git is missing, or refuses the repository. */
function runGit(
  { top }: Repository,
  { env, home }: Places,
  args: string[],
  input?: string,
): string | undefined {
  const command = JSON.stringify([top, args, input]);
  if (justFailed.has(command)) return undefined;

  // In a git hook, these variables name another repository.
  const inherited = Object.entries(env).filter(([name]) => !/^GIT_(?!CONFIG_)/.test(name));

  // A partial clone would fetch a commit that it lacks, by running a command from its own config. We forbid that.
  const { status, stdout } = spawnSync("git", ["-C", top, ...args], {
    cwd: home,
    env: { ...Object.fromEntries(inherited), GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "" },
    input,
    encoding: "utf8",
    timeout: GIT_TIMEOUT_MS,
    windowsHide: true,
  });

  if (status === 0) return stdout.trim();

  justFailed.add(command);
  queueMicrotask(() => justFailed.delete(command));

  return undefined;
}

/** A commit never leaves a history, so git is asked once for each repository. */
const firstCommits = new Map<string, string>();
const knownCommits = new Map<string, boolean>();

/** Undefined before the first commit, and when git can't say. */
export function findFirstCommit(repository: Repository, places: Places): string | undefined {
  const key = repository.id ?? repository.gitFolder;
  const commit =
    firstCommits.get(key) ??
    runGit(repository, places, ["rev-list", "--first-parent", "--max-parents=0", "HEAD", "--"]);

  if (commit) firstCommits.set(key, commit);

  return commit || undefined;
}

/** Undefined when git can't say. */
export function hasCommit(
  repository: Repository,
  commit: string,
  places: Places,
): boolean | undefined {
  const key = `${repository.id ?? repository.gitFolder} ${commit}`;

  if (!knownCommits.has(key)) {
    const answer = runGit(repository, places, ["cat-file", "--batch-check"], `${commit}\n`);
    if (answer === undefined) return undefined;

    knownCommits.set(key, / commit \d+$/.test(answer));
  }

  return knownCommits.get(key);
}
