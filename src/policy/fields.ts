// The fields of an entry that hold rules, and the ways in which people misspell them.

import * as z from "zod/mini";
import { findWrittenKey } from "../shared/fields.ts";
import { getOwn, isObject, type JsonObject, objectOr } from "../shared/json.ts";
import type { Problem } from "../shared/problem.ts";
import { choice, fields, flag, names, text } from "../shared/schema-parts.ts";
import { nearMatches } from "../shared/text.ts";
import { argumentRulesSchema } from "./arguments/schema.ts";
import { EXPOSURES, WRITES } from "./types.ts";

export const exposureSchema = choice(EXPOSURES, { "codemode-deferred": "codemode" });

const approveToolsSchema = z.union(
  [flag, choice([WRITES]), names],
  'must be true, false, "writes" or a list of tools',
);

/** The fields that can keep a tool from running. They are all that a project's override may set. */
export const restrictingSchema = fields({
  enabled: [flag, "false keeps the entry and never starts it"],
  disabled: [flag, "Other clients' spelling of enabled: false"],
  exposure: [exposureSchema, "How tools reach the model (default codemode)"],
  toolExposure: [
    z.record(text, exposureSchema, 'must be an object, such as {"delete_*": "hidden"}'),
    "Exposure by tool name or * pattern",
  ],
  includeTools: [names, "Hide every tool but these"],
  excludeTools: [names, "Hide these tools"],
  disabledTools: [names, "Hide these tools"],
  tools: [names, "Another client's spelling of includeTools"],
  allowedTools: [names, "Another client's spelling of includeTools"],
  enabled_tools: [names, "Another client's spelling of includeTools"],
  disabled_tools: [names, "Another client's spelling of excludeTools"],
  approveTools: [
    approveToolsSchema,
    'Ask before a call: of any tool, of "writes" (those not marked read-only), or of these names and * patterns',
    "portable",
  ],
  argumentRules: [
    argumentRulesSchema,
    "Allow, ask about or refuse a call by its arguments",
    "portable",
  ],
});

const exceptionSchema = fields({
  neverAsk: [
    names,
    "Tools that your settings.approveTools leaves out; ignored in a project's file",
    "harmless",
  ],
});

/** For an entry with no address, in a private file. */
export const privateSchema = z.extend(restrictingSchema, exceptionSchema.shape);

/** With those that only the entry which defines a server may have. */
export const policySchema = z.extend(
  privateSchema,
  fields({
    directTools: [
      z.union([flag, names], "must be true, false or a list of tools"),
      "Tools to make direct",
      "harmless",
      "droppable",
    ],
    resources: [
      flag,
      "Whether the model gets the server's resources; by default, not with an allow-list",
      "harmless",
      "portable",
    ],
  }).shape,
);

export const policySettingsSchema = fields({
  directTools: [flag, "The directTools of servers that set none"],
  approveTools: [
    approveToolsSchema,
    "The approveTools of servers that set none; a project's is added",
  ],
});

export type PolicyValues = z.infer<typeof policySchema>;
export type PolicySettings = z.infer<typeof policySettingsSchema>;

export const QUESTIONS_FIELD = "approveTools";

/** The lists of tools, and whether each keeps the tools that it names. */
export const LIST_FIELDS = {
  excludeTools: false,
  disabledTools: false,
  disabled_tools: false,
  includeTools: true,
  allowedTools: true,
  enabled_tools: true,
  tools: true,
} as const;

const POLICY_FIELDS = new Set(Object.keys(policySchema.shape).map((name) => name.toLowerCase()));

/** Words that people reach for, which are no slip of one of our fields. */
const SYNONYMS: Record<string, string> = {
  disallowedtools: "excludeTools",
  deniedtools: "excludeTools",
  denytools: "excludeTools",
  blockedtools: "excludeTools",
  hiddentools: "excludeTools",
  hidetools: "excludeTools",
  approve: "approveTools",
  asktools: "approveTools",
  requireapproval: "approveTools",
  tool: "includeTools",
  argrules: "argumentRules",
  parameterrules: "argumentRules",
  paramrules: "argumentRules",
};

