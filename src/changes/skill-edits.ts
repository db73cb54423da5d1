// Edits to the record of which skills the user has allowed or hidden.

import type { Server } from "../config/server.ts";
import {
  createUnreadableChoicesFailure,
  fingerprintSkill,
  getSkillChoicesPath,
  listHidingAddresses,
  NO_CHOICES,
  parseSkillChoices,
  printSkillChoices,
  type SkillChoices,
} from "../config/skill-choices.ts";
import { userSource } from "../config/sources.ts";
import type { Places } from "../shared/files/places.ts";
import { fingerprint } from "../shared/json.ts";
import { toNamespace } from "../shared/naming.ts";
import { Failure } from "../shared/problem.ts";
import type { Skill } from "../shared/skills.ts";
import type { ChangeSet, TextEdit } from "./change-set.ts";

export type SkillChoice = "allow" | "revoke" | "hide" | "unhide";

const SUMMARIES: Record<SkillChoice, (skill: string) => string> = {
  allow: (skill) => `Allowed the skill ${skill}, until one of its files changes`,
  revoke: (skill) => `The skill ${skill} asks before it loads`,
  hide: (skill) => `Hid the skill ${skill}`,
  unhide: (skill) => `The skill ${skill} is offered again`,
};

function editChoices(
  places: Places,
  server: string,
  edit: (own: SkillChoices, all: Record<string, SkillChoices>) => SkillChoices,
): TextEdit {
  const editText: TextEdit["editText"] = (text) => {
    const all = parseSkillChoices(text);
    if (!all) throw createUnreadableChoicesFailure(places);

    const before = all[toNamespace(server)] ?? NO_CHOICES;
    const after = edit(before, all);
    if (fingerprint(after) === fingerprint(before)) return text;

    return printSkillChoices({ ...all, [toNamespace(server)]: after });
  };

  return { file: { kind: "record", path: getSkillChoicesPath(places) }, editText };
}

function applyChoice(
  choices: SkillChoices,
  skill: Skill,
  choice: SkillChoice,
  listed: Skill[] | undefined,
): SkillChoices {
  const { allowed, hidden } = choices;
  const hiding = listHidingAddresses(choices, skill, listed);
  const { [skill.uri]: _approval, ...otherApprovals } = allowed;

  switch (choice) {
    case "allow":
      return { allowed: { ...allowed, [skill.uri]: fingerprintSkill(skill) }, hidden };
    case "revoke":
      return { allowed: otherApprovals, hidden };
    case "hide":
      return { allowed, hidden: [...new Set([...hidden, skill.uri])] };
    case "unhide":
      return { allowed, hidden: hidden.filter((uri) => !hiding.includes(uri)) };
  }
}

/** `skill` is the entry that the user saw. */
export function planSkillChoice(
  places: Places,
  { name: server, listed }: Server,
  skill: Skill,
  choice: SkillChoice,
): ChangeSet {
  const name = `${server}/${skill.name}`;

  if (choice === "allow" && skill.resources === "dynamic")
    throw new Failure(
      `The skill ${name} can't be allowed for good, since the server makes its files anew each time`,
      "You are asked whenever it loads.",
    );

  return [
    {
      summary: SUMMARIES[choice](name),
      files: [
        editChoices(places, server, (own) => applyChoice(own, skill, choice, listed?.skills)),
      ],
      // The choice holds in every folder, as the user's own file does.
      history: { kind: "record", scope: [userSource(places).path] },
    },
  ];
}

/** For a server that gets a new name. */
export const copySkillChoices = (places: Places, from: string, to: string): TextEdit =>
  editChoices(places, to, (own, all) => {
    const { allowed, hidden } = all[toNamespace(from)] ?? NO_CHOICES;

    return {
      allowed: { ...own.allowed, ...allowed },
      hidden: [...new Set([...own.hidden, ...hidden])],
    };
  });
