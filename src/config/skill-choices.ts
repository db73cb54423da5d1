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
import { Failure } from "../shared/problem.ts";
import { listSkillFiles, type Skill } from "../shared/skills.ts";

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

export const createUnreadableChoicesFailure = (places: Places): Failure =>
  new Failure(
    `${getSkillChoicesPath(places)} can't be read, so all skills are closed`,
    "Restore it, or delete it to forget which skills you allowed and hid.",
  );

export const printSkillChoices = (servers: Record<string, SkillChoices>): string =>
  `${JSON.stringify({ version: VERSION, servers }, null, 2)}\n`;
