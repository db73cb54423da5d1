// Compares what a server offers with its lock.

import { LOCKED_PARTS, type LockedPart, type LockItem } from "../../config/review/items.ts";
import { createEmptyLock, type LockedServer } from "../../config/review/lock-format.ts";
import {
  type Catalog,
  type Effect,
  getToolEffect,
  type Prompt,
  requiresUserInteraction,
  type Tool,
} from "../../shared/catalog.ts";
import type { Places } from "../../shared/files/places.ts";
import { isObject, type JsonObject, objectOr } from "../../shared/json.ts";
import { listSkillFiles, listSkillPaths, type Skill } from "../../shared/skills.ts";

/** One thing that a server offers, with the fields that a lock keeps. */
interface Offered {
  name: string;
  value: JsonObject;
}

/** Gives the ways to write a JSON text without this machine's secrets and paths. The first is the one to save. */
export type MakePortable = (text: string) => string[];

const escapeForPattern = (text: string): string => text.replace(/\W/g, "\\$&");

function replaceFolder(text: string, folder: string, name: string): string {
  const asJson = JSON.stringify(folder).slice(1, -1);
  if (folder.length < 4 || !text.includes(asJson)) return text;

  return text.replace(new RegExp(`${escapeForPattern(asJson)}(?![\\w-])`, "g"), () => name);
}

/** A path may be in a description because it is the working folder, or because the entry names it. */
export function createPortableWriter(
  { cwd, home }: Places,
  redact: (text: string) => string,
): MakePortable {
  return (text) => {
    const redacted = redact(text);
    const inProject = replaceFolder(redacted, cwd, "${workspaceFolder}");
    const texts = cwd === home ? [redacted, inProject] : [inProject, redacted];

    return texts.map((each) => replaceFolder(each, home, "~"));
  };
}

/** Of `_meta`, only what decides who may call the tool is kept. */
function describeTool(tool: Tool): Offered {
  const { name, title, description, inputSchema, outputSchema, annotations, _meta } = tool;
  const { visibility } = objectOr(_meta?.ui);
  const asksUser = requiresUserInteraction(tool) || undefined;

  return {
    name,
    value: { title, description, inputSchema, outputSchema, annotations, visibility, asksUser },
  };
}

const describePrompt = ({ name, title, description, arguments: args }: Prompt): Offered => ({
  name,
  value: { title, description, arguments: args },
});

function describeSkill(skill: Skill): Offered {
  const { description, ...frontmatter } = skill.frontmatter;
  const digests = listSkillPaths(skill).map((path, at) => [
    path,
    listSkillFiles(skill)[at]?.digest,
  ]);
  const files = skill.resources === "dynamic" ? skill.resources : Object.fromEntries(digests);

  return { name: skill.uri, value: { description, frontmatter, files } };
}

const listOffered = ({
  instructions,
  tools,
  prompts,
  skills = [],
}: Catalog): Record<LockedPart, Offered[]> => ({
  instructions: instructions ? [{ name: "", value: { description: instructions } }] : [],
  tools: tools.map(describeTool),
  prompts: prompts.map(describePrompt),
  skills: skills.map(describeSkill),
});

/** The order of keys doesn't count, nor that of `required`, which follows it. */
function isSameJson(a: unknown, b: unknown, key: string = ""): boolean {
  if (a === b) return true;

  if (Array.isArray(a) && Array.isArray(b)) {
    const [first, second] = key === "required" ? [a.toSorted(), b.toSorted()] : [a, b];

    return a.length === b.length && first.every((item, index) => isSameJson(item, second[index]));
  }

  if (!isObject(a) || !isObject(b)) return false;

  for (const name in a) if (!isSameJson(a[name], b[name], name)) return false;
  for (const name in b) if (b[name] !== undefined && a[name] === undefined) return false;

  return true;
}

/** In MCP, a tool with no label counts as destructive. */
const CAUTION: Record<Effect, number> = {
  "read-only": 0,
  writes: 1,
  destructive: 2,
  unlabelled: 2,
};

