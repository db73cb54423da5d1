import {
  closeSync,
  lstatSync,
  openSync,
  readFileSync,
  readlinkSync,
  readSync,
  realpathSync,
  statSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { LIMITS, MB } from "../limits.ts";
import { errorCode, Failure, getErrorMessage } from "../problem.ts";

/** The file's text, with its BOM, so that writing it back gives the same bytes. Undefined when there is no file. */
export function readText(path: string, maxBytes: number = LIMITS.configBytes): string | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return undefined;

    if (!stats.isFile())
      throw new Failure(`${path} is not a file`, "Move it away, or put a file there.");
    if (stats.size > maxBytes)
      throw new Failure(`${path} is larger than ${maxBytes / MB} MB`, "Make it smaller.");

    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(path));
  } catch (error) {
    if (error instanceof Failure) throw error;

    const code = errorCode(error);
    if (code === "ENOENT" || code === "ENOTDIR") return undefined;
    if (code === "ERR_ENCODING_INVALID_ENCODED_DATA")
      throw new Failure(`${path} is not UTF-8`, "Save it as UTF-8.");

    throw new Failure(`Can't read ${path}`, "Check its permissions.", {
      cause: getErrorMessage(error),
    });
  }
}

/** Reads as much as it can, even of a file that is too large or not UTF-8. Undefined when it can't be opened at all. */
export function readTextLeniently(path: string): string | undefined {
  try {
    const stats = statSync(path);
    if (!stats.isFile()) return "";

    const bytes = Buffer.alloc(Math.min(stats.size, LIMITS.configBytes));
    const descriptor = openSync(path, "r");
    try {
      readSync(descriptor, bytes);
    } finally {
      closeSync(descriptor);
    }

    // In UTF-16, ASCII text has a zero in every second byte. Removing those makes names readable.
    return bytes.toString().replaceAll("\0", "");
  } catch {
    return undefined;
  }
}

/** One of our own JSON files. They can all be rebuilt, so a damaged one reads as missing. */
export function readOwnJson(path: string): unknown {
  try {
    return JSON.parse(readFileSync(path, "utf8"));
  } catch {
    return undefined;
  }
}

/** Where the file really is, or would be created: links are followed even when they dangle. */
export function realPath(path: string): string {
  try {
    // Most of the paths that are asked about don't exist, and an exception for each is slow.
    if (!lstatSync(path, { throwIfNoEntry: false }) && dirname(path) !== path)
      return join(realPath(dirname(path)), basename(path));

    return realpathSync(path);
  } catch (error) {
    if (errorCode(error) !== "ENOENT" || dirname(path) === path) return path;
  }

  const folder = realPath(dirname(path));
  try {
    return realPath(resolve(folder, readlinkSync(path)));
  } catch {
    return join(folder, basename(path));
  }
}

/** Changes whenever the file does, also when it is replaced or a link to it is moved. */
export function readFileStamp(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats ? `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}` : "";
  } catch {
    return "";
  }
}

export const readFileSize = (path: string): number =>
  Number(readFileStamp(path).split(" ")[1] ?? 0);
