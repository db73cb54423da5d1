// Finds the tools for which some calls are freer under one policy than under another.
// Two conditions count as one only if they are written alike, so any other change is taken to free some call.

import type { Tool } from "../../shared/catalog.ts";
import { getOrCreate } from "../../shared/get-or-create.ts";
import { createRuleFinder } from "../decide.ts";
import { listQuestionLayers } from "../layers.ts";
import type { Access, ArgumentLayer, Policy, ServerTools } from "../types.ts";
import { createArgumentRuleFinder, getConditionKey, listArgumentLayers } from "./layers.ts";

/** What decides for one tool's calls. */
export interface CallRules {
  /** The tool's access, whatever its arguments. */
  access: Access;
  restricting: ArgumentLayer[];
  /** For each layer that asks about the tool, its exceptions. */
  exceptions: ArgumentLayer[][];
}

export function createCallRulesReader(
  policy: Policy,
  server: ServerTools,
): (tool: Tool, access: Access) => CallRules {
  const findRules = createArgumentRuleFinder(listArgumentLayers(policy), server);
  const questions = listQuestionLayers(policy).map((layer) => ({
    allowRules: layer.allowRules ?? [],
    findRule: createRuleFinder(layer, server),
  }));

  const known = new Map<ArgumentLayer[], Map<string, CallRules>>();

  // Tools that the policy treats alike get the same object.
  return (tool, access) => {
    const rules = findRules(tool.name);
    const asks = questions.map(({ findRule }) => findRule(tool)?.access === "ask");
    const byAccess = getOrCreate(known, rules, () => new Map<string, CallRules>());

    return getOrCreate(byAccess, `${access} ${asks}`, () => {
      const own = new Set(rules);

      return {
        access,
        restricting: rules.filter(({ rule }) => rule.access !== "allow"),
        exceptions: questions
          .filter((_, at) => asks[at])
          .map(({ allowRules }) => allowRules.filter((layer) => own.has(layer))),
      };
    });
  };
}

const asksAlways = ({ exceptions }: CallRules): boolean =>
  exceptions.some((rules) => rules.length === 0);

const toConditionSet = (layers: ArgumentLayer[]): Set<string> =>
  new Set(layers.map(getConditionKey));

function findEndedRule(before: CallRules, after: CallRules): ArgumentLayer | undefined {
  const restricted = toConditionSet(after.restricting);
  const refused = toConditionSet(after.restricting.filter(({ rule }) => rule.access === "refuse"));

  return before.restricting.find((old) =>
    old.rule.access === "ask"
      ? !asksAlways(after) && !restricted.has(getConditionKey(old))
      : !refused.has(getConditionKey(old)),
  );
}

/** A call runs unasked only if each layer has an exception for it. So one layer with no new exception is enough. */
function findNewException(before: CallRules, after: CallRules): ArgumentLayer | undefined {
  for (const old of before.exceptions.map(toConditionSet)) {
    const added = after.exceptions.map((rules) =>
      rules.find((layer) => !old.has(getConditionKey(layer))),
    );

    if (added.every((layer) => layer !== undefined) && added[0]) return added[0];
  }

  return undefined;
}

const verdicts = new WeakMap<CallRules, WeakMap<CallRules, ArgumentLayer | undefined>>();

/** The rule whose end, or whose arrival, frees some of the tool's calls. */
export function findFreeingRule(before: CallRules, after: CallRules): ArgumentLayer | undefined {
  if (before.access === "refuse" || after.access === "refuse") return undefined;

  const known = getOrCreate(verdicts, before, () => new WeakMap());

  return getOrCreate(
    known,
    after,
    () => findEndedRule(before, after) ?? findNewException(before, after),
  );
}
