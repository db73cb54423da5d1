// Reads other clients' files, and knows when one of them has changed.

import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { getFileFormat, JSONC } from "../../config/text/formats.ts";
import { parseClientConfig } from "../../config/text/parse-client-config.ts";
import type { Places } from "../../shared/files/places.ts";
import { readFileStamp, readText, readTextLeniently } from "../../shared/files/read.ts";
import type { JsonObject } from "../../shared/json.ts";
import { LIMITS, MB } from "../../shared/limits.ts";
import { errorCode } from "../../shared/problem.ts";
import { readFrontMatterRules } from "./front-matter.ts";

export const readClientText = (path: string): string => readText(path, LIMITS.importBytes) ?? "";

/** A missing file is empty. Throws when the file doesn't parse, or has a restriction twice. */
export function readClientFile(path: string): JsonObject {
  if (path.endsWith(".md")) return readFrontMatterRules(readTextLeniently(path) ?? "", path);

  return parseClientConfig(readClientText(path), path, getFileFormat(path) !== JSONC);
}

/**
 * Of a key that is written twice, this takes the last, as the client does. Use it to learn what the
 * client runs. Never read restrictions with it.
 */
export function readAsClientDoes(path: string): JsonObject {
  return getFileFormat(path).parse(readClientText(path), path);
}

const isFolder = (path: string): boolean =>
  readFileStamp(path) !== "" && statSync(path).isDirectory();

/** One look at a client's files. Each is read once. */
export class ClientFiles {
  /** Of every file and folder that was looked for, also those that don't exist. */
  readonly #stamps = new Map<string, string>();
  readonly #contents = new Map<string, JsonObject>();
  readonly #isBlank: boolean;

  /** With `isBlank`, it is as if the client had no files yet. */
  constructor(isBlank: boolean = false) {
    this.#isBlank = isBlank;
  }

  /** Call it before reading, so that a change in between counts as a change. */
  exists(path: string): boolean {
    if (this.#isBlank) return false;
    if (!this.#stamps.has(path)) this.#stamps.set(path, readFileStamp(path));

    return this.#stamps.get(path) !== "";
  }

  /** The same files, except that these have other contents. */
  withContents(contents: Map<string, JsonObject>): ClientFiles {
    const files = new ClientFiles(this.#isBlank);

    for (const [path, content] of [...this.#contents, ...contents])
      files.#contents.set(path, content);

    return files;
  }

  /** Throws as `readClientFile` does. */
  read = (path: string): JsonObject => {
    this.exists(path);

    const content = this.#contents.get(path) ?? (this.#isBlank ? {} : readClientFile(path));
    this.#contents.set(path, content);

    return content;
  };

  /** For a file that only says where other files are. Its fault is reported when its own rules are read. */
  tryRead(path: string): JsonObject {
    try {
      return this.read(path);
    } catch {
      return {};
    }
  }

  /** Empty for what is too large to be a script. */
  readScript(path: string): string {
    const isScript = this.exists(path) && statSync(path).size < MB;

    return (isScript && readTextLeniently(path)) || "";
  }

  /** The files with this ending, down to `depth` folders below this one. */
  list(folder: string, ending: string, depth: number = 0): string[] {
    if (!this.exists(folder)) return [];

    try {
      return readdirSync(folder)
        .sort()
        .map((name) => join(folder, name))
        .flatMap((path) => {
          if (isFolder(path)) return depth > 0 ? this.list(path, ending, depth - 1) : [];

          return path.endsWith(ending) ? path : [];
        });
    } catch (error) {
      // The folder itself is returned, so that reading it reports the fault.
      return errorCode(error) === "ENOTDIR" ? [] : [folder];
    }
  }

  hasChanged(): boolean {
    return this.#stamps.entries().some(([path, stamp]) => readFileStamp(path) !== stamp);
  }
}

/** What a client needs to find its files. */
export interface FileSearch {
  places: Places;
  platform: NodeJS.Platform;
  files: ClientFiles;
}
