// Which new tools the user has reviewed, after a restricted tool had gone.
import { join } from "node:path";
import type { Places } from "../../shared/files/places.ts";
import { arrayOr, getOwn, mapValues, objectOr, parseJson } from "../../shared/json.ts";

const VERSION = 1;

interface Verdict {
  /** The new tools that the user has accepted. */
  accepted: string[];
  /** The other tools that were new at the time. A profile or a project's rule may have kept them out of the review. */
  passedOver: string[];
}

/** The keys come from `toReviewKey`. */
export type ReviewedTools = Record<string, Verdict>;

/** A review is about one tool that has gone, and about the rules of one project or file. */
export const toReviewKey = (tool: string, place: string): string => `${tool} in ${place}`;

export const getReviewedToolsPath = ({ dataDir }: Places): string => join(dataDir, "reviewed.json");

/** The keys are the servers' namespaces. A file that can't be read clears nothing. */
export function parseReviewedTools(text: string | undefined): Record<string, ReviewedTools> {
  const { version, servers } = objectOr(parseJson(text ?? ""));
  const readVerdict = (verdict: unknown): Verdict => ({
    accepted: arrayOr(objectOr(verdict).accepted).map(String),
    passedOver: arrayOr(objectOr(verdict).passedOver).map(String),
  });

  return mapValues(version === VERSION ? objectOr(servers) : {}, (tools) =>
    mapValues(objectOr(tools), readVerdict),
  );
}

export const printReviewedTools = (servers: Record<string, ReviewedTools>): string =>
  `${JSON.stringify({ version: VERSION, servers }, null, 2)}\n`;

/** A tool that comes after the review is cleared too, for as long as the server lists a tool that was accepted. */
export function isCleared(
  reviewed: ReviewedTools,
  key: string,
  tool: string,
  listed: Set<string>,
): boolean {
  const { accepted = [], passedOver = [] } = getOwn(reviewed, key) ?? {};
  if (accepted.includes(tool)) return true;

  return !passedOver.includes(tool) && accepted.some((name) => listed.has(name));
}
