// An entry's `toolExposure`, which is a table of names and patterns.
import { getOwn, mapValues } from "../shared/json.ts";
import { isPattern, matchesPattern } from "../shared/patterns.ts";
import { type Matcher, matchAnySpelling } from "./spelling.ts";
import type { Exposure, ExposureRules, ToolExposure } from "./types.ts";

// These are keys of the table, and not fields, because `pi mcp` rejects an override that has any other field.
// To Pi they are rules for tools that don't exist.
const INHERITS = "(inherit the rest)";
const NOT_READ_ONLY = "(not read-only)";
const EVEN_IF_IT_WRITES = "(even if it writes) ";
const WAS_LISTED = "(was listed) ";

export type TableRule = [key: string, exposure: Exposure];

/** Takes the marker keys out of a table as it is written. */
export function parseTable(written: ToolExposure | undefined): ExposureRules {
  const { [INHERITS]: inherits, [NOT_READ_ONLY]: notReadOnly, ...rest } = written ?? {};
  const isWritingTool = (key: string): boolean => key.startsWith(EVEN_IF_IT_WRITES);

  return {
    toolExposure: removeRules(rest, isWritingTool),
    hasTable: written !== undefined,
    inherits: inherits !== undefined,
    needsReadOnlyMark: notReadOnly === "hidden",
    writingTools: Object.keys(rest)
      .filter(isWritingTool)
      .map((key) => key.slice(EVEN_IF_IT_WRITES.length)),
  };
}

/** Undefined when the entry needs no `toolExposure`. */
export function printTable(rules: ExposureRules): ToolExposure | undefined {
  const { toolExposure, hasTable, inherits, needsReadOnlyMark, writingTools = [] } = rules;
  const table = { ...toolExposure };

  if (inherits) table[INHERITS] = "codemode";
  if (needsReadOnlyMark) table[NOT_READ_ONLY] = "hidden";
  for (const tool of writingTools) table[EVEN_IF_IT_WRITES + tool] = "codemode";

  return hasTable || Object.keys(table).length > 0 ? table : undefined;
}

export const removeRules = (
  table: ToolExposure,
  isRemoved: (key: string) => boolean,
): ToolExposure => Object.fromEntries(Object.entries(table).filter(([key]) => !isRemoved(key)));

/** In the order in which they are tried. */
export const listPatternRules = (table: ToolExposure): TableRule[] =>
  Object.entries(table).filter(([key]) => isPattern(key));

export const listHidingKeys = (table: ToolExposure): string[] =>
  Object.keys(table).filter((key) => table[key] === "hidden");

export const listOpeningKeys = (table: ToolExposure): string[] =>
  Object.keys(table).filter((key) => table[key] !== "hidden");

/** The same rules, with the tools that they expose at another exposure. */
export const moveOpenRules = (table: ToolExposure, exposure: Exposure): ToolExposure =>
  mapValues(table, (old) => (old === "hidden" ? old : exposure));

/** While an allow-list is hidden whole, each of its rules is kept in its place as a "saved" key, which matches no tool. */
export const isSavedKey = (key: string): boolean => key.startsWith(WAS_LISTED);

export const hasSavedRules = ({ toolExposure }: ExposureRules): boolean =>
  Object.keys(toolExposure).some(isSavedKey);

/** The name or pattern that a key exposes, now or once it is restored. Undefined for a key that hides. */
export function findOpenedTools(table: ToolExposure, key: string): string | undefined {
  if (isSavedKey(key)) return key.slice(WAS_LISTED.length);

  return table[key] === "hidden" ? undefined : key;
}

export function saveOpenRules(table: ToolExposure): ToolExposure {
  return Object.fromEntries(
    Object.entries(table).map(([key, exposure]): TableRule => {
      return [exposure === "hidden" ? key : WAS_LISTED + key, "hidden"];
    }),
  );
}

/** A rule that the user has written since, for the same key, wins over the saved one. */
export function restoreSavedRules(table: ToolExposure, exposure: Exposure): ToolExposure {
  // As the last pattern, `*` only repeats that the server is hidden.
  const endsWithStar = listPatternRules(table).at(-1)?.[0] === "*";
  const current = removeRules(table, (key) => key === "*" && endsWithStar);

  return Object.fromEntries(
    Object.entries(current).flatMap((rule): TableRule[] => {
      if (!isSavedKey(rule[0])) return [rule];

      const key = rule[0].slice(WAS_LISTED.length);

      return Object.hasOwn(current, key) ? [] : [[key, exposure]];
    }),
  );
}

/** The server is hidden, so only the tools that its table lists reach the model. */
export const hasListedTools = ({ exposure, toolExposure }: ExposureRules): boolean =>
  exposure === "hidden" && listOpeningKeys(toolExposure).length > 0;

/** A tool that appears later stays hidden. The rule `"*": "hidden"` marks a list that has lost its last tool. */
export function isAllowListTable(rules: ExposureRules): boolean {
  const rest = rules.toolExposure["*"];

  return rest ? rest === "hidden" && rules.exposure === "hidden" : hasListedTools(rules);
}

export const hidesEveryTool = (rules: ExposureRules): boolean =>
  rules.exposure === "hidden" && !hasListedTools(rules);

/** Finds the key that decides for a tool: its name, or else the first pattern. */
export function createKeyFinder(server: string, table: ToolExposure): Matcher {
  const hiddenNames = listHidingKeys(table).filter((key) => !isPattern(key));
  const matchHiddenName = matchAnySpelling(server, hiddenNames);

  const patterns = listPatternRules(table).map(([key, exposure]) => ({
    key,
    matches:
      exposure === "hidden"
        ? matchAnySpelling(server, [key])
        : (tool: string) => matchesPattern(key, tool),
  }));

  return (tool) => {
    if (getOwn(table, tool) && !isPattern(tool)) return tool;

    return matchHiddenName(tool) ?? patterns.find(({ matches }) => matches(tool))?.key;
  };
}
