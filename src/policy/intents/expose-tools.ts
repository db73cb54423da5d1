// Changes to the rules for single tools and patterns.
import { getToolEffect } from "../../shared/catalog.ts";
import { isPattern, matchesPattern } from "../../shared/patterns.ts";
import { withExposure } from "../layers.ts";
import { matchAnySpelling, mayOverlap } from "../spelling.ts";
import { findOpenedTools, listPatternRules, removeRules, type TableRule } from "../table.ts";
import type { Exposure, Policy, ToolExposure } from "../types.ts";
import type { Subject } from "./intent.ts";
import { editTable, findEffectiveRules, setTable } from "./table-edits.ts";

/** A pattern that is put ahead of `"*": "hidden"` must not also get ahead of the hiding patterns that follow that rule. */
function moveHidingStarLast(table: ToolExposure, added: string): ToolExposure {
  const patterns = listPatternRules(table).filter(([key]) => key !== added);
  const fromStar = patterns.slice(patterns.findIndex(([key]) => key === "*"));

  // An exposing pattern behind `*` has no effect, and must not get one by this.
  const canMove =
    fromStar[0]?.[0] === "*" && fromStar.every(([, exposure]) => exposure === "hidden");
  if (!canMove || table[added] === "hidden") return table;

  return { ...removeRules(table, (key) => key === "*"), "*": "hidden" };
}

/** The first pattern that matches wins. So a new one goes ahead of those that would keep it from its effect. */
function addPattern(
  server: string,
  table: ToolExposure,
  [pattern, exposure]: TableRule,
): ToolExposure {
  const isInTheWay = (old: string): boolean => {
    if (exposure !== "hidden") return old === "*" && table[old] === "hidden";

    const opened = findOpenedTools(table, old);

    return opened !== undefined && isPattern(opened) && mayOverlap(server, opened, pattern);
  };

  const rules = Object.entries(moveHidingStarLast({ ...table, [pattern]: exposure }, pattern));
  const position = rules.findIndex(([old]) => old === pattern || isInTheWay(old));
  const others = rules.filter(([old]) => old !== pattern);

  return Object.fromEntries(others.toSpliced(position, 0, [pattern, exposure]));
}

/** A tool's own rule would outrank a pattern that hides it, or a rule for its name in another spelling. */
function removeOpenNames(
  { name, tools }: Subject,
  table: ToolExposure,
  hiding: string[],
): ToolExposure {
  const real = new Set(tools.map((tool) => tool.name));
  const match = matchAnySpelling(
    name,
    hiding.filter((key) => isPattern(key) || !real.has(key)),
  );

  return removeRules(table, (key) => {
    const opened = findOpenedTools(table, key);

    return opened !== undefined && !isPattern(opened) && match(opened) !== undefined;
  });
}

function setRules(
  subject: Subject,
  table: ToolExposure,
  keys: string[],
  exposure: Exposure,
): ToolExposure {
  const { patterns = [], names = [] } = Object.groupBy(keys, (key) =>
    isPattern(key) ? "patterns" : "names",
  );
  let next = { ...table, ...Object.fromEntries(names.map((name) => [name, exposure])) };

  if (exposure === "hidden") next = removeOpenNames(subject, next, keys);
  for (const pattern of patterns) next = addPattern(subject.name, next, [pattern, exposure]);

  return next;
}

/** Keeps `directTools` in step, for the clients that read it. */
function updateDirectTools(
  policy: Policy,
  { tools }: Subject,
  keys: string[],
  exposure: Exposure | undefined,
): Policy {
  const { directTools } = policy.exposure;
  if (directTools === undefined) return policy;
  if (directTools === true && (exposure === "direct" || exposure === undefined)) return policy;

  const listed = new Set(directTools === true ? tools.map(({ name }) => name) : directTools || []);
  const names = new Set(keys.filter((key) => !isPattern(key)));
  const next = exposure === "direct" ? listed.union(names) : listed.difference(names);

  return next.size === listed.size
    ? policy
    : withExposure(policy, { ...policy.exposure, directTools: [...next] });
}

/** On a list of read-only tools, exposing a tool that writes exempts it from the read-only check. */
function updateWritingTools(
  policy: Policy,
  subject: Subject,
  keys: string[],
  exposure: Exposure | undefined,
): Policy {
  if (!findEffectiveRules(policy, subject).needsReadOnlyMark) return policy;

  const { writingTools: old = [] } = policy.exposure;
  if (exposure === undefined || exposure === "hidden")
    return setTable(policy, subject, { writingTools: old.filter((tool) => !keys.includes(tool)) });

  const needsException = (key: string): boolean => {
    const named = subject.tools.filter(({ name }) => matchesPattern(key, name));

    return named.length === 0 || named.some((tool) => getToolEffect(tool) !== "read-only");
  };

  return setTable(policy, subject, {
    writingTools: [...new Set([...old, ...keys.filter(needsException)])],
  });
}

export function exposeTools(
  policy: Policy,
  subject: Subject,
  keys: string[],
  exposure: Exposure | undefined,
): Policy {
  const chosen = new Set(keys);
  const edited = editTable(policy, subject, (table) =>
    exposure
      ? setRules(subject, table, keys, exposure)
      : removeRules(table, (key) => chosen.has(key)),
  );

  return updateDirectTools(
    updateWritingTools(edited, subject, keys, exposure),
    subject,
    keys,
    exposure,
  );
}

export function replacePattern(
  policy: Policy,
  subject: Subject,
  pattern: string,
  rule: TableRule,
): Policy {
  return editTable(policy, subject, (table) => {
    const rules = Object.entries({ ...table, [pattern]: rule[1] });

    return Object.fromEntries(rules.map((old) => (old[0] === pattern ? rule : old)));
  });
}

/** Moves a pattern one place up or down among the patterns. */
export function movePattern(
  policy: Policy,
  subject: Subject,
  pattern: string,
  step: -1 | 1,
): Policy {
  return editTable(policy, subject, (table) => {
    const patterns = listPatternRules(table);
    const position = patterns.findIndex(([key]) => key === pattern);

    if (position >= 0)
      patterns.splice(Math.max(0, position + step), 0, ...patterns.splice(position, 1));

    return { ...removeRules(table, isPattern), ...Object.fromEntries(patterns) };
  });
}
