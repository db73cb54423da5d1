// Reads and prints history.json.
import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import type { Places } from "../../shared/files/places.ts";
import { objectOr, parseJson } from "../../shared/json.ts";
import { LIMITS, MB } from "../../shared/limits.ts";
import { Failure, getErrorMessage } from "../../shared/problem.ts";
import { type Action, actionSchema } from "./action.ts";
import { migrateHistory } from "./migrations.ts";

const VERSION = 3;
const MAX_ACTIONS = 100;
const RECENT_ACTIONS = 10;

/** There is room for the removal of a whole config of the largest size, with its diff and its escapes. */
const MAX_RECENT_BYTES = 5 * LIMITS.configBytes;

/** Every save rewrites the history, so a large action must not stay in it for long. */
const MAX_OLDER_BYTES = 2 * MB;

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

/** The action keeps its place, so that `undo` stops there and doesn't reverse an older one without warning. */
function withoutEdits(action: Action): Action {
  const why = "it was too large to keep";

  return { ...action, files: [], whyNoUndo: why, whyNoRedo: why };
}

/** Newer actions get the room first. One that doesn't fit loses its edits, and leaves the room to older ones. */
function printWithin(actions: Action[], maxBytes: number): string[] {
  const printed: string[] = [];
  let room = maxBytes;

  for (const action of actions.toReversed()) {
    const text = JSON.stringify(action);
    const bytes = Buffer.byteLength(text);
    const fits = bytes <= room;

    if (fits) room -= bytes;
    printed.unshift(fits ? text : JSON.stringify(withoutEdits(action)));
  }

  return printed;
}

/** Drops the oldest actions when there are too many. The newest is always kept, whatever its size. */
export function printHistory(actions: Action[]): string {
  const printed = [
    ...printWithin(actions.slice(-MAX_ACTIONS, -RECENT_ACTIONS), MAX_OLDER_BYTES),
    ...printWithin(actions.slice(-RECENT_ACTIONS, -1), MAX_RECENT_BYTES),
    ...printWithin(actions.slice(-1), Infinity),
  ];

  return `{"version":${VERSION},"actions":[${printed.join(",")}]}`;
}

/** Renames the file, and returns its new path. */
export function setHistoryAside(places: Places): string {
  const time = new Date().toISOString().replaceAll(":", "-");
  const path = join(places.dataDir, `history-set-aside-${time}.json`);

  renameSync(getHistoryPath(places), path);

  return path;
}
