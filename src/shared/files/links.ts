import { lstatSync, readlinkSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { errorCode } from "../problem.ts";

function readStats(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (errorCode(error) === "ENOTDIR") return undefined;

    throw error;
  }
}

/** The reference filesystem server takes either encoding of a letter such as "é" for the file that exists. */
function listEncodings(path: string): string[] {
  const name = basename(path);
  if (!/[\u0080-\uffff]/.test(name)) return [path];

  return [path, ...["NFC", "NFD"].map((form) => join(dirname(path), name.normalize(form)))];
}

/** The target of a symbolic link. Undefined for any other file, and where there is none. Throws when it can't look. */
export function readLink(path: string): string | undefined {
  for (const candidate of listEncodings(path)) {
    const stats = readStats(candidate);
    if (!stats) continue;

    if (stats.isSymbolicLink()) return readlinkSync(candidate);

    // The walk must go on under the name that exists, or it would miss the links below it.
    return candidate === path ? undefined : basename(candidate);
  }

  return undefined;
}

export function isExistingFolder(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
  } catch {
    return false;
  }
}
