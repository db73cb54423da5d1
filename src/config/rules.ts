import { effectOf, type Tool } from "../shared/catalog.ts";
import { mapValues, own } from "../shared/json.ts";
import { isPattern, matchesPattern } from "../shared/patterns.ts";
import type { Exposure } from "./schema.ts";
import { ruleFinder } from "./spelling.ts";

export type ToolExposure = Record<string, Exposure>;

/** A server's `exposure`, and the exceptions to it. */
export interface ExposureRules {
  exposure?: Exposure | undefined;
  toolExposure: ToolExposure;
}

/** A list such as `excludeTools`. No other rule makes an exception to one. */
export interface Filter {
  /** As it is written. */
  field: string;
  names: string[];
  /** It keeps the tools that it names, and hides the rest. */
  keeps: boolean;
  /** Absent in the entry that defines the server. */
  file?: string | undefined;
}

/** One `approveTools`. A tool asks first when any of them says so. */
export interface Asking {
  field: string;
  /** Names, patterns, "writes", and exceptions that start with `!`. */
  names: string[];
  file: string;
  /** It is in the file's `settings`, not in the server's entry. */
  isSetting: boolean;
  /** A setting that a value in the server's own entry would take the place of. */
  isFallback?: boolean;
}

export const WRITES = "writes";

export const isException = (name: string): boolean => name.startsWith("!");

/** The rules that are patterns, in the order they are tried. */
export function patternRules<T>(rules: Record<string, T>): [pattern: string, exposure: T][] {
  return Object.entries(rules).filter(([key]) => isPattern(key));
}

export const hidingKeys = (rules: ToolExposure): string[] =>
  Object.keys(rules).filter((key) => rules[key] === "hidden");

export const openingKeys = (rules: ToolExposure): string[] =>
  Object.keys(rules).filter((key) => rules[key] !== "hidden");

/** The same rules, with the tools that they expose at another exposure. */
export const movedTo = (exposure: Exposure, rules: ToolExposure): ToolExposure =>
  mapValues(rules, (old) => (old === "hidden" ? old : exposure));

/** The server is hidden, so only the tools that its rules list reach the model. */
export const listsExceptions = ({ exposure, toolExposure }: ExposureRules): boolean =>
  exposure === "hidden" && openingKeys(toolExposure).length > 0;

/** A tool that appears later stays hidden. The rule `"*": "hidden"` marks a list that has lost its last tool. */
export function isAllowList(rules: ExposureRules): boolean {
  const rest = rules.toolExposure["*"];
  return rest ? rest === "hidden" && rules.exposure === "hidden" : listsExceptions(rules);
}

/**
 * Finds the key in `toolExposure` that decides for a tool: its name, or else the first pattern. A rule that hides counts
 * in any spelling, and one that exposes only as the server spells it, so a slip never opens a tool.
 */
export function exposureRuleFinder(
  server: string,
  rules: ToolExposure,
): (tool: string) => string | undefined {
  const hiddenByName = ruleFinder(
    server,
    hidingKeys(rules).filter((key) => !isPattern(key)),
  );
  const patterns = patternRules(rules).map(([key, exposure]) => ({
    key,
    matches:
      exposure === "hidden"
        ? ruleFinder(server, [key])
        : (tool: string) => matchesPattern(key, tool),
  }));
  return (tool) =>
    own(rules, tool) && !isPattern(tool)
      ? tool
      : (hiddenByName(tool) ?? patterns.find(({ matches }) => matches(tool))?.key);
}

/** Finds the item of an `approveTools` list that makes a tool ask first. */
export function askingRuleFinder(
  server: string,
  names: string[],
): (tool: Tool) => string | undefined {
  const exceptions = new Set(
    names
      .filter(isException)
      .map((name) => name.slice(name.startsWith(`!${server}/`) ? server.length + 2 : 1)),
  );
  const excepting = [...exceptions].filter(isPattern);
  const finds = ruleFinder(
    server,
    names.filter((name) => !isException(name)),
  );
  const coversWrites = names.includes(WRITES);
  return (tool) => {
    if (exceptions.has(tool.name) || excepting.some((each) => matchesPattern(each, tool.name)))
      return undefined;
    return (
      finds(tool.name) ?? (coversWrites && effectOf(tool) !== "read-only" ? WRITES : undefined)
    );
  };
}

/** `approveTools` as a list, however it is written. */
export function askingNames(value: boolean | string | string[]): string[] {
  if (typeof value === "boolean") return value ? ["*"] : [];
  const names = [value].flat();
  // Exceptions alone can only mean "all but these".
  return names.length > 0 && names.every(isException) ? ["*", ...names] : names;
}

/** The exposure that most of an allow-list's tools have. */
export function listedExposure({ toolExposure }: ExposureRules): Exposure {
  const groups = [...Map.groupBy(openingKeys(toolExposure), (key) => toolExposure[key])];
  return groups.sort(([, a], [, b]) => b.length - a.length)[0]?.[0] ?? "codemode";
}
