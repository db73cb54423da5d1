// Turns the older formats of secrets.json into today's. No other code knows them.
import { statSync } from "node:fs";
import { splitProjectFile } from "../../shared/files/project-file.ts";

/**
 * Version 1 knew a project by its path alone. A folder that was created after the store was last written
 * can't be the one that a key was stored for, so each project key gets that date.
 */
export function migrateKeys<Key extends { file: string }>(
  version: unknown,
  keys: Key[],
  path: string,
): (Key & { storedBefore?: number | undefined })[] | undefined {
  if (version !== 1) return undefined;

  const storedBefore = statSync(path, { throwIfNoEntry: false })?.mtimeMs;

  return keys.map((key) => (splitProjectFile(key.file) ? { ...key, storedBefore } : key));
}
