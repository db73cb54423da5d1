import { lstat, readdir, rm } from "node:fs/promises";
import { join } from "node:path";

/** Deletes the old files in a folder whose names pass `isOurs`. Errors are ignored, since this only tidies up. */
export async function deleteOldFiles(
  folder: string,
  ageMs: number | ((name: string) => number),
  isOurs: (name: string) => boolean = () => true,
): Promise<void> {
  for (const name of (await readdir(folder).catch(() => [])).filter(isOurs)) {
    const path = join(folder, name);
    const stats = await lstat(path).catch(() => undefined);
    const limit = typeof ageMs === "number" ? ageMs : ageMs(name);

    if (stats?.isFile() && Date.now() - stats.mtimeMs > limit) await rm(path).catch(() => {});
  }
}
