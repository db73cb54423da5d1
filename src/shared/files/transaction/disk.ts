// The steps that put bytes on the disk.
// They are synchronous, so that no signal handler can run between two of them.
import { hash } from "node:crypto";
import {
  appendFileSync,
  chmodSync,
  chownSync,
  closeSync,
  existsSync,
  fsyncSync,
  openSync,
  readFileSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { PRIVATE_FILE } from "../write.ts";
import type { Ownership } from "./journal.ts";

/** JSON and TOML both allow spaces at the end of a file. */
const PADDING = 0x20;

export const hashBytes = (bytes: string | Buffer | undefined): string | null =>
  bytes === undefined ? null : hash("sha256", bytes);

export const readBytes = (path: string): Buffer | undefined =>
  existsSync(path) ? readFileSync(path) : undefined;

export function createFile(path: string, bytes: string | Buffer, mode = PRIVATE_FILE): void {
  writeFileSync(path, bytes, { mode, flag: "wx", flush: true });
}

export function setOwnership(path: string, { mode, uid, gid }: Ownership): void {
  const stats = statSync(path);

  try {
    if (stats.uid !== uid || stats.gid !== gid) chownSync(path, uid, gid);
  } catch {
    // Only root may give a file away, and the save is right without that.
  }

  if ((stats.mode & 0o7777) !== mode) chmodSync(path, mode);
}

/** Makes a rename or a new length outlast a power cut, where the system can. Windows can't flush a folder. */
export function flushIfPossible(path: string): void {
  try {
    const descriptor = openSync(path, "r");

    try {
      fsyncSync(descriptor);
    } finally {
      closeSync(descriptor);
    }
  } catch {}
}

/** The file grows to its new length first, so a full disk stops this before an old byte is touched. */
export function overwriteInPlace(path: string, bytes: Buffer): void {
  const growth = bytes.length - statSync(path).size;
  const padding = Buffer.alloc(Math.abs(growth), PADDING);

  if (growth > 0) appendFileSync(path, padding, { flush: true });

  const padded = growth < 0 ? Buffer.concat([bytes, padding]) : bytes;
  writeFileSync(path, padded, { flag: "r+", flush: true });

  if (growth < 0) {
    truncateSync(path, bytes.length);
    flushIfPossible(path);
  }
}

/** Whether `overwriteInPlace` could have left these bytes, had it been stopped on its way between two texts. */
export function isHalfWritten(bytes: Buffer, before: Buffer, after: Buffer): boolean {
  const shortest = Math.min(before.length, after.length);
  const longest = Math.max(before.length, after.length);

  if (bytes.length < shortest || bytes.length > longest) return false;

  return bytes.every(
    (byte, at) => byte === before[at] || byte === after[at] || (at >= shortest && byte === PADDING),
  );
}
