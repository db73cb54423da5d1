// A project's folder may be renamed or deleted while we run in it, for example by `git worktree remove`.
// Its files then look as if they had been deleted, which would end their restrictions. We hold the servers instead.
import { existsSync } from "node:fs";
import type { Places } from "../shared/files/places.ts";
import { realPath } from "../shared/files/read.ts";
import { identifyFolder } from "../shared/files/repository.ts";
import type { Problem } from "../shared/problem.ts";
import { isInside } from "./confinement.ts";
import type { Definition } from "./server.ts";

/** A file or folder that rules depend on, and the project folder that it belongs to. */
export interface Dependency {
  path: string;
  folder: string;
}

/** Undefined if there is no such folder. Where the file system has no ids, the path stands in. */
const readFolderId = (folder: string): string | undefined =>
  existsSync(folder) ? (identifyFolder(folder) ?? folder) : undefined;

const describeLostFolder = (folder: string): Problem => ({
  summary: `${folder} was moved or deleted, so its rules can't be applied`,
  next: "Put the folder back, or restart this program or session in a folder that exists.",
});

/** Closing a worktree in an editor and then removing it is ordinary work. */
function wasClosedByClient(folder: string, places: Places): boolean {
  const { cwd, workspaceFolders = [], closedFolders = [] } = places;
  const open = [cwd, ...workspaceFolders.filter((each) => !closedFolders.includes(each))];
  const isInFolder = (other: string): boolean => isInside(realPath(other), realPath(folder));

  return closedFolders.some(isInFolder) && !open.some(isInFolder);
}

export class LostFolders {
  /** Every dependency so far, by its path, with the id that its folder had when we last saw it. */
  readonly #seen = new Map<string, { folder: string; id: string }>();

  /** A folder may go after its files have gone. Then only this list shows that the config must be loaded again. */
  listMissing(): string[] {
    const folders = new Set(Array.from(this.#seen.values(), ({ folder }) => folder));

    return [...folders].filter((folder) => !existsSync(folder));
  }

  /** A file that is deleted from a folder that stays is an ordinary edit. So is a new clone that has the same files. */
  find(dependencies: Dependency[], places: Places): Problem | undefined {
    for (const { path, folder } of dependencies) {
      const id = readFolderId(folder);
      if (id) this.#seen.set(path, { folder, id });
    }

    const lost = [...this.#seen.values()].find(
      ({ folder, id }) => readFolderId(folder) !== id && !wasClosedByClient(folder, places),
    );

    return lost && describeLostFolder(lost.folder);
  }
}

export const holdServers = (servers: Definition[], problem: Problem): Definition[] =>
  servers.map((server) => ({ ...server, hold: { kind: "held", problem } }));
