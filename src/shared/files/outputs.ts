import { randomBytes } from "node:crypto";
import { rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DAY_MS } from "../limits.ts";
import { deleteOldFiles } from "./prune.ts";

export type SaveOutput = (data: string | Uint8Array, extension: string) => Promise<string>;

/** Pi's built-in MCP support names its files `pi-mcp-` and digits. A longer prefix keeps us from deleting those. */
const PREFIX = "pi-mcp-manager-";
let pruning: Promise<void> | undefined;

/** Saves output where the model can read it and other users can't, for a week. */
export const saveOutput: SaveOutput = async (data, extension) => {
  pruning ??= deleteOldFiles(tmpdir(), 7 * DAY_MS, (name) => name.startsWith(PREFIX));

  const path = join(tmpdir(), `${PREFIX}${randomBytes(8).toString("hex")}${extension}`);

  try {
    await Promise.all([writeFile(path, data, { mode: 0o600, flag: "wx" }), pruning]);
  } catch (error) {
    await rm(path, { force: true });
    throw error;
  }

  return path;
};

/** For calls from a script. Nobody would be told the file's path, so saving it would be useless. */
export const saveNothing: SaveOutput = () =>
  Promise.reject(new Error("a script gets the whole result instead"));
