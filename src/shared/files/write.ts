// Writes a file whole, or not at all. For a file that can't be rebuilt, use `transaction/` instead.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import stubborn from "stubborn-fs";
import { createTag } from "./process-tag.ts";
import { realPath } from "./read.ts";

export const PRIVATE_FILE = 0o600;
export const PRIVATE_FOLDER = 0o700;

export const temporaryPath = (path: string): string => `${path}.tmp-${createTag()}`;

/** On Windows, a scanner that has a file open makes a rename fail for a moment. */
export const renameOver: (from: string, to: string) => void = stubborn.retry.renameSync({
  timeout: 500,
});

/** Saves a cache or a record of ours, which can be rebuilt and so needs no lock and no flush. */
export async function writeOwnText(path: string, text: string): Promise<void> {
  const target = realPath(path);
  const temporary = temporaryPath(target);

  await mkdir(dirname(target), { recursive: true, mode: PRIVATE_FOLDER });

  try {
    await writeFile(temporary, text, { mode: PRIVATE_FILE, flag: "wx" });
    renameOver(temporary, target);
  } catch (error) {
    await rm(temporary, { force: true });
    throw error;
  }
}

/** The same for a file that `readOwnJson` reads. */
export const writeOwnJson = (path: string, value: unknown): Promise<void> =>
  writeOwnText(path, JSON.stringify(value));

/** For a record that the next step may read or replace. False if it couldn't be written. */
export function tryWriteOwnTextNow(path: string, text: string): boolean {
  const temporary = temporaryPath(path);

  try {
    mkdirSync(dirname(path), { recursive: true, mode: PRIVATE_FOLDER });

    try {
      writeFileSync(temporary, text, { mode: PRIVATE_FILE, flag: "wx" });
      renameOver(temporary, path);
    } finally {
      rmSync(temporary, { force: true });
    }

    return true;
  } catch {
    return false;
  }
}
