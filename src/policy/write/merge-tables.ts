// Makes one `toolExposure` of two, so that it hides what either hides.
import { isPattern, matchesPattern } from "../../shared/patterns.ts";
import { mayOverlap } from "../spelling.ts";
import { createKeyFinder, listPatternRules, type TableRule } from "../table.ts";
import type { Exposure, ExposureRules, ToolExposure } from "../types.ts";

/** Undefined stands for the server's own exposure. */
type OrderedPattern = [pattern: string, exposure: Exposure | undefined];

const listOrderedPatterns = ({ exposure, toolExposure }: ExposureRules): OrderedPattern[] => [
  ...listPatternRules(toolExposure),
  ["*", exposure === "hidden" ? exposure : undefined],
];

/** Whether every name that the second pattern matches is matched by the first. */
const covers = (wide: string, narrow: string): boolean => matchesPattern(wide, narrow);

/**
 * The rules for the tools of one open pattern of the first table, with the second table applied to them.
 * No pattern stands for "matches both" when neither covers the other. Those tools are left to the stricter rule.
 */
function narrowPattern(
  server: string,
  [pattern, exposure]: OrderedPattern,
  second: OrderedPattern[],
): OrderedPattern[] {
  const rules: OrderedPattern[] = [];

  for (const [other, otherExposure] of second) {
    if (otherExposure === "hidden") {
      // A rule that hides is read in every spelling, so this pattern would hide more than it exposed.
      if (covers(other, pattern))
        return pattern === "*" ? [...rules, [pattern, "hidden"]] : [...rules, [other, "hidden"]];
      if (mayOverlap(server, pattern, other)) rules.push([other, "hidden"]);
    } else if (covers(other, pattern)) {
      return [...rules, [pattern, exposure ?? otherExposure]];
    } else if (covers(pattern, other)) {
      rules.push([other, exposure ?? otherExposure]);
    }
  }

  return rules;
}

function mergePatterns(
  server: string,
  first: ExposureRules,
  second: ExposureRules,
): OrderedPattern[] {
  const others = listOrderedPatterns(second);
  const merged = new Map<string, Exposure | undefined>();

  for (const rule of listOrderedPatterns(first)) {
    const [pattern, exposure] = rule;

    for (const [key, value] of exposure === "hidden"
      ? [rule]
      : narrowPattern(server, rule, others)) {
      // A wider rule that hides must wait until the first table's later patterns have had their turn.
      const wouldShadowLaterPatterns = key === "*" && pattern !== "*";

      if (wouldShadowLaterPatterns) merged.set(pattern, "hidden");
      else if (!merged.has(key) || (value === "hidden" && key !== "*")) merged.set(key, value);
    }

    if (merged.has("*")) break;
  }

  return [...merged];
}

function mergeNames(server: string, first: ExposureRules, second: ExposureRules): ToolExposure {
  const createLookup = ({
    exposure,
    toolExposure,
  }: ExposureRules): ((name: string) => Exposure | undefined) => {
    const findKey = createKeyFinder(server, toolExposure);

    return (name) =>
      toolExposure[findKey(name) ?? ""] ?? (exposure === "hidden" ? exposure : undefined);
  };
  const [inFirst, inSecond] = [createLookup(first), createLookup(second)];

  const names = Object.keys({ ...first.toolExposure, ...second.toolExposure }).filter(
    (key) => !isPattern(key),
  );

  return Object.fromEntries(
    names.map((name): TableRule => {
      const exposures = [inFirst(name), inSecond(name)];

      return [
        name,
        exposures.includes("hidden") ? "hidden" : (exposures[0] ?? exposures[1] ?? "codemode"),
      ];
    }),
  );
}

function mergeReadOnly(first: ExposureRules, second: ExposureRules): Partial<ExposureRules> {
  const lists = [first, second].flatMap(({ needsReadOnlyMark, writingTools = [] }) =>
    needsReadOnlyMark ? [writingTools] : [],
  );
  const isInAll = (tool: string): boolean =>
    lists.every((list) => list.some((item) => covers(item, tool)));

  if (lists.length === 0) return {};

  return { needsReadOnlyMark: true, writingTools: [...new Set(lists.flat())].filter(isInAll) };
}

/** Where both tables give a tool an exposure, the first one's counts. */
export function mergeTables(
  server: string,
  first: ExposureRules,
  second: ExposureRules,
): ExposureRules {
  const isHidden = first.exposure === "hidden" || second.exposure === "hidden";
  const patterns = mergePatterns(server, first, second);
  const names = mergeNames(server, first, second);

  const hasStarRule = [first, second].some(({ toolExposure }) => Object.hasOwn(toolExposure, "*"));
  const isImplied = ([key, value]: OrderedPattern): boolean =>
    value === undefined || (key === "*" && value === "hidden" && isHidden && !hasStarRule);

  const usual = [second.exposure, first.exposure].find((each) => each && each !== "hidden");
  const written = patterns.filter((rule) => !isImplied(rule)) as TableRule[];

  return {
    ...first,
    ...mergeReadOnly(first, second),
    exposure: isHidden ? "hidden" : usual,
    toolExposure: { ...names, ...Object.fromEntries(written) },
    directTools: second.directTools ?? first.directTools,
  };
}
