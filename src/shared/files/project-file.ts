import { basename, dirname } from "node:path";

/** Splits `app/.pi/mcp.json` into `app` and `.pi/mcp.json`. Undefined for a file that is not a project's config. */
export function splitProjectFile(path: string): { folder: string; name: string } | undefined {
  const parent = dirname(path);

  if (basename(path) === ".mcp.json") return { folder: parent, name: ".mcp.json" };

  if (basename(path) === "mcp.json" && basename(parent) === ".pi")
    return { folder: dirname(parent), name: ".pi/mcp.json" };

  return undefined;
}
