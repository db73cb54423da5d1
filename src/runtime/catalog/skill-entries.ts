// Reads a server's list of skills. An invalid entry is left out, and the others still work.
import { arrayOr, objectOr, stringOr } from "../../shared/json.ts";
import { LIMITS, MB } from "../../shared/limits.ts";
import { getSkillFolder, MAIN_FILE, type Skill, type SkillFile } from "../../shared/skills.ts";
import { escapeControls, shorten } from "../../shared/text.ts";

const DIGEST = /^sha256:[\da-f]{64}$/;
const MOST_WARNINGS = 5;

/** Such a path could lead out of the skill's folder. */
export const isUnsafePath = (path: string): boolean =>
  /\\|%2f|%5c|(?:^|\/)(?:\.|%2e){0,2}(?:[/?#]|$)/i.test(path);

function findFaultInFiles(uri: string, files: SkillFile[]): string | undefined {
  const folder = getSkillFolder({ uri });
  const isInFolder = (file: SkillFile): boolean =>
    file.uri.startsWith(folder) && !isUnsafePath(file.uri.slice(folder.length));
  const isDescribed = ({ digest, size }: SkillFile): boolean =>
    DIGEST.test(digest) && Number.isSafeInteger(size) && size >= 0;

  if (files.length > LIMITS.skillFiles) return `it has more than ${LIMITS.skillFiles} files`;
  if (!files.some((file) => file.uri === uri)) return `it doesn't list its own ${MAIN_FILE}`;
  if (!files.every(isInFolder)) return "it lists a file outside its folder";
  if (!files.every(isDescribed)) return "a file has no valid digest or size";
  if (new Set(files.map((file) => file.uri)).size < files.length) return "it lists a file twice";

  const bytes = files.reduce((sum, { size }) => sum + size, 0);

  return bytes > LIMITS.skillBytes ? `it is larger than ${LIMITS.skillBytes / MB} MB` : undefined;
}

/** Returns the reason, if the entry is invalid. */
export function readSkillEntry(entry: unknown): Skill | string {
  const { uri, frontmatter: written, resources: listed } = objectOr(entry);
  const { name, description } = objectOr(written);

  if (typeof name !== "string" || typeof description !== "string" || !/^[^\s/\p{C}]+$/u.test(name))
    return "it has no valid name or description";
  if (typeof uri !== "string" || !uri.endsWith(`/${name}/${MAIN_FILE}`) || /[\s\p{C}]/u.test(uri))
    return `its address doesn't end with its name and ${MAIN_FILE}`;

  const frontmatter = { ...objectOr(written), name, description };
  if (listed === "dynamic") return { name, uri, frontmatter, resources: listed };

  const resources = arrayOr(listed)
    .map(objectOr)
    .map((file) => ({
      uri: String(file.uri),
      digest: String(file.digest),
      size: file.size as number,
    }));

  return findFaultInFiles(uri, resources) ?? { name, uri, frontmatter, resources };
}

const getFolderPath = (skill: Skill): string =>
  getSkillFolder(skill).replace(/^skill:\/\/|\/$/g, "");

/** It may add to `warnings`. */
export function readSkills(entries: unknown[], warnings: string[]): Skill[] {
  const byUri = new Map<string, Skill>();
  const faults: string[] = [];

  for (const entry of entries) {
    const skill = readSkillEntry(entry);
    const shown = escapeControls(shorten(stringOr(objectOr(entry).uri) ?? "with no address", 100));

    if (typeof skill === "string") faults.push(`The skill ${shown} is left out, since ${skill}`);
    else if (!byUri.has(skill.uri)) byUri.set(skill.uri, skill);
  }

  warnings.push(...faults.slice(0, MOST_WARNINGS));

  const byName = Map.groupBy(byUri.values(), ({ name }) => name);

  return [...byUri.values()].map((skill) =>
    byName.get(skill.name)?.length === 1 ? skill : { ...skill, name: getFolderPath(skill) },
  );
}
