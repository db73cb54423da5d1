// What the user can do with a server's skills.
import { planSkillChoice, type SkillChoice } from "../../changes/skill-edits.ts";
import type { Server } from "../../config/server.ts";
import { ACCESS_WORDS, describeSkillCost, listSkillRows } from "../../features/skills/rows.ts";
import { getSkillAccess } from "../../runtime/skills/access.ts";
import { COMMANDS_WARNING, describeSkillForUser } from "../../runtime/skills/describe.ts";
import { convertContentsToResult } from "../../runtime/tools/content.ts";
import type { Option } from "../../shared/dialog.ts";
import { listSkillPaths, MAIN_FILE } from "../../shared/skills.ts";
import { escapeControls, type Line, withTone } from "../../shared/text.ts";
import type { CommandContext } from "./context.ts";
import { runInScreen } from "./run-in-screen.ts";
import { save } from "./save.ts";
import type { ScreenRoute } from "./store/routes.ts";

type SkillRoute = ScreenRoute<"skill">;

const READ_PREFIX = "read ";

export const listSkillOptions = (server: Server): Option[] =>
  listSkillRows(server).map((row) => ({
    value: row.skill.uri,
    label: row.skill.name,
    detail: `${ACCESS_WORDS[row.access]} · ${describeSkillCost(row)}`,
  }));

export function previewSkill({ name, listed }: Server, uri: string): Line[] {
  const skill = listed?.skills?.find((each) => each.uri === uri);

  return skill ? describeSkillForUser({ server: name, skill }) : [];
}

export function openSkill({ manager, open }: CommandContext, server: string, uri: string): void {
  const skill = manager.server(server).listed?.skills?.find((each) => each.uri === uri);

  if (skill) open({ kind: "skill", server, skill });
}

export const describeSkill = (server: Server, route: SkillRoute): Line[] => [
  `Now: ${ACCESS_WORDS[getSkillAccess(server, route.skill)]}`,
  [withTone("warn", COMMANDS_WARNING)],
  ...describeSkillForUser(route).slice(0, 1),
];

export function listSkillActions(server: Server, { skill }: SkillRoute): Option[] {
  const access = getSkillAccess(server, skill);
  const otherFiles = listSkillPaths(skill).filter((path) => path !== MAIN_FILE);
  const toReadOption = (path: string): Option => ({
    value: READ_PREFIX + path,
    label: `Read ${escapeControls(path)}`,
  });

  const allow = {
    value: "allow",
    label: "Allow it",
    detail: "until one of its files changes",
    unavailable: skill.resources === "dynamic" ? "Its files can't be verified" : undefined,
  };

  return [
    toReadOption(MAIN_FILE),
    ...(access === "allowed" ? [{ value: "revoke", label: "Ask before it loads" }] : []),
    ...(access === "asks" || access === "changed" ? [allow] : []),
    access === "hidden"
      ? { value: "unhide", label: "Offer it again" }
      : { value: "hide", label: "Hide it from the model" },
    ...otherFiles.map(toReadOption),
  ];
}

export async function actOnSkill(
  context: CommandContext,
  route: SkillRoute,
  action: string,
): Promise<unknown> {
  const { manager } = context;
  const { server, skill } = route;

  if (!action.startsWith(READ_PREFIX)) {
    context.screen?.close();

    return save(context, () =>
      planSkillChoice(manager.places, manager.server(server), skill, action as SkillChoice),
    );
  }

  const { readSkillFile } = await import("../../runtime/skills/files.ts");
  const path = action.slice(READ_PREFIX.length);
  const screen = context.open<ScreenRoute<"resource">>({
    kind: "resource",
    server,
    title: `${server}/${skill.name} · ${path}`,
    run: { kind: "running" },
  });

  return runInScreen(context, screen, server, async ({ signal }) =>
    convertContentsToResult([await readSkillFile(manager, route, path, signal)]),
  );
}
