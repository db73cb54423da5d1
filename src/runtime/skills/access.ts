// Which skills the model may be told about. A server's rules close its skills whenever they close its resources.

import { unescape as unescapeQuery } from "node:querystring";
import { type ActiveServer, isActive, type Server } from "../../config/server.ts";
import {
  isSkillAllowed,
  listHidingAddresses,
  NO_CHOICES,
  UNREADABLE_CHOICES,
} from "../../config/skill-choices.ts";
import { getOrCreate } from "../../shared/get-or-create.ts";
import { getOwn, objectOr } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";
import { quoteShellWord } from "../../shared/shell-quote.ts";
import { getNameInAddress, getSkillFolder, type Skill } from "../../shared/skills.ts";
import type { ManagerState } from "../store/store.ts";
import { offersResources } from "../tools/resource-access.ts";

/** A "held" skill differs from the server's lock. With "unreadable", the user's choices are not known. */
type Refusal = "hidden" | "held" | "closed" | "unreadable";

/** A "changed" skill asks again. */
export type SkillAccess = "allowed" | "asks" | "changed" | Refusal;

export interface ServerSkill {
  server: string;
  skill: Skill;
}

function describeRefusal(refusal: Refusal, server: string, name: string): Failure {
  const subject = `The skill ${server}/${name}`;

  switch (refusal) {
    case "hidden":
      return new Failure(
        `${subject} is hidden`,
        `The user can offer it again with \`mcp-manager skill hide ${quoteShellWord(server)} ${quoteShellWord(name)} --off\`.`,
      );
    case "held":
      return new Failure(
        `${subject} is held, since it is new or differs from the server's lock`,
        "The user can see the change with `mcp-manager review`.",
      );
    case "closed":
      return new Failure(
        `${subject} is closed by its server's rules`,
        "Only the user can change those.",
      );
    case "unreadable":
      return new Failure(UNREADABLE_CHOICES.summary, UNREADABLE_CHOICES.next);
  }
}

const unheldSkills = new WeakMap<Skill[], Set<Skill>>();

function isHeld({ lock, catalog }: Server, skill: Skill): boolean {
  if (!lock) return false;

  const skills = catalog?.skills ?? [];
  const unheld = getOrCreate(unheldSkills, skills, () => new Set(skills));
  if (unheld.has(skill)) return false;

  const text = JSON.stringify(skill);

  return !skills.some((each) => each.uri === skill.uri && JSON.stringify(each) === text);
}

function findRefusal(server: Server, skill: Skill): Refusal | undefined {
  const { skillChoices, listed } = server;

  if (!skillChoices) return "unreadable";
  if (listHidingAddresses(skillChoices, skill, listed?.skills).length > 0) return "hidden";
  if (!isActive(server) || !offersResources(server)) return "closed";

  return isHeld(server, skill) ? "held" : undefined;
}

export function getSkillAccess(server: Server, skill: Skill): SkillAccess {
  const refusal = findRefusal(server, skill);
  if (refusal) return refusal;

  const choices = server.skillChoices ?? NO_CHOICES;
  if (isSkillAllowed(choices, skill)) return "allowed";

  return getOwn(choices.allowed, skill.uri) ? "changed" : "asks";
}

export const isOfferedAccess = (access: SkillAccess): boolean =>
  ["allowed", "asks", "changed"].includes(access);

export function checkSkillIsOffered(server: Server, skill: Skill): void {
  const refusal = findRefusal(server, skill);

  if (refusal) throw describeRefusal(refusal, server.name, skill.name);
}

/** Stands for a skill that the user hid or locked, and that the server no longer lists with a valid entry. */
function createPlaceholder(uri: string): Skill {
  const name = getNameInAddress(uri);

  return { name, uri, frontmatter: { name, description: "" }, resources: [] };
}

/** The skills whose folders hold the resource at `uri`. */
export function listOwningSkills({ listed, skillChoices, lock }: Server, uri: string): Skill[] {
  const skills = listed?.skills ?? [];
  const remembered = [
    ...(skillChoices?.hidden ?? []),
    ...Object.keys(objectOr(lock?.entry.skills)),
  ];
  if (skills.length === 0 && remembered.length === 0) return [];

  const spellings = [uri, unescapeQuery(URL.parse(uri)?.href ?? uri)];
  const isOwner = (skill: Pick<Skill, "uri">): boolean =>
    spellings.some((spelling) => spelling.startsWith(getSkillFolder(skill)));

  const owners = skills.filter(isOwner);
  const unlisted = remembered.filter(
    (address) => isOwner({ uri: address }) && !owners.some((owner) => owner.uri === address),
  );

  return [...owners, ...unlisted.map(createPlaceholder)];
}

/** A skill's files are resources too, and must not be a way around its being hidden or held. */
export const isClosedSkillFile = (server: Server, uri: string): boolean =>
  listOwningSkills(server, uri).some((skill) => findRefusal(server, skill));

export function checkIsNoClosedSkillFile(server: Server, uri: string): void {
  for (const skill of listOwningSkills(server, uri)) checkSkillIsOffered(server, skill);
}

const listSkillsOf = (server: ActiveServer): ServerSkill[] =>
  (server.catalog?.skills ?? [])
    .filter((skill) => !findRefusal(server, skill))
    .map((skill) => ({ server: server.name, skill }));

const offered = new WeakMap<ManagerState["servers"], ServerSkill[]>();

/** It goes by the cached lists, and starts no server. */
export function listOfferedSkills({ servers }: Pick<ManagerState, "servers">): ServerSkill[] {
  return getOrCreate(offered, servers, () =>
    [...servers.values()].filter(isActive).flatMap(listSkillsOf),
  );
}
