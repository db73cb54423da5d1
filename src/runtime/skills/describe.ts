// Puts a skill into words, for the model and for the user.
import { listSkillFiles, listSkillPaths, type Skill } from "../../shared/skills.ts";
import { escapeControls, formatBytes, plural, shorten, toPrintable } from "../../shared/text.ts";
import type { ServerSkill } from "./access.ts";

const LONGEST_SUMMARY = 250;
const MOST_SHOWN_FILES = 20;
const BYTES_PER_TOKEN = 4;

export const COMMANDS_WARNING =
  "A skill is a set of instructions from its server. It can tell the model to run commands on this machine.";

export const formatSkillName = ({ server, skill }: ServerSkill): string =>
  `${server}/${skill.name}`;

export const summarizeSkill = ({ frontmatter }: Skill): string =>
  shorten(toPrintable(frontmatter.description).replace(/\s+/g, " ").trim(), LONGEST_SUMMARY);

/** It is one line, and can't close the prompt's section. */
export const describeSkillForModel = (source: ServerSkill): string =>
  `${formatSkillName(source)}: ${summarizeSkill(source.skill)}`.replace(/<(?=[/\w])/g, "&lt;");

/** `listed` is paid in every request, and `loaded` once the model loads the skill. A dynamic skill has no known size. */
export function estimateSkillTokens(source: ServerSkill): {
  listed: number;
  loaded: number | undefined;
} {
  const main = listSkillFiles(source.skill).find(({ uri }) => uri === source.skill.uri);

  return {
    listed: Math.ceil(describeSkillForModel(source).length / BYTES_PER_TOKEN),
    loaded: main && Math.ceil(main.size / BYTES_PER_TOKEN),
  };
}

function describeFiles(skill: Skill): string[] {
  if (skill.resources === "dynamic")
    return ["The server makes its files anew each time, so they can't be verified."];

  const paths = listSkillPaths(skill).map(escapeControls);
  const bytes = skill.resources.reduce((sum, { size }) => sum + size, 0);
  const omitted = paths.length - MOST_SHOWN_FILES;

  return [
    `It has ${plural(paths.length, "file")}, of ${formatBytes(bytes)} in all:`,
    ...paths.slice(0, MOST_SHOWN_FILES).map((path) => `  ${path}`),
    ...(omitted > 0 ? [`  and ${omitted} more`] : []),
  ];
}

/** What the user should know before they allow it. */
export const describeSkillForUser = ({ server, skill }: ServerSkill): string[] => [
  `${server} says: ${summarizeSkill(skill)}`,
  ...describeFiles(skill),
];
