// A launcher keeps one install folder for each way to write a package. This notes which of them hold a server's own files.

import { join } from "node:path";
import type { ResolveContext } from "../../config/resolve.ts";
import type { StdioTarget } from "../../config/server.ts";
import { readOwnJson } from "../../shared/files/read.ts";
import { writeOwnJson } from "../../shared/files/write.ts";
import { fingerprint, getOwn, type JsonObject, objectOr, stringOr } from "../../shared/json.ts";
import { findLaunchedPackage, readSpec } from "../../shared/launched-package.ts";
import { copyNewerServerFiles, readInstallTime } from "./server-files.ts";

const NOTE_VERSION = 1;

export interface InstallFolder {
  /** The package as the entry writes it, such as `notes@1.0.0`. */
  spec: string;
  folder: string;
}

export class DataFolders {
  readonly #path: string;
  /** The folder that the server used last. */
  readonly last: string | undefined;
  readonly #foldersBySpec: JsonObject;

  constructor({ places, source, server }: ResolveContext, packageName: string) {
    const id = fingerprint([source.path, server, packageName]);
    this.#path = join(places.dataDir, "npx", `server-${id}.json`);

    const note = objectOr(readOwnJson(this.#path));
    this.last = stringOr(note.folder);
    this.#foldersBySpec = objectOr(note.folders);
  }

  /** Undefined if the server has never used that spec. */
  findFolder(spec: string): string | undefined {
    return stringOr(getOwn(this.#foldersBySpec, spec));
  }

  async remember(used: InstallFolder[], last: string): Promise<void> {
    const added = Object.fromEntries(used.map(({ spec, folder }) => [spec, folder]));
    const folders = { ...this.#foldersBySpec, ...added };

    await writeOwnJson(this.#path, { version: NOTE_VERSION, folder: last, folders }).catch(
      () => {},
    );
  }

  /** After an undo, or an edit of the version by hand, the server starts in another folder than last time. */
  async bringFilesTo({ spec, folder }: InstallFolder): Promise<void> {
    if (this.last === folder) return;
    if (this.last) copyNewerServerFiles(this.last, folder);

    await this.remember([{ spec, folder }], folder);
  }
}

/** For a server that its launcher starts. We know its folders only from a pin or an update. */
export async function bringFilesToKnownFolder(
  { command, args }: StdioTarget,
  scope: ResolveContext,
): Promise<void> {
  const launched = findLaunchedPackage(command, args);
  if (!launched) return;

  const spec = readSpec(args, launched);
  const folders = new DataFolders(scope, launched.name);
  const folder = folders.findFolder(spec);

  if (folder && readInstallTime(folder) !== undefined) await folders.bringFilesTo({ spec, folder });
}
