// Changes to the exposure of single tools and patterns.
import { addNotes, type ChangeSet, type Outcome } from "../../changes/change-set.ts";
import { type Server, type Source, toServerTools } from "../../config/server.ts";
import { readOverridePolicy } from "../../config/stack/restrictions.ts";
import { findExposureLimits, listOtherSpellings, listRuleKeys } from "../../policy/inspect.ts";
import type { Intent } from "../../policy/intents/intent.ts";
import { hasTwoReadings, matchAnySpelling } from "../../policy/spelling.ts";
import type { TableRule } from "../../policy/table.ts";
import type { Exposure } from "../../policy/types.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { isPattern } from "../../shared/patterns.ts";
import { Failure } from "../../shared/problem.ts";
import { quoteShellWord } from "../../shared/shell-quote.ts";
import { findDefinition, getPolicy } from "./edit-rules.ts";
import { planOpenAll } from "./expose-server.ts";
import { noteOverruled } from "./overruled.ts";
import { planIntent } from "./plan-intent.ts";
import type { EditOptions } from "./targets.ts";
import { describeKeys, resolveToolNames } from "./tool-names.ts";

export type PatternChange = { step: -1 | 1 } | { rule: TableRule };

/** The file that has these rules: the project's override, unless it only inherits them. */
function findHolder({ origin, override }: Server, keys: string[]): Source {
  if (!override) return origin.source;

  const written = listRuleKeys(readOverridePolicy(override));
  const isInherited = !origin.source.isTeamFile && !keys.some((key) => written.includes(key));

  return isInherited ? origin.source : override.source;
}

/** On a server called `search`, hiding `search_*` would hide every tool, since each is also `search_NAME`. */
function refuseTwoReadings(server: Server, keys: string[]): void {
  const pattern = keys.find((key) => hasTwoReadings(toServerTools(server), key));
  if (pattern === undefined) return;

  throw new Failure(
    `"${pattern}" is ambiguous: its start could be part of a tool's name, or the server's name`,
    `For the tools whose own names match it, write ${quoteShellWord(`${server.name}/${pattern}`)}.`,
  );
}

function noteInheritedRule(name: string, keys: string[], { loadConfig }: Outcome): string[] {
  const server = findDefinition(loadConfig(), name);
  if (!server?.override || !server.inherited) return [];

  const left = listRuleKeys(server.inherited).find((key) => keys.includes(key));

  return left ? [`${server.origin.source.path} has a rule for ${left} too.`] : [];
}

async function planRuleRemoval(
  context: ConfigContext,
  name: string,
  typed: string[],
  options: EditOptions,
): Promise<ChangeSet> {
  const existing = listRuleKeys(getPolicy(context.server(name)));
  const { keys, caveat, notes } = await resolveToolNames(context, name, typed, existing);

  const server = context.server(name);
  const rules = [...keys, ...listOtherSpellings(getPolicy(server), toServerTools(server), keys)];

  const summary = `Removed the exposure rule for ${describeKeys(name, keys)}${caveat}`;
  const intent: Intent = { kind: "expose-tools", keys: rules, exposure: undefined };
  const changeSet = planIntent(context, name, summary, intent, {
    to: options.to ?? findHolder(server, rules),
  });

  return addNotes(changeSet, (outcome) => [...notes, ...noteInheritedRule(name, rules, outcome)]);
}

/** `typed` are tool names, in any spelling, or patterns. With no exposure, their rules are removed. */
export async function planToolExposure(
  context: ConfigContext,
  name: string,
  typed: string[],
  exposure: Exposure | undefined,
  options: EditOptions,
): Promise<ChangeSet> {
  if (!exposure) return planRuleRemoval(context, name, typed, options);

  const { isHidden, hiddenBy } = findExposureLimits(getPolicy(context.server(name)));
  if (exposure !== "hidden" && typed.includes("*") && (isHidden || hiddenBy))
    return planOpenAll(context, name, exposure, true, options);

  const { keys, caveat, notes } = await resolveToolNames(context, name, typed);
  if (exposure === "hidden") refuseTwoReadings(context.server(name), keys);

  const summary = `Made ${describeKeys(name, keys)} ${exposure}${caveat}`;
  const changeSet = planIntent(
    context,
    name,
    summary,
    { kind: "expose-tools", keys, exposure },
    options,
  );

  const chosen = new Set(keys);
  const matchPattern = matchAnySpelling(name, keys.filter(isPattern));

  return noteOverruled(
    context,
    addNotes(changeSet, () => notes),
    name,
    exposure,
    (tool) => chosen.has(tool.name) || matchPattern(tool.name) !== undefined,
  );
}

/** Moves a pattern rule, or puts another in its place. */
export function planPatternChange(
  context: ConfigContext,
  name: string,
  pattern: string,
  change: PatternChange,
  options: EditOptions,
): ChangeSet {
  const server = context.server(name);
  if ("rule" in change && change.rule[1] === "hidden") refuseTwoReadings(server, [change.rule[0]]);

  const intent: Intent =
    "step" in change
      ? { kind: "move-pattern", pattern, ...change }
      : { kind: "replace-pattern", pattern, ...change };
  const to = options.to ?? findHolder(server, [pattern]);

  return planIntent(context, name, `Changed the pattern rules of ${name}`, intent, { to });
}
