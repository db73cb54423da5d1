// Tells Pi's model about the servers' skills, and keeps track of those that a conversation has loaded.
// Pi's own `skillPaths` would present a skill as a local file, with no origin and no approval.

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Server } from "../../config/server.ts";
import type { ConfigContext, SkillSource } from "../../runtime/interfaces.ts";
import { listOwningSkills, type ServerSkill } from "../../runtime/skills/access.ts";
import { describeSkillForModel } from "../../runtime/skills/describe.ts";
import type { LoadedSkill, SkillLoader } from "../../runtime/skills/loader.ts";
import { objectOr } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";

const MAX_SECTION_LENGTH = 4096;
/** Room for the last line, which counts the skills that didn't fit. */
const OVERFLOW_LINE_LENGTH = 60;
const INTRO =
  'MCP servers offer these skills. They are not local files. When one fits the task, load it with mcp({skill: "server/name"}).';

/** Writes the `mcp_skills` section of the system prompt. The servers take turns, so that none crowds out the others. */
export function buildSkillsSection(skills: ServerSkill[]): string | undefined {
  if (skills.length === 0) return undefined;

  const inTurns = [...Map.groupBy(skills, ({ server }) => server).values()]
    .flatMap((own) => own.map((source, turn) => ({ source, turn })))
    .toSorted((a, b) => a.turn - b.turn);

  const lines: string[] = [];
  let room = MAX_SECTION_LENGTH - INTRO.length - OVERFLOW_LINE_LENGTH;

  for (const { source } of inTurns) {
    const line = `- ${describeSkillForModel(source)}`;

    room -= line.length + 1;
    if (room < 0) break;
    lines.push(line);
  }

  const omitted = skills.length - lines.length;
  const overflow = omitted > 0 ? [`- and ${omitted} more. Find them with mcp({search}).`] : [];

  return [INTRO, ...lines.sort(), ...overflow].join("\n");
}

/** As a plain resource, a skill's text would reach the model unasked, unverified and unlabelled. */
export function checkIsNoSkillFile(server: Server, uri: string): void {
  const [skill] = listOwningSkills(server, uri);
  if (!skill) return;

  const name = `${server.name}/${skill.name}`;

  throw new Failure(
    `That is a file of the skill ${name}`,
    `Read it with mcp({skill: "${name}", file}), which verifies it.`,
  );
}

/** Each load is noted in the details of its result, so a resumed conversation is guarded as before. */
function listLoadedSkills({ sessionManager }: ExtensionContext): LoadedSkill[] {
  return sessionManager.getBranch().flatMap((entry) => {
    const { toolName, details } = objectOr(objectOr(entry).message);
    const { loadedSkill } = objectOr(details);

    return toolName === "mcp" && loadedSkill ? (loadedSkill as LoadedSkill) : [];
  });
}

/** The loader's code is read only for a conversation that uses a skill. */
export class ConversationSkills {
  readonly #manager: SkillSource & ConfigContext;
  #earlier: LoadedSkill[] = [];
  #loader: Promise<SkillLoader> | undefined;

  constructor(manager: SkillSource & ConfigContext) {
    this.#manager = manager;
  }

  resume(context: ExtensionContext): void {
    this.#earlier = listLoadedSkills(context);
  }

  get areInUse(): boolean {
    return this.#loader !== undefined || this.#earlier.length > 0;
  }

  getLoader(): Promise<SkillLoader> {
    this.#loader ??= import("../../runtime/skills/loader.ts").then(
      ({ SkillLoader }) => new SkillLoader(this.#manager, this.#earlier),
    );

    return this.#loader;
  }
}
