// Prepares a project's entry for the user's own file, where it applies in every folder.

import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { findWrittenKey } from "../shared/fields.ts";
import { expandHome, type Places } from "../shared/files/places.ts";
import type { JsonObject } from "../shared/json.ts";
import type { Definition, StdioTarget } from "./server.ts";

/** Arguments that make a program look in its working folder, as in `npm run` or `python -m`. */
const FOLDER_SUBCOMMAND = /^(?:run|exec|-m|compose)$/;

export interface PinnedEntry {
  entry: JsonObject;
  /** The entry's `cwd`, if pinning added or changed it. */
  newCwd?: string | undefined;
}

const isRelative = (path: string, { home }: Places): boolean =>
  !isAbsolute(expandHome(path, home)) && !path.startsWith("$");

function fillWorkspaceFolder(entry: JsonObject, folder: string): JsonObject {
  const escapedFolder = JSON.stringify(folder).slice(1, -1);

  return JSON.parse(JSON.stringify(entry).replaceAll("${workspaceFolder}", () => escapedFolder));
}

function namesProjectFile(word: string, places: Places): boolean {
  if (word === "" || !isRelative(word, places)) return false;

  const withoutFlag = word.replace(/^--[\w-]+=/, "");

  return existsSync(resolve(places.cwd, withoutFlag));
}

function dependsOnProjectFolder({ command, args, env, cwd }: StdioTarget, places: Places): boolean {
  if (cwd) return isRelative(cwd, places);

  const words = [command, ...args, ...Object.values(env)];

  return words.some((word) => FOLDER_SUBCOMMAND.test(word) || namesProjectFile(word, places));
}

/**
 * Makes the entry's relative paths absolute. In the user's file, `./server.js` would otherwise
 * run that file from whichever folder the user is in, even one that they don't trust.
 */
export function pinEntryToProject({ raw, config }: Definition, places: Places): PinnedEntry {
  const { cwd } = places;
  const entry = fillWorkspaceFolder(raw, cwd);

  if (config?.roots) {
    const field = findWrittenKey("roots", entry);

    entry[field] = (entry[field] as string[]).map((folder) =>
      isRelative(folder, places) ? resolve(cwd, folder) : folder,
    );
  }

  if (config?.target.kind === "stdio") {
    const { target } = config;

    if (target.envFile && isRelative(target.envFile, places))
      entry[findWrittenKey("envFile", entry)] = resolve(cwd, target.envFile);

    if (dependsOnProjectFolder(target, places))
      entry[findWrittenKey("cwd", entry)] = resolve(cwd, target.cwd ?? ".");
  }

  return { entry, newCwd: entry.cwd === raw.cwd ? undefined : String(entry.cwd) };
}