const keepLetters = (name: string): string => name.toLowerCase().replace(/[^a-z]/g, "");

/** `tools` is too short to have slips: `roots` would be one. */
const FIELDS_BY_LETTERS = new Map(
  Object.keys(restrictingSchema.shape)
    .filter((field) => field !== "tools")
    .toReversed()
    .map((field): [string, string] => [keepLetters(field), field]),
);

/** The restricting field that a key is, or was probably meant to be. */
export function findRestrictingField(key: string): string | undefined {
  // JSON has no comments, so people switch a field off with `_` or `//` before its name.
  if (!/^\s*[a-z]/i.test(key)) return undefined;

  const letters = keepLetters(key);
  if (letters === "tools") return "tools";
  if (Object.hasOwn(SYNONYMS, letters)) return SYNONYMS[letters];

  const [nearest] = nearMatches(letters, FIELDS_BY_LETTERS.keys());

  return nearest && FIELDS_BY_LETTERS.get(nearest);
}

/** The entry without its rules, or with nothing else. Misspelled rules count as rules. */
export function splitEntry(entry: JsonObject): { rules: JsonObject; rest: JsonObject } {
  const { rules = [], rest = [] } = Object.groupBy(Object.entries(entry), ([key]) =>
    isPolicyField(key) || findRestrictingField(key) ? "rules" : "rest",
  );

  return { rules: Object.fromEntries(rules), rest: Object.fromEntries(rest) };
}

export const isQuestionsKey = (key: string): boolean =>
  findRestrictingField(key) === QUESTIONS_FIELD;

const isPolicyField = (key: string): boolean => POLICY_FIELDS.has(key.toLowerCase());

/** Whether this value of a restricting field leaves every tool as free as no value would. */
export function restrictsNothing(field: string, value: unknown): boolean {
  if (field === "enabled") return value === true;
  if (field === "exposure") return (exposureSchema.safeParse(value).data ?? "hidden") !== "hidden";
  if (getOwn<boolean>(LIST_FIELDS, field)) return value === true || value === "*";

  const isEmpty = typeof value === "object" && Object.keys(value ?? {}).length === 0;

  return value === false || value === "never" || isEmpty;
}

/** Whether losing this key and value, as to a later key of the same name, could free a tool. */
export function isRestriction(key: string, value: unknown): boolean {
  const field = findRestrictingField(key);

  if (field !== "toolExposure") return field !== undefined && !restrictsNothing(field, value);

  return Object.values(objectOr(value)).some((exposure) => /hidden/i.test(String(exposure)));
}

/** In some clients `tools` stands for all of them, or describes them. Neither is a list of the allowed ones. */
export function dropToolDescriptions(raw: JsonObject): JsonObject {
  const { tools } = raw;
  const describes = Array.isArray(tools) && tools.length > 0 && tools.every(isObject);

  return restrictsNothing("tools", tools) || describes ? { ...raw, tools: undefined } : raw;
}

/**
 * The problem with an unknown key that looks like a restriction.
 * Ignoring it would leave open what the user meant to close. `path` leads to the object that holds it.
 */
export function findMisspelledRestriction(
  key: string,
  holder: JsonObject,
  path: string[] = [],
): Problem | undefined {
  const meant = findRestrictingField(key);
  if (!meant || restrictsNothing(meant, holder[key])) return undefined;

  const summary = `"${[...path, key].join(".")}" is not a known field, and looks like a restriction`;
  const written = findWrittenKey(meant, holder);

  if (written !== key && Object.hasOwn(holder, written))
    return { summary, next: `Move its value into "${meant}", or remove it.` };

  return {
    summary,
    next: `Did you mean "${meant}"?`,
    fix: { label: `rename it to "${meant}"`, patches: [{ path: [...path, key], renameTo: meant }] },
  };
}
