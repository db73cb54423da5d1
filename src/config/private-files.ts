// Some choices are the user's own, and hold in one project only. They are kept outside the project, in a file for each.
import { readdirSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Places } from "../shared/files/places.ts";
import { readTextLeniently, realPath } from "../shared/files/read.ts";
import { fingerprint, type JsonObject } from "../shared/json.ts";
import { Failure } from "../shared/problem.ts";

const VERSION = 1;
const HASH_LENGTH = 16;

export const createPrivateText = (project?: string): string =>
  `${JSON.stringify({ version: VERSION, project, mcpServers: {} }, null, 2)}\n`;

/** A later version may restrict in ways that we would overlook. */
export function checkPrivateVersion({ version = VERSION }: JsonObject, path: string): void {
  if (version !== VERSION)
    throw new Failure(`${path} was written by a newer mcp-manager`, "Update this one.");
}

const hash = (value: unknown): string =>
  fingerprint([value]).replace(/\W/g, "").slice(0, HASH_LENGTH);

const hashPath = (folder: string): string => hash(realPath(folder));

/** It stays the same when the folder is renamed. */
function hashIdentity(folder: string): string {
  try {
    const { ino, birthtimeNs } = statSync(folder, { bigint: true });

    return hash(`${ino} ${birthtimeNs}`);
  } catch {
    return hashPath(folder);
  }
}

/** For a folder in a linked worktree of git, the same folder in the repository's main checkout. */
function findInMainCheckout(folder: string, root: string): string | undefined {
  const [, gitFolder] =
    /^gitdir: (.+)[/\\]worktrees[/\\][^/\\]+$/m.exec(readTextLeniently(join(root, ".git")) ?? "") ??
    [];

  return gitFolder && join(dirname(resolve(root, gitFolder)), folder.slice(root.length));
}

/** Each file is named `PATH.IDENTITY.json`, after two hashes of its folder, so that finding one reads no file. */
export class PrivateFiles {
  readonly #folder: string;
  readonly #names: string[];

  constructor({ dataDir }: Places) {
    this.#folder = join(dataDir, "projects");

    try {
      this.#names = readdirSync(this.#folder)
        .filter((name) => /^\w+\.\w+\.json$/.test(name))
        .sort();
    } catch {
      this.#names = [];
    }
  }

  listAll(): string[] {
    return this.#names.map((name) => join(this.#folder, name));
  }

  /** The file need not exist yet. */
  findPath(project: string): string {
    const prefix = `${hashPath(project)}.`;
    const name =
      this.#names.find((each) => each.startsWith(prefix)) ??
      `${prefix}${hashIdentity(project)}.json`;

    return join(this.#folder, name);
  }

  /**
   * The existing files of these folders, also from before a folder was renamed, and from the main checkout of a worktree.
   * `root` is the repository's root.
   */
  listRelated(folders: string[], root: string): string[] {
    if (this.#names.length === 0) return [];

    const inMain = folders.flatMap(
      (folder) => (folder.startsWith(root) && findInMainCheckout(folder, root)) || [],
    );
    const hashes = new Set(
      [...folders, ...inMain].flatMap((folder) => [hashPath(folder), hashIdentity(folder)]),
    );

    return this.#names
      .filter((name) => name.split(".").some((part) => hashes.has(part)))
      .map((name) => join(this.#folder, name));
  }
}
