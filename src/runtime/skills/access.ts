// Which skills the model may be told about. A server's rules close its skills whenever they close its resources.
import { unescape as unescapeQuery } from "node:querystring";
import { type ActiveServer, isActive, type Server } from "../../config/server.ts";
import { isSkillAllowed } from "../../config/skill-choices.ts";
import { getOwn } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";
import { getSkillFolder, type Skill } from "../../shared/skills.ts";
import type { ManagerState } from "../store/store.ts";
import { offersResources } from "../tools/resource-access.ts";

/** A "changed" skill asks again. A "held" one differs from the server's lock. */
export type SkillAccess = "allowed" | "asks" | "changed" | "hidden" | "held" | "closed";

export interface ServerSkill {
  server: string;
  skill: Skill;
}

const REFUSALS: Partial<Record<SkillAccess, [reason: string, next: string]>> = {
  hidden: ["is hidden", "The user can offer it again with `mcp-manager skill hide --off`."],
  held: [
    "is held, since it is new or differs from the server's lock",
    "The user can see the change with `mcp-manager review`.",
  ],
  closed: ["is closed by its server's rules", "Only the user can change those."],
};

const unheldSkills = new WeakMap<Skill[], Set<Skill>>();

function isHeld({ lock, catalog }: Server, skill: Skill): boolean {
  if (!lock) return false;

  const skills = catalog?.skills ?? [];
  const unheld = unheldSkills.get(skills) ?? new Set(skills);
  unheldSkills.set(skills, unheld);

  if (unheld.has(skill)) return false;

  const text = JSON.stringify(skill);

  return !skills.some((each) => each.uri === skill.uri && JSON.stringify(each) === text);
}

function findRefusal(server: Server, skill: Skill): SkillAccess | undefined {
  const { skillChoices } = server;

  if (skillChoices?.hidden.includes(skill.uri)) return "hidden";
  if (!skillChoices || !isActive(server) || !offersResources(server)) return "closed";

  return isHeld(server, skill) ? "held" : undefined;
}

export function getSkillAccess(server: Server, skill: Skill): SkillAccess {
  const refusal = findRefusal(server, skill);
  const { skillChoices } = server;

  if (refusal || !skillChoices) return refusal ?? "closed";
  if (isSkillAllowed(skillChoices, skill)) return "allowed";

  return getOwn(skillChoices.allowed, skill.uri) ? "changed" : "asks";
}

export function checkSkillIsOffered(server: Server, skill: Skill): void {
  const [reason, next] = REFUSALS[findRefusal(server, skill) ?? "asks"] ?? [];

  if (reason && next) throw new Failure(`The skill ${server.name}/${skill.name} ${reason}`, next);
}

/** A skill's files are resources too, and must not be a way around its being hidden or held. */
function findClosedSkill(server: Server, uri: string): Skill | undefined {
  const skills = server.listed?.skills;
  if (!skills) return undefined;

  const spellings = [uri, unescapeQuery(URL.parse(uri)?.href ?? uri)];

  return skills.find(
    (skill) =>
      spellings.some((spelling) => spelling.startsWith(getSkillFolder(skill))) &&
      findRefusal(server, skill),
  );
}

export const isClosedSkillFile = (server: Server, uri: string): boolean =>
  findClosedSkill(server, uri) !== undefined;

export function checkIsNoClosedSkillFile(server: Server, uri: string): void {
  const skill = findClosedSkill(server, uri);

  if (skill) checkSkillIsOffered(server, skill);
}

const listSkillsOf = (server: ActiveServer): ServerSkill[] =>
  (server.catalog?.skills ?? [])
    .filter((skill) => !findRefusal(server, skill))
    .map((skill) => ({ server: server.name, skill }));

const offered = new WeakMap<ManagerState["servers"], ServerSkill[]>();

/** It goes by the cached lists, and starts no server. */
export function listOfferedSkills({ servers }: Pick<ManagerState, "servers">): ServerSkill[] {
  const skills =
    offered.get(servers) ?? [...servers.values()].filter(isActive).flatMap(listSkillsOf);
  offered.set(servers, skills);

  return skills;
}
