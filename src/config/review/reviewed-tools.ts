// Which new tools the user has reviewed, after a restricted tool had gone.
import { join, relative } from "node:path";
import type { Places } from "../../shared/files/places.ts";
import { splitProjectFile } from "../../shared/files/project-file.ts";
import { realPath } from "../../shared/files/read.ts";
import { findRepository, identifyFolder } from "../../shared/files/repository.ts";
import { getOrCreate } from "../../shared/get-or-create.ts";
import { arrayOr, getOwn, mapValues, objectOr, parseJson } from "../../shared/json.ts";

const VERSION = 1;

interface Verdict {
  /** The new tools that the user has accepted. */
  accepted: string[];
  /** The other tools that were new at the time. A profile or a project's rule may have kept them out of the review. */
  passedOver: string[];
}

/** The keys come from `createReviewKeyBuilder`. */
export type ReviewedTools = Record<string, Verdict>;

/**
 * A project's file stands for its project, which is the same in every worktree and after a rename.
 * Another project at the same path is a different one.
 */
function identifyRulesOwner(file: string): string {
  const folder = splitProjectFile(file)?.folder;
  if (!folder) return file;

  const repository = findRepository(folder);
  if (!repository) return identifyFolder(folder) ?? folder;

  return join(repository.id ?? repository.gitFolder, relative(repository.top, realPath(folder)));
}

/** A review is about one tool that has gone, and about the rules of one project or file. */
export function createReviewKeyBuilder(): (tool: string, rulesFile: string) => string {
  const owners = new Map<string, string>();

  return (tool, file) => `${tool} in ${getOrCreate(owners, file, () => identifyRulesOwner(file))}`;
}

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
