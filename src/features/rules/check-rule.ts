// Checks a new argument rule against the server's tools, so that a slip is never saved as a rule that holds nothing.
import { tryReadKeys } from "../../config/key-owner.ts";
import type { Server } from "../../config/server.ts";
import { listParameters } from "../../policy/arguments/parameters.ts";
import { findMissingParameter, isAboutTool } from "../../policy/arguments/reach.ts";
import { argumentRuleSchema } from "../../policy/arguments/schema.ts";
import { type ArgumentRule, listTestedParameters } from "../../policy/arguments/types.ts";
import { filterNamedTools } from "../../policy/spelling.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { holdsRecognizableKey, SHORTEST_KEY } from "../../secrets/mask.ts";
import { getToolEffect, type Tool } from "../../shared/catalog.ts";
import { isPattern } from "../../shared/patterns.ts";
import { Failure, UsageFailure } from "../../shared/problem.ts";
import { didYouMean, shorten } from "../../shared/text.ts";
import { resolveToolNames } from "./tool-names.ts";

export interface CheckedRule {
  /** One for each tool that the typed name stands for, as the server spells it. */
  rules: ArgumentRule[];
  notes: string[];
}

/** Throws for a rule that would make its server invalid. */
function checkRuleForm(rule: ArgumentRule): void {
  const [issue] = argumentRuleSchema.safeParse(rule).error?.issues ?? [];
  if (!issue) return;

  const subject = issue.path.length > 0 ? `"${issue.path.slice(-2).join(" ")}"` : "A rule";

  throw new UsageFailure(`${subject} ${issue.message}`, "Nothing was changed.");
}

/** A rule is plain text in a config file, and the model is told of it. */
function refuseSecret({ places }: ConfigContext, rule: ArgumentRule): void {
  const storedKeys = tryReadKeys(places);
  const storedValues = storedKeys instanceof Failure ? [] : storedKeys.map(({ value }) => value);
  const text = JSON.stringify([rule.when, rule.unless]);

  const hasStoredKey = storedValues.some(
    (value) => value && value.length >= SHORTEST_KEY && text.includes(value),
  );
  if (!hasStoredKey && !holdsRecognizableKey(rule)) return;

  throw new Failure(
    "The rule holds a key, which the model and anyone with the file could then read",
    "Nothing was changed. Match only how such keys start, as in 'content glob *ghp_*'.",
  );
}

/** `tool` is a name or a pattern. */
export function listMatchingTools({ name, catalog }: Server, tool: string): Tool[] {
  const tools = catalog?.tools ?? [];
  if (!isPattern(tool)) return tools.filter((each) => each.name === tool);

  const matching = new Set(
    filterNamedTools(
      name,
      tool,
      tools.map((each) => each.name),
    ),
  );

  return tools.filter((each) => matching.has(each.name));
}

function findParameterFailure(server: Server, rule: ArgumentRule): Failure | undefined {
  const tools = listMatchingTools(server, rule.tool);
  const canJudge = (tool: Tool): boolean =>
    isPattern(rule.tool) ? isAboutTool(rule, tool) : findMissingParameter(rule, tool) === undefined;
  if (tools.length === 0 || tools.some(canJudge)) return undefined;

  const names = new Set(
    tools.flatMap(({ inputSchema }) => listParameters(inputSchema).map(({ name }) => name)),
  );
  const tested = listTestedParameters(rule);
  const missing = tested.find((name) => !names.has(name)) ?? tested.join('" together with "');

  const summary = isPattern(rule.tool)
    ? `No tool of ${server.name} that matches ${rule.tool} has a parameter "${missing}"`
    : `${server.name}/${rule.tool} has no parameter "${missing}"`;
  const choices =
    names.size > 0 ? `Choose from: ${shorten([...names].join(", "), 300)}.` : "It has none.";

  return new Failure(summary, didYouMean(missing, names) ?? choices);
}

/** Whoever keeps `write_file` out of a folder will want to know that `edit_file` can still get in. */
function describeOtherWays({ catalog }: Server, rule: ArgumentRule): string[] {
  if (rule.access === "allow" || isPattern(rule.tool)) return [];

  const others = (catalog?.tools ?? [])
    .filter((tool) => tool.name !== rule.tool && getToolEffect(tool) !== "read-only")
    .filter((tool) => isAboutTool({ ...rule, tool: "*" }, tool))
    .map(({ name }) => name);
  if (others.length === 0) return [];

  return [
    `The rule doesn't cover these tools, which take the same parameter: ${shorten(others.join(", "), 200)}.`,
  ];
}

/** Starts no server, so it can run at each key that the user types. */
export function checkRuleAgainstKnownTools(server: Server, rule: ArgumentRule): void {
  checkRuleForm(rule);

  const failure = findParameterFailure(server, rule);
  if (failure) throw failure;
}

export async function checkRule(
  context: ConfigContext,
  name: string,
  typed: ArgumentRule,
): Promise<CheckedRule> {
  checkRuleForm(typed);
  refuseSecret(context, typed);

  const { keys, caveat, notes } = await resolveToolNames(context, name, [typed.tool]);
  const rules = keys.map((tool) => ({ ...typed, tool }));
  const findFailure = (): Failure | undefined =>
    rules.map((rule) => findParameterFailure(context.server(name), rule)).find(Boolean);

  // The cached schemas may be out of date.
  if (findFailure()) await context.refresh(name).catch(() => {});

  const failure = findFailure();
  if (failure) throw failure;

  const unchecked = caveat ? [`The rule is unchecked, as the tools of ${name} aren't known.`] : [];
  const otherWays = rules.flatMap((rule) => describeOtherWays(context.server(name), rule));

  return { rules, notes: [...unchecked, ...notes, ...otherWays] };
}
