// Finds skills for the gateway, which lists those that don't fit in the prompt.
import { getOrCreate } from "../../shared/get-or-create.ts";
import { indexDocuments } from "../catalog/search-ranking.ts";
import type { ServerSkill } from "./access.ts";
import { describeSkillForModel } from "./describe.ts";

const indexes = new WeakMap<ServerSkill[], (query: string) => number[]>();

function searchSkills(skills: ServerSkill[], query: string): ServerSkill[] {
  const toDocument = ({ server, skill: { name, frontmatter } }: ServerSkill) => ({
    text: [name, name, server, frontmatter.description].join(" "),
    context: "",
  });
  const find = getOrCreate(indexes, skills, () => indexDocuments(skills.map(toDocument)));

  return find(query).map((at) => skills[at] as ServerSkill);
}

/** Empty if no skill matches. */
export function describeMatchingSkills(
  skills: ServerSkill[],
  {
    query,
    server,
    limit,
  }: { query: string | undefined; server: string | undefined; limit: number },
): string {
  const matches = (query ? searchSkills(skills, query) : skills).filter(
    (match) => server === undefined || match.server === server,
  );
  if (matches.length === 0) return "";

  const lines = matches.slice(0, limit).map(describeSkillForModel);
  if (matches.length > limit) lines.push(`${matches.length - limit} more: narrow with {search}.`);

  return ["", "", "Skills, to load with {skill}:", ...lines].join("\n");
}
