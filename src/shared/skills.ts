// A skill is a folder of instructions that a server offers to the model. Its entry names every file, with a digest.
import { type JsonObject, objectOr } from "./json.ts";

export const SKILLS_EXTENSION = "io.modelcontextprotocol/skills";
export const MAIN_FILE = "SKILL.md";

export interface SkillFile {
  uri: string;
  digest: string;
  size: number;
}

export interface Skill {
  /** Unique on its server. Where two skills have the same name, it is the path of their folders. */
  name: string;
  /** The address of its main file. */
  uri: string;
  frontmatter: JsonObject & { name: string; description: string };
  /** The files of a dynamic skill are made on request, and so can't be verified. */
  resources: SkillFile[] | "dynamic";
}

/** Undefined if the server doesn't offer skills. */
export function getSkillsCapability(capabilities: JsonObject | undefined): JsonObject | undefined {
  const declared = objectOr(capabilities?.extensions)[SKILLS_EXTENSION];

  return declared ? objectOr(declared) : undefined;
}

/** A skill's folder has the skill's name. */
export const getNameInAddress = (uri: string): string => uri.split("/").at(-2) ?? "";

/** It ends with a slash. */
export const getSkillFolder = ({ uri }: Pick<Skill, "uri">): string =>
  uri.slice(0, -MAIN_FILE.length);

export const listSkillFiles = ({ resources }: Skill): SkillFile[] =>
  resources === "dynamic" ? [] : resources;

/** Each file's path in the skill's folder. */
export const listSkillPaths = (skill: Skill): string[] =>
  listSkillFiles(skill).map(({ uri }) => uri.slice(getSkillFolder(skill).length));

/** The direct children of a folder, which ends with a slash. So does each child that is a folder. */
export function listChildren(paths: string[], folder: string): string[] {
  const inFolder = paths.filter((path) => path.startsWith(folder));

  return [...new Set(inFolder.map((path) => path.slice(folder.length).replace(/\/.*/s, "/")))];
}
