// The `skill` commands. Agents run these too, so they show no words of a skill that is closed to the model.
import { planSkillChoice, type SkillChoice } from "../../changes/skill-edits.ts";
import { isActive } from "../../config/server.ts";
import { createUnreadableChoicesFailure } from "../../config/skill-choices.ts";
import { getStateProblem } from "../../config/state.ts";
import {
  ACCESS_WORDS,
  describeSkillCost,
  listSkillRows,
  type SkillRow,
} from "../../features/skills/rows.ts";
import type { Manager } from "../../runtime/manager.ts";
import { checkSkillIsOffered, isOfferedAccess } from "../../runtime/skills/access.ts";
import {
  COMMANDS_WARNING,
  describeSkillForUser,
  formatSkillName,
  summarizeSkill,
} from "../../runtime/skills/describe.ts";
import { findSkill, readSkillFile, toBytes } from "../../runtime/skills/files.ts";
import { describeProblem, Failure } from "../../shared/problem.ts";
import { listSkillPaths, type Skill } from "../../shared/skills.ts";
import { canPrompt, confirm, print, printJson, warn, writeOutput } from "./output.ts";
import { type SaveFlags, save } from "./save.ts";

const isOffered = ({ access }: SkillRow): boolean => isOfferedAccess(access);

function formatRow(row: SkillRow): string {
  const heading = `${formatSkillName(row)} (${ACCESS_WORDS[row.access]})`;

  return isOffered(row)
    ? `${heading}: ${describeSkillCost(row)}\n  ${summarizeSkill(row.skill)}`
    : heading;
}

function toJson(row: SkillRow): object {
  const { server, skill, access, tokens } = row;
  const details = {
    description: skill.frontmatter.description,
    files: listSkillPaths(skill),
    tokens,
  };

  return { server, name: skill.name, uri: skill.uri, access, ...(isOffered(row) && details) };
}

export async function listSkills(
  manager: Manager,
  name: string | undefined,
  { json }: { json?: boolean },
): Promise<void> {
  if (name) await manager.connect(name);
  else await manager.connectAll(manager.servers().filter(isActive));

  const servers = name ? [manager.server(name)] : manager.servers().filter(isActive);
  const rows = servers.flatMap(listSkillRows);

  if (json) printJson(rows.map(toJson));
  else
    print(
      rows.map(formatRow).join("\n") ||
        `${name ? `${name} offers no` : "No server offers"} skills.`,
    );

  if (servers.some(({ skillChoices }) => !skillChoices))
    throw createUnreadableChoicesFailure(manager.places);

  for (const server of servers) {
    for (const warning of server.listed?.warnings ?? [])
      if (warning.includes(" skill")) warn(`${server.name}: ${warning}.`);

    const problem = getStateProblem(server.state);
    if (!problem) continue;

    warn(`${server.name} did not connect. ${describeProblem(problem)}`);
    process.exitCode = 1;
  }
}

async function findOfferedSkill(manager: Manager, server: string, name: string): Promise<Skill> {
  const skill = await findSkill(manager, server, name);
  checkSkillIsOffered(manager.server(server), skill);

  return skill;
}

export async function showSkill(
  manager: Manager,
  server: string,
  name: string,
  path: string | undefined,
): Promise<void> {
  const skill = await findOfferedSkill(manager, server, name);
  const file = await readSkillFile(manager, { server, skill }, path);

  if (!process.stdout.isTTY) writeOutput(toBytes(file));
  else if (typeof file.text === "string") print(file.text.trimEnd());
  else throw new Failure(`${path} is not text`, "Send the output to a file, with >.");
}

export async function allowSkill(
  manager: Manager,
  server: string,
  name: string,
  flags: SaveFlags & { yes?: boolean },
): Promise<void> {
  const skill = await findOfferedSkill(manager, server, name);
  const changeSet = planSkillChoice(manager.places, manager.server(server), skill, "allow");

  warn([COMMANDS_WARNING, ...describeSkillForUser({ server, skill })].join("\n"));

  if (!flags.yes && !flags.dryRun) {
    if (!canPrompt())
      throw new Failure(
        "Nothing was allowed, since there is no terminal to ask you in",
        "Add --yes.",
      );
    if (
      !(await confirm(
        `Allow ${formatSkillName({ server, skill })} until one of its files changes?`,
      ))
    )
      throw new Failure(
        "Nothing was allowed",
        "`mcp-manager skill show SERVER NAME` prints the skill's text.",
      );
  }

  await save(manager, () => changeSet, flags);
}

/** These choices need only the skill's address, so a server that is down doesn't prevent them. */
export async function restrictSkill(
  manager: Manager,
  server: string,
  name: string,
  choice: Exclude<SkillChoice, "allow">,
  flags: SaveFlags,
): Promise<void> {
  const cached = manager
    .server(server)
    .listed?.skills?.find((skill) => [skill.name, skill.uri].includes(name));
  const skill = cached ?? (await findSkill(manager, server, name));

  await save(
    manager,
    () => planSkillChoice(manager.places, manager.server(server), skill, choice),
    flags,
  );
}
