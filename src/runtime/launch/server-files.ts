// Some servers keep their data inside their own install folder. A launcher makes a new folder for each way to
// write the package, and replaces the files at an upgrade. So that data has to be carried along.
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { dirname, join, relative } from "node:path";

/** The launcher writes one of these when the install is complete. */
const INSTALL_MARKS = [join("node_modules", ".package-lock.json"), "bun.lock"];

/** What the launcher itself keeps at the top of the folder. */
const LAUNCHER_FILE = /^(?:package(?:-lock)?\.json|bun\.lock|concurrency\.lock.*)$/;

/** A file that is restored from a backup looks new too. That must never put old code into a new version. */
const CODE_FILE = /(?:\.(?:[cm]?[jt]sx?|node|wasm|map)|[/\\](?:package|\.package-lock)\.json)$/;

const readModifiedTime = (path: string): number | undefined =>
  statSync(path, { throwIfNoEntry: false })?.mtimeMs;

/** Undefined unless the install is complete. */
export function readInstallTime(folder: string): number | undefined {
  const times = INSTALL_MARKS.flatMap((mark) => readModifiedTime(join(folder, mark)) ?? []);

  return times.length > 0 ? Math.max(...times) : undefined;
}

/** The files that were written after the install, by their paths in the folder. */
export function listServerFiles(folder: string): string[] {
  const installedAt = readInstallTime(folder);
  if (installedAt === undefined) return [];

  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)))
    .filter((path) => !LAUNCHER_FILE.test(path) && !CODE_FILE.test(path))
    .filter((path) => (readModifiedTime(join(folder, path)) ?? 0) > installedAt);
}

export const hasSameBytes = (a: string, b: string): boolean =>
  existsSync(b) && readFileSync(a).equals(readFileSync(b));

/** A full disk or a crash leaves the file that was there. */
function replaceFile(from: string, to: string): void {
  const partial = `${to}.${process.pid}.partial`;

  mkdirSync(dirname(to), { recursive: true });

  try {
    cpSync(from, partial);
    renameSync(partial, to);
  } finally {
    rmSync(partial, { force: true });
  }
}

/** Nothing is lost: `from` stays as it is, and a file that is replaced is first copied to a folder beside `to`. */
export function copyServerFiles(paths: string[], from: string, to: string): void {
  const replacedFolder = `${to}-replaced-${Date.now()}`;

  for (const path of paths) {
    const [source, target] = [join(from, path), join(to, path)];
    if (hasSameBytes(source, target)) continue;

    if (existsSync(target)) replaceFile(target, join(replacedFolder, path));
    replaceFile(source, target);
  }
}

/** For when we can't know which folder was in use last. Of two copies that a server has written, the later one wins. */
export function copyNewerServerFiles(from: string, to: string): void {
  const installedAt = readInstallTime(to) ?? 0;

  const isNewer = (path: string): boolean => {
    const targetTime = readModifiedTime(join(to, path)) ?? 0;

    return targetTime <= installedAt || targetTime < (readModifiedTime(join(from, path)) ?? 0);
  };

  copyServerFiles(listServerFiles(from).filter(isNewer), from, to);
}
