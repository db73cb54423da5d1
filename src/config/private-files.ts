// Some choices are the user's own, and hold in one project only. They are kept outside the project, in a file for each.

import { readdirSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Places } from "../shared/files/places.ts";
import { readTextLeniently, realPath } from "../shared/files/read.ts";
import { identifyFolder } from "../shared/files/repository.ts";
import { fingerprint, type JsonObject } from "../shared/json.ts";
import { errorCode, Failure } from "../shared/problem.ts";

const VERSION = 1;
const FOLDER = "projects";
const FILE_NAME = /^\w+\.\w+\.json$/;
const HASH_LENGTH = 16;

export const createPrivateText = (project?: string): string =>
  `${JSON.stringify({ version: VERSION, project, mcpServers: {} }, null, 2)}\n`;

/** We never write an empty one, so it has lost its restrictions. */
export function refuseEmptyPrivateFile(text: string | undefined, path: string): void {
  if (text?.trim() === "")
    throw new Failure(`${path} is empty`, "Restore it, or delete it to end its restrictions.");
}

/** A later version may restrict in ways that we would overlook. */
export function checkPrivateVersion({ version = VERSION }: JsonObject, path: string): void {
  if (Number(version) !== VERSION)
    throw new Failure(`${path} was written by a newer mcp-manager`, "Update mcp-manager.");
}

export const isPrivateFile = (path: string): boolean =>
  basename(dirname(path)) === FOLDER && FILE_NAME.test(basename(path));

/** The folder that a private file was made for. Undefined for any other file. */
export function readPrivateProject(path: string): string | undefined {
  if (!isPrivateFile(path)) return undefined;

  const [, project] = /"project": *("(?:[^"\\]|\\.)*")/.exec(readTextLeniently(path) ?? "") ?? [];

  return project && JSON.parse(project);
}

const hash = (value: unknown): string =>
  fingerprint([value]).replace(/\W/g, "").slice(0, HASH_LENGTH);

const hashPath = (folder: string): string => hash(realPath(folder));

/** It stays the same when the folder is renamed. Where the file system can't tell, the path stands in. */
function hashIdentity(folder: string): string {
  try {
    return hash(identifyFolder(folder) ?? realPath(folder));
  } catch {
    return hashPath(folder);
  }
}

/**
 * For a folder in a linked worktree of git, the same folder in the repository's main checkout.
 * Unlike `findMainCheckout`, this reads nothing from that checkout, so restrictions still hold after it is moved.
 */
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
  readonly #isUnreadable: boolean = false;

  constructor({ dataDir }: Places, folderName: string = FOLDER) {
    this.#folder = join(dataDir, folderName);

    try {
      this.#names = readdirSync(this.#folder)
        .filter((name) => FILE_NAME.test(name))
        .sort();
    } catch (error) {
      this.#isUnreadable = errorCode(error) !== "ENOENT" && errorCode(error) !== "ENOTDIR";
      this.#names = [];
    }
  }

  listAll(): string[] {
    return this.#names.map((name) => join(this.#folder, name));
  }

  /** The file follows a folder that is renamed, and stays with one that is restored or cloned again. It need not exist yet. */
  findPath(project: string): string {
    const [path, identity] = [hashPath(project), hashIdentity(project)];
    const name =
      this.#names.find((each) => each.endsWith(`.${identity}.json`)) ??
      this.#names.find((each) => each.startsWith(`${path}.`)) ??
      `${path}.${identity}.json`;

    return join(this.#folder, name);
  }

  /**
   * The existing files of these folders, also from before a folder was renamed, and from the main checkout of a worktree.
   * `root` is the repository's root.
   */
  listRelated(folders: string[], root: string): { path: string; folder?: string }[] {
    // Reading the folder as a file fails too, which holds the servers that it may restrict.
    if (this.#isUnreadable) return [{ path: this.#folder }];
    if (this.#names.length === 0) return [];

    const foldersByHash = new Map<string, string>();

    for (const folder of folders) {
      const inMain = folder.startsWith(root) && findInMainCheckout(folder, root);

      for (const place of inMain ? [folder, inMain] : [folder])
        foldersByHash.set(hashPath(place), folder).set(hashIdentity(place), folder);
    }

    return this.#names.flatMap((name) => {
      const [path = "", identity = ""] = name.split(".");
      const folder = foldersByHash.get(identity) ?? foldersByHash.get(path);

      return folder ? { path: join(this.#folder, name), folder } : [];
    });
  }
}
