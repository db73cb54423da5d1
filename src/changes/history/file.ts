// Reads and prints history.json.
import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import type { Places } from "../../shared/files/places.ts";
import { objectOr, parseJson } from "../../shared/json.ts";
import { MB } from "../../shared/limits.ts";
import { Failure, getErrorMessage } from "../../shared/problem.ts";
import { type Action, actionSchema } from "./action.ts";
import { migrateHistory } from "./migrations.ts";

const VERSION = 3;
const MAX_ACTIONS = 100;
const MAX_BYTES = 2 * MB;

const historySchema = z.object({ version: z.literal(VERSION), actions: z.array(actionSchema) });

export interface History {
  /** Undefined when there is no file. */
  text: string | undefined;
  /** Oldest first. */
  actions: Action[];
  /** Why the file can't be used, as the end of a sentence that starts with its path. */
  fault?: "is damaged" | "is from a newer mcp-manager";
}

export const getHistoryPath = ({ dataDir }: Places): string => join(dataDir, "history.json");

function readFile(path: string): Buffer | undefined {
  try {
    return existsSync(path) ? readFileSync(path) : undefined;
  } catch (error) {
    throw new Failure(`Can't read ${path}`, "Nothing was changed. Check its permissions.", {
      cause: getErrorMessage(error),
    });
  }
}

export function readHistory(places: Places): History {
  const bytes = readFile(getHistoryPath(places));
  if (!bytes) return { text: undefined, actions: [] };

  const text = bytes.toString();
  const value = isUtf8(bytes) ? parseJson(text) : undefined;
  const actions = historySchema.safeParse(value).data?.actions ?? migrateHistory(value);

  if (actions)
    return { text, actions: actions.filter(({ expires = Infinity }) => expires > Date.now()) };

  const isNewer = Number(objectOr(value).version) > VERSION;

  return { text, actions: [], fault: isNewer ? "is from a newer mcp-manager" : "is damaged" };
}

/** Drops the oldest actions when there are too many. The newest is always kept, whatever its size. */
export function printHistory(actions: Action[]): string {
  const printed = actions.slice(-MAX_ACTIONS).map((action) => JSON.stringify(action));
  let length = printed.reduce((sum, text) => sum + text.length, 0);

  while (printed.length > 1 && length > MAX_BYTES) length -= printed.shift()?.length ?? 0;

  return `{"version":${VERSION},"actions":[${printed.join(",")}]}`;
}

/** Renames the file, and returns its new path. */
export function setHistoryAside(places: Places): string {
  const time = new Date().toISOString().replaceAll(":", "-");
  const path = join(places.dataDir, `history-set-aside-${time}.json`);

  renameSync(getHistoryPath(places), path);

  return path;
}
