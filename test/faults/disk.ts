// Everything that the harness watches in a sandbox, as a snapshot in memory.
import {
  linkSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { isWatched, nameInSandbox } from "./paths.js";

/** Ids, hashes, times, ports and process ids, which differ between two equal runs. */
const RANDOM = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{8,}|\d{4,}/g;

const LEFTOVER = /\.tmp-|\.lock$|\/mcp-manager\/pending\/./;

export const maskRandomParts = (text) => text.replace(RANDOM, "#");

/** Each file and folder, with a folder before its contents. A folder has no `bytes`. */
export function takeSnapshot(box, folder = box.root) {
  return readdirSync(folder).flatMap((child) => {
    const path = join(folder, child);
    const name = nameInSandbox(box.root, path);
    if (!isWatched(name)) return [];

    const stats = lstatSync(path);
    const entry = { name, mode: stats.mode & 0o777, inode: stats.ino };
    if (stats.isDirectory()) return [entry, ...takeSnapshot(box, path)];

    return [{ ...entry, bytes: readFileSync(path) }];
  });
}

/** The history holds absolute paths, so a snapshot only fits the sandbox that it came from. */
export function restoreSnapshot(box, snapshot) {
  const restoredInodes = new Map();

  // The project's folder itself stays, since an undo applies only to the folder that was changed.
  for (const folder of [box.home, box.cwd])
    for (const child of readdirSync(folder))
      rmSync(join(folder, child), { recursive: true, maxRetries: 5 });

  for (const { name, mode, inode, bytes } of snapshot) {
    const path = join(box.root, name);

    if (!bytes) mkdirSync(path, { mode, recursive: true });
    else if (restoredInodes.has(inode)) linkSync(restoredInodes.get(inode), path);
    else writeFileSync(path, bytes, { mode });

    restoredInodes.set(inode, path);
  }
}

/** Equal for two runs that left the same files, apart from their random parts. */
export function fingerprintDisk(box) {
  const entries = takeSnapshot(box).map(({ name, mode, bytes }) => `${name} ${mode} ${bytes}`);

  return JSON.stringify(entries.map(maskRandomParts).sort());
}

/** Temporary files, locks and pending records. */
export function findLeftovers(box) {
  return takeSnapshot(box)
    .map(({ name }) => name)
    .filter((name) => LEFTOVER.test(name));
}
