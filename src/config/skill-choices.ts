// Which skills the user has allowed or hidden. The choices go by a server's name, in every folder.
import { join } from "node:path";
import type { Places } from "../shared/files/places.ts";
import {
  arrayOr,
  fingerprint,
  getOwn,
  isObject,
  mapValues,
  objectOr,
  parseJson,
} from "../shared/json.ts";
import { Failure, type Problem } from "../shared/problem.ts";
import { getNameInAddress, listSkillFiles, type Skill } from "../shared/skills.ts";

const VERSION = 1;

/** Each skill is known by the address of its main file. */
export interface SkillChoices {
  /** The value is what `fingerprintSkill` gave when the user agreed. */
  allowed: Record<string, string>;
  hidden: string[];
}

export const NO_CHOICES: SkillChoices = { allowed: {}, hidden: [] };

export const getSkillChoicesPath = ({ dataDir }: Places): string => join(dataDir, "skills.json");

/** Changes when a file is added, removed or changed. */
export function fingerprintSkill(skill: Skill): string {
  const files = listSkillFiles(skill).map(({ uri, digest }) => `${uri} ${digest}`);

  return fingerprint(files.toSorted());
}

export const isSkillAllowed = (choices: SkillChoices, skill: Skill): boolean =>
  skill.resources !== "dynamic" && getOwn(choices.allowed, skill.uri) === fingerprintSkill(skill);

/** The hidden addresses that hide this skill. A skill that its server has moved to another address keeps its name. */
export function listHidingAddresses(
  { hidden }: SkillChoices,
  skill: Pick<Skill, "uri">,
  listed: Skill[] = [],
): string[] {
  const hasMovedHere = (uri: string): boolean =>
    getNameInAddress(uri) === getNameInAddress(skill.uri) &&
    !listed.some((each) => each.uri === uri);

  return hidden.filter((uri) => uri === skill.uri || hasMovedHere(uri));
}

/** The keys are the servers' namespaces. Undefined if the file can't be read. */
export function parseSkillChoices(
  text: string | undefined,
): Record<string, SkillChoices> | undefined {
  if (text === undefined) return {};

  const { version, servers } = objectOr(parseJson(text));
  if (version !== VERSION || !isObject(servers)) return undefined;

  return mapValues(servers, (server) => ({
    allowed: mapValues(objectOr(objectOr(server).allowed), String),
    hidden: arrayOr(objectOr(server).hidden).map(String),
  }));
}

export const UNREADABLE_CHOICES: Problem = {
  summary: "All skills are closed, since skills.json in mcp-manager's data folder can't be read",
  next: "Restore that file, or delete it to forget which skills you allowed and hid.",
};

export const createUnreadableChoicesFailure = (places: Places): Failure =>
  new Failure(UNREADABLE_CHOICES.summary, UNREADABLE_CHOICES.next, {
    cause: getSkillChoicesPath(places),
  });

export const printSkillChoices = (servers: Record<string, SkillChoices>): string =>
  `${JSON.stringify({ version: VERSION, servers }, null, 2)}\n`;