function isAtLeastAsCareful(locked: JsonObject, offered: JsonObject): boolean {
  const split = (annotations: JsonObject): { cautions: number[]; rest: JsonObject } => {
    const { readOnlyHint, destructiveHint, idempotentHint, openWorldHint, ...rest } = annotations;
    const effect = getToolEffect({ annotations });
    const isRepeatable = effect === "read-only" || idempotentHint === true;

    return {
      cautions: [CAUTION[effect], Number(!isRepeatable), Number(openWorldHint !== false)],
      rest,
    };
  };

  const [before, after] = [split(locked), split(offered)];

  return (
    isSameJson(before.rest, after.rest) &&
    before.cautions.every((caution, index) => caution <= (after.cautions[index] ?? 0))
  );
}

function isCovered(locked: JsonObject, offered: JsonObject): boolean {
  if (isSameJson(locked, offered)) return true;

  return (
    isSameJson({ ...locked, annotations: undefined }, { ...offered, annotations: undefined }) &&
    isAtLeastAsCareful(objectOr(locked.annotations), objectOr(offered.annotations))
  );
}

const listPortableForms = (offered: Offered, makePortable: MakePortable): Offered[] =>
  makePortable(JSON.stringify(offered)).map((text) => JSON.parse(text));

/** Undefined if the lock covers it. Otherwise it is what the lock would need. */
function findUnlocked(
  locked: LockedServer[LockedPart],
  offered: Offered,
  makePortable: MakePortable,
): Offered | undefined {
  const isLocked = ({ name, value }: Offered): boolean =>
    locked.get(name)?.some((wording) => isCovered(wording, value)) ?? false;
  if (isLocked(offered)) return undefined;

  const forms = listPortableForms(offered, makePortable);

  return forms.some(isLocked) ? undefined : forms[0];
}

/** The catalog without whatever is new or differs. */
export function applyLock(
  locked: LockedServer,
  catalog: Catalog,
  makePortable: MakePortable,
): { catalog: Catalog; items: LockItem[] } {
  const offered = listOffered(catalog);
  const items: LockItem[] = [];
  const held = new Set<string>();

  for (const part of LOCKED_PARTS) {
    for (const each of offered[part]) {
      const unlocked = findUnlocked(locked[part], each, makePortable);
      if (!unlocked) continue;

      const { name, value } = unlocked;

      held.add(`${part} ${each.name}`);
      items.push({
        cause: "lock",
        part,
        name,
        before: locked[part].get(name) ?? [],
        after: [value],
      });
    }
  }

  if (items.length === 0) return { catalog, items };

  const isFree = (part: LockedPart, name: string): boolean => !held.has(`${part} ${name}`);

  return {
    items,
    catalog: {
      ...catalog,
      instructions: isFree("instructions", "") ? catalog.instructions : undefined,
      tools: catalog.tools.filter(({ name }) => isFree("tools", name)),
      prompts: catalog.prompts.filter(({ name }) => isFree("prompts", name)),
      skills: catalog.skills?.filter(({ uri }) => isFree("skills", uri)),
    },
  };
}

/** All that the server offers in any of these catalogs. */
export function createLock(catalogs: Catalog[], makePortable: MakePortable): LockedServer {
  const lock = createEmptyLock();

  for (const offered of catalogs.map(listOffered)) {
    for (const part of LOCKED_PARTS) {
      for (const each of offered[part]) {
        const { name, value } = listPortableForms(each, makePortable)[0] as Offered;
        const wordings = lock[part].get(name) ?? [];

        if (!wordings.some((wording) => isSameJson(wording, value)))
          lock[part].set(name, [...wordings, value]);
      }
    }
  }

  return lock;
}

/** `catalogs` must be those for every kind of client, since whatever none of them has counts as gone. */
export function listLockDifferences(
  locked: LockedServer,
  catalogs: Catalog[],
  makePortable: MakePortable,
): LockItem[] {
  const now = createLock(catalogs, makePortable);
  const held = catalogs.flatMap((catalog) => applyLock(locked, catalog, makePortable).items);

  return LOCKED_PARTS.flatMap((part) => {
    const differing = held.filter((item) => item.part === part).map(({ name }) => name);
    const gone = [...locked[part].keys()].filter((name) => !now[part].has(name));

    return [...new Set([...differing, ...gone])].map(
      (name): LockItem => ({
        cause: "lock",
        part,
        name,
        before: locked[part].get(name) ?? [],
        after: now[part].get(name) ?? [],
      }),
    );
  });
}
