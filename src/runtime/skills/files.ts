// Fetches a skill's entry and its files. A file that differs from the entry is never handed on.
import { hash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { parseYaml } from "../../config/text/yaml.ts";
import { type JsonObject, objectOr, stringOr } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";
import {
  getSkillFolder,
  getSkillsCapability,
  listSkillFiles,
  listSkillPaths,
  MAIN_FILE,
  type Skill,
} from "../../shared/skills.ts";
import { didYouMean } from "../../shared/text.ts";
import { isUnsafePath, readSkillEntry } from "../catalog/skill-entries.ts";
import { maskMessage } from "../connection/mask-message.ts";
import type { SkillSource } from "../interfaces.ts";
import { readResource } from "../tools/resources.ts";
import type { ServerSkill } from "./access.ts";

const FRONTMATTER = /^\uFEFF?---[ \t]*\r?\n(.*?)^---[ \t]*$/ms;

/** A server's list may be partial, so a skill that isn't on it can still be named by its address. */
async function fetchUnlistedSkill(
  manager: SkillSource,
  server: string,
  uri: string,
  signal: AbortSignal | undefined,
): Promise<Skill> {
  const skill = readSkillEntry(
    (await manager.request(server, "skills/get", { uri }, { signal })).skill,
  );
  if (typeof skill !== "string" && skill.uri === uri) return { ...skill, name: uri };

  const reason = typeof skill === "string" ? skill : "the server answered with another skill";

  throw new Failure(`The skill ${uri} can't be used, since ${reason}`, "Tell the server's makers.");
}

/** Asks the server for the current entry. `name` is the skill's name or its address. */
export async function findSkill(
  manager: SkillSource,
  server: string,
  name: string,
  signal?: AbortSignal,
): Promise<Skill> {
  await manager.refresh(server, signal);

  const { skills = [], capabilities } = manager.server(server).listed ?? {};
  if (!getSkillsCapability(capabilities))
    throw new Failure(`${server} offers no skills`, "List its tools instead.");

  const found = skills.find((skill) => skill.name === name || skill.uri === name);
  if (found) return found;
  if (name.endsWith(`/${MAIN_FILE}`)) return fetchUnlistedSkill(manager, server, name, signal);

  const names = (manager.server(server).catalog?.skills ?? []).map((skill) => skill.name);
  const namesakes = names.filter((each) => each.endsWith(`/${name}`));

  throw new Failure(
    `${server} has no skill "${name}"`,
    namesakes.length > 0
      ? `Name one of these: ${namesakes.join(", ")}.`
      : (didYouMean(name, names) ?? "List its skills to see what it offers now."),
  );
}

export const toBytes = ({ text, blob }: JsonObject): Buffer =>
  typeof text === "string" ? Buffer.from(text) : Buffer.from(String(blob), "base64");

function parseFrontmatter(text: string): unknown {
  const match = FRONTMATTER.exec(text);

  try {
    return match?.index === 0 ? parseYaml(match[1] ?? "", MAIN_FILE) : undefined;
  } catch {
    return undefined;
  }
}

/** The entry has had the user's secrets masked, so the file's frontmatter is masked in the same way. */
function hasListedFrontmatter(
  manager: SkillSource,
  { server, skill }: ServerSkill,
  text: string,
): boolean {
  const result = { skill: { frontmatter: parseFrontmatter(text) } };
  const masked = maskMessage({ result }, "skills/get", manager.connection(server).secrets);
  const { frontmatter } = objectOr(objectOr(masked.result).skill);

  return isDeepStrictEqual(JSON.parse(JSON.stringify(frontmatter ?? null)), skill.frontmatter);
}

/** A model writes a path as the skill's text has it, while an address has it encoded. */
function findFileUri({ server, skill }: ServerSkill, path: string): string {
  const relative = path.replace(getSkillFolder(skill), "").replace(/^\.\//, "");
  const spellings = [
    relative,
    encodeURI(relative),
    relative.split("/").map(encodeURIComponent).join("/"),
  ];
  const paths = listSkillPaths(skill);
  const found =
    skill.resources === "dynamic"
      ? relative
      : spellings.find((spelling) => paths.includes(spelling));

  if (found !== undefined && !isUnsafePath(found)) return getSkillFolder(skill) + found;

  throw new Failure(
    `The skill ${server}/${skill.name} lists no file "${path}"`,
    didYouMean(relative, paths) ?? "If the skill has changed, load it again.",
  );
}

/** Returns the file as a resource's content, with `text` or `blob`. */
export async function readSkillFile(
  manager: SkillSource,
  source: ServerSkill,
  path: string = MAIN_FILE,
  signal?: AbortSignal,
): Promise<JsonObject> {
  const { server, skill } = source;
  const uri = findFileUri(source, path);
  const content = (await readResource(manager, server, uri, signal)).find(
    (item) => item.uri === uri,
  );

  const refuse = (difference: string): Failure =>
    new Failure(
      `${path} of the skill ${server}/${skill.name} was not used, since ${difference}`,
      "The skill may have changed. Load it again.",
    );
  if (!content) throw refuse("the server sent another file");

  const bytes = toBytes(content);
  const listed = listSkillFiles(skill).find((file) => file.uri === uri);

  if (listed && listed.size !== bytes.length)
    throw refuse("its size differs from the skill's entry");
  if (listed && listed.digest !== `sha256:${hash("sha256", bytes)}`)
    throw refuse("its digest differs from the skill's entry");
  if (uri === skill.uri && !hasListedFrontmatter(manager, source, bytes.toString()))
    throw refuse("its frontmatter differs from the skill's entry");

  const isText = typeof content.text === "string" || uri === skill.uri;

  return {
    uri,
    mimeType: stringOr(content.mimeType),
    ...(isText ? { text: bytes.toString() } : { blob: content.blob }),
  };
}
