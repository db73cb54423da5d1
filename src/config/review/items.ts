// A change that comes from outside waits for the user's review if it would free something.
import type { JsonObject } from "../../shared/json.ts";

/** One entry of a project's files, without its command or address. */
export interface ProjectEntry {
  /** The id of its source. */
  source: string;
  name: string;
  isOverride: boolean;
  rules: JsonObject;
}

/** The project's files would lift one of the user's own restrictions. */
export interface ProjectItem {
  cause: "project";
  /** A name or a pattern. Absent when it is about the whole server, or about an argument rule. */
  tool?: string | undefined;
  /** Completes "The project would …". */
  effect: string;
  before: ProjectEntry[];
  after: ProjectEntry[];
}

/** A new tool may be a restricted one under another name. */
export interface RenameItem {
  cause: "rename";
  tool: string;
  description: string | undefined;
  /** The restricted tools that have gone. One that has only lost parameters is written as `name(parameter)`. */
  earlier: string[];
  /** What an acceptance is saved under. See `createReviewKeyBuilder`. */
  reviewKeys: string[];
  /** Every tool that may stand for one of those, whatever the rules say about it. */
  candidates: string[];
}

export const LOCKED_PARTS = ["instructions", "tools", "prompts", "skills"] as const;
export type LockedPart = (typeof LOCKED_PARTS)[number];

/** Something that the server offers differs from its lock. A server may word a tool differently for each kind of client. */
export interface LockItem {
  cause: "lock";
  part: LockedPart;
  /** Empty for the instructions. */
  name: string;
  /** Empty if it is new. */
  before: JsonObject[];
  /** Empty if it has gone. */
  after: JsonObject[];
}

export type ReviewItem = ProjectItem | RenameItem | LockItem;

/** The tool that the user could hide or be asked about, instead of accepting the item. */
export function getReviewedTool(item: ReviewItem): string | undefined {
  if (item.cause !== "lock") return item.tool;

  return item.part === "tools" && item.after.length > 0 ? item.name : undefined;
}
