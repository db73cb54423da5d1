import { type JsonObject, own } from "../shared/json.ts";
import type { Problem } from "../shared/problem.ts";
import { nearMatches } from "../shared/text.ts";
import { type Asking, askingNames, type Filter, type ToolExposure } from "./rules.ts";
import { type Entry, type Exposure, exposureSchema } from "./schema.ts";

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

/**
 * In a project's `toolExposure`, this key lets the server's own rules follow the project's. It is a key because `pi mcp`
 * rejects an override with any other field.
 */
export const INHERITS = "(inherit the rest)";

/** What one entry says about a server's access and exposure. Undefined is for what it leaves unsaid. */
export interface Restrictions {
  enabled?: boolean | undefined;
  exposure?: Exposure | undefined;
  toolExposure?: ToolExposure | undefined;
  /** Its `toolExposure` has the key `INHERITS`. */
  inherits?: boolean;
  filters: Filter[];
  asking: Asking[];
}

export function readRestrictions(values: RestrictingValues, file: string): Restrictions {
  const { enabled, disabled, exposure, toolExposure, approveTools } = values;
  const { [INHERITS]: marker, ...rules } = toolExposure ?? {};
  const saysEither = enabled !== undefined || disabled !== undefined;
  return {
    enabled: saysEither ? enabled !== false && disabled !== true : undefined,
    exposure,
    toolExposure: toolExposure && rules,
    inherits: marker !== undefined,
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
  // JSON has no comments, so people switch a field off with `_` or `//` before its name.
  if (!/^\s*[a-z]/i.test(key)) return undefined;
  const written = letters(key);
  if (written === "tools") return "tools";
  if (Object.hasOwn(SYNONYMS, written)) return SYNONYMS[written];
  const [nearest] = nearMatches(written, MEANINGS.keys());
  return nearest && MEANINGS.get(nearest);
}

/** Whether this value of a restricting field leaves every tool as free as no value would. */
export function restrictsNothing(field: string, value: unknown): boolean {
  if (field === "enabled") return value === true;
  if (field === "exposure") return (exposureSchema.safeParse(value).data ?? "hidden") !== "hidden";
  if (own<boolean>(FILTER_FIELDS, field)) return value === true || value === "*";
  const isEmpty = typeof value === "object" && Object.keys(value ?? {}).length === 0;
  return value === false || value === "never" || isEmpty;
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
  if (!meant || restrictsNothing(meant, holder[key])) return undefined;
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
