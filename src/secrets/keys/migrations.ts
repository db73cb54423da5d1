// Turns the older formats of secrets.json into today's. No other code knows them.
import { statSync } from "node:fs";

/** Version 1 knew a project by its path alone. The file's date says which folders were there by then. */
export function migrateKeys<Key extends { file: string }>(
  version: unknown,
  keys: Key[],
  path: string,
): (Key & { storedBefore?: number | undefined })[] | undefined {
  if (version !== 1) return undefined;

  const storedBefore = statSync(path, { throwIfNoEntry: false })?.mtimeMs;
  const isProjectFile = (file: string): boolean => /[/\\](?:\.pi[/\\]|\.)mcp\.json$/.test(file);

  return keys.map((key) => (isProjectFile(key.file) ? { ...key, storedBefore } : key));
}
