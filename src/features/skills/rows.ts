// Each skill of a server, with its access and its cost, for the manager and the shell.
import type { Server } from "../../config/server.ts";
import { getSkillAccess, type ServerSkill, type SkillAccess } from "../../runtime/skills/access.ts";
import { estimateSkillTokens } from "../../runtime/skills/describe.ts";
import { formatTokens } from "../../shared/text.ts";

export interface SkillRow extends ServerSkill {
  access: SkillAccess;
  tokens: ReturnType<typeof estimateSkillTokens>;
}

export const ACCESS_WORDS: Record<SkillAccess, string> = {
  allowed: "allowed",
  asks: "asks first",
  changed: "changed, asks again",
  hidden: "hidden",
  held: "held by the lock",
  closed: "closed by the server's rules",
  unreadable: "closed, since skills.json can't be read",
};

export function listSkillRows(server: Server): SkillRow[] {
  return (server.listed?.skills ?? []).map((skill) => ({
    server: server.name,
    skill,
    access: getSkillAccess(server, skill),
    tokens: estimateSkillTokens({ server: server.name, skill }),
  }));
}

export function describeSkillCost({ tokens: { listed, loaded } }: SkillRow): string {
  const whenLoaded = loaded === undefined ? "" : `, ${formatTokens(loaded)} when loaded`;

  return `${formatTokens(listed)} tokens${whenLoaded}`;
}
