// The steps that every change to an entry's `toolExposure` shares.
import { isDeepStrictEqual } from "node:util";
import { applyOverride } from "../combine.ts";
import { withExposure } from "../layers.ts";
import { mayOverlap } from "../spelling.ts";
import { hasListedTools, listOpeningKeys, listPatternRules, removeRules } from "../table.ts";
import type { ExposureRules, Policy, ToolExposure } from "../types.ts";
import type { Subject } from "./intent.ts";

export type Table = Pick<ExposureRules, "toolExposure" | "inherits">;

/** The rules in force with this entry, and without any that is laid over it. */
export const findEffectiveRules = (policy: Policy, { name, inherited }: Subject): ExposureRules =>
  (inherited ? applyOverride(name, inherited, policy) : policy).exposure;

/**
 * The table that the entry has, or that an override's first rule is added to.
 * A copy of a rule that exposes would name its tool, and so keep it open after the user has hidden it.
 * So those rules are inherited. The hiding ones are copied for Pi's built-in support, unless one has an exception.
 */
export function findStartingTable(
  { exposure }: Policy,
  { name, inherited, tools }: Subject,
): Table {
  if (exposure.hasTable || !inherited)
    return { toolExposure: exposure.toolExposure, inherits: exposure.inherits ?? false };

  const { toolExposure } = inherited.exposure;
  const opening = listOpeningKeys(toolExposure);
  if (opening.length === 0) return { toolExposure, inherits: false };

  const real = new Set(tools.map((tool) => tool.name));
  const hasException = (key: string): boolean =>
    !real.has(key) && opening.some((other) => mayOverlap(name, key, other));

  return {
    toolExposure: removeRules(
      toolExposure,
      (key) => toolExposure[key] !== "hidden" || hasException(key),
    ),
    inherits: true,
  };
}

/** The entry's rules, with any that it inherits written out. */
export function listAllRules(policy: Policy, subject: Subject): ToolExposure {
  const { toolExposure, inherits } = findStartingTable(policy, subject);

  return inherits ? findEffectiveRules(policy, subject).toolExposure : toolExposure;
}

/** The override's rules are followed by those of an allow-list that it inherits. */
export function inheritsAllowList(policy: Policy, subject: Subject): boolean {
  if (!subject.inherited || !hasListedTools(subject.inherited.exposure)) return false;

  const movesList = (policy.exposure.exposure ?? "hidden") !== "hidden";

  return movesList || findStartingTable(policy, subject).inherits === true;
}

/** Without its last tool, an allow-list would be a server that is merely hidden, which any exposure opens whole. */
export const hideRestIfNoneListed = (table: ToolExposure): ToolExposure =>
  listOpeningKeys(table).length > 0 ? table : { ...table, "*": "hidden" };

/** An override that had no table gets one only if this differs from what it would start with. */
export function setTable(policy: Policy, subject: Subject, change: Partial<ExposureRules>): Policy {
  const start = findStartingTable(policy, subject);
  const old = { ...policy.exposure, ...start };
  const next = { ...old, ...change };

  const describe = (rules: ExposureRules): unknown => [
    rules.toolExposure,
    listPatternRules(rules.toolExposure),
    rules.inherits === true,
    rules.needsReadOnlyMark === true,
    rules.writingTools ?? [],
  ];

  return isDeepStrictEqual(describe(old), describe(next))
    ? policy
    : withExposure(policy, { ...next, hasTable: true });
}

export function editTable(
  policy: Policy,
  subject: Subject,
  edit: (table: ToolExposure) => ToolExposure,
): Policy {
  const isOwnList =
    hasListedTools(findEffectiveRules(policy, subject)) && !inheritsAllowList(policy, subject);
  if (!isOwnList)
    return setTable(policy, subject, {
      toolExposure: edit(findStartingTable(policy, subject).toolExposure),
    });

  // A list that the override makes of inherited rules can lose its last tool too, so it is written out.
  return setTable(policy, subject, {
    toolExposure: hideRestIfNoneListed(edit(listAllRules(policy, subject))),
    inherits: false,
  });
}
