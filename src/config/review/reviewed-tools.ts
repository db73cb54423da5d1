// Which new tools the user has reviewed, after a restricted tool had gone.
import { join } from "node:path";
import type { Places } from "../../shared/files/places.ts";
import { arrayOr, getOwn, mapValues, objectOr, parseJson } from "../../shared/json.ts";

const VERSION = 1;

/** For each tool that has gone, the new tools that are cleared. "all" also clears those that come later. */
export type ReviewedTools = Record<string, string[] | "all">;

export const getReviewedToolsPath = ({ dataDir }: Places): string => join(dataDir, "reviewed.json");

/** The keys are the servers' namespaces. A file that can't be read clears nothing. */
export function parseReviewedTools(text: string | undefined): Record<string, ReviewedTools> {
  const { version, servers } = objectOr(parseJson(text ?? ""));
  const readCleared = (cleared: unknown): ReviewedTools[string] =>
    cleared === "all" ? cleared : arrayOr(cleared).map(String);

  return mapValues(version === VERSION ? objectOr(servers) : {}, (tools) =>
    mapValues(objectOr(tools), readCleared),
  );
}

export const printReviewedTools = (servers: Record<string, ReviewedTools>): string =>
  `${JSON.stringify({ version: VERSION, servers }, null, 2)}\n`;

export function isCleared(reviewed: ReviewedTools, earlier: string, tool: string): boolean {
  const cleared = getOwn(reviewed, earlier) ?? [];

  return cleared === "all" || cleared.includes(tool);
}
