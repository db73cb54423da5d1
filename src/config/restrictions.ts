import type { JsonObject } from "../model/json.ts";
import type { Problem } from "../model/problem.ts";
import { type Asking, askingNames, type Filter, type ToolExposure } from "../model/rules.ts";
import type { Entry, Exposure } from "../model/schema.ts";
import { nearMatches } from "../model/text.ts";

/** Lists of tools, and whether each keeps the ones that it names. */
export const FILTER_FIELDS = {
  excludeTools: false,
  disabledTools: false,
  disabled_tools: false,
  includeTools: true,
  allowedTools: true,
  enabled_tools: true,
  tools: true,
} as const;

const FILTER_NAMES = Object.keys(FILTER_FIELDS) as (keyof typeof FILTER_FIELDS)[];

/** The fields that can keep a tool from running. They are all that a project's override may set. */
export const RESTRICTING_FIELDS = [
  "enabled",
  "disabled",
  "exposure",
  "toolExposure",
  "approveTools",
  ...FILTER_NAMES,
] as const;

export type RestrictingValues = Pick<Entry, (typeof RESTRICTING_FIELDS)[number]>;

/** What one entry says about a server's access and exposure. Undefined is for what it leaves unsaid. */
export interface Restrictions {
  enabled?: boolean | undefined;
  exposure?: Exposure | undefined;
  toolExposure?: ToolExposure | undefined;
  filters: Filter[];
  asking: Asking[];
}

export function readRestrictions(values: RestrictingValues, file: string): Restrictions {
  const { enabled, disabled, exposure, toolExposure, approveTools } = values;
  const saysEither = enabled !== undefined || disabled !== undefined;
  return {
    enabled: saysEither ? enabled !== false && disabled !== true : undefined,
    exposure,
    toolExposure,
    filters: FILTER_NAMES.flatMap((field) => {
      const names = values[field];
      return names ? { field, names, keeps: FILTER_FIELDS[field], file } : [];
    }),
    asking:
      approveTools === undefined
        ? []
        : [{ field: "approveTools", names: askingNames(approveTools), file, isSetting: false }],
  };
}

/** Words that people reach for, which are no slip of ours. */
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
};

const letters = (name: string): string => name.toLowerCase().replace(/[^a-z]/g, "");

/** `tools` is too short to have slips: `roots` would be one. */
const MEANINGS = new Map(
  RESTRICTING_FIELDS.filter((field) => field !== "tools")
    .toReversed()
    .map((field): [string, string] => [letters(field), field]),
);

/** The restricting field that a key is, or was probably meant to be. */
export function restrictingFieldFor(key: string): string | undefined {
  const written = letters(key);
  if (written === "tools") return "tools";
  if (Object.hasOwn(SYNONYMS, written)) return SYNONYMS[written];
  const [nearest] = nearMatches(written, MEANINGS.keys());
  return nearest && MEANINGS.get(nearest);
}

/**
 * The problem with an unknown key that looks like a restriction. Ignoring it would leave open what the user meant to
 * close. `path` leads to the object that holds it.
 */
export function misspelledRestriction(
  key: string,
  holder: JsonObject,
  path: string[] = [],
): Problem | undefined {
  const meant = restrictingFieldFor(key);
  const value = holder[key];
  const restrictsNothing =
    (meant === "enabled" && value === true) || (meant === "disabled" && value === false);
  if (!meant || restrictsNothing) return undefined;
  const summary = `"${[...path, key].join(".")}" is not a known field, and looks like a restriction`;
  const isTaken = Object.keys(holder).some(
    (other) => other !== key && other.toLowerCase() === meant.toLowerCase(),
  );
  if (isTaken) return { summary, next: `Move its value into "${meant}", or remove it.` };
  return {
    summary,
    next: `Did you mean "${meant}"?`,
    fix: { label: `rename it to "${meant}"`, patches: [{ path: [...path, key], renameTo: meant }] },
  };
}
