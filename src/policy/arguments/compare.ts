// Finds the tools for which some calls are freer under one policy than under another.
// Two conditions count as one only if they are written alike, so any other change is taken to free some call.
import type { Tool } from "../../shared/catalog.ts";
import { createRuleFinder } from "../decide.ts";
import { listQuestionLayers } from "../layers.ts";
import {
  type Access,
  type ArgumentLayer,
  isStricter,
  type Policy,
  type ServerTools,
} from "../types.ts";
import { createArgumentRuleFinder, hasSameCondition, listArgumentLayers } from "./layers.ts";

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

  return (tool, access) => {
    const rules = findRules(tool.name);

    return {
      access,
      restricting: rules.filter(({ rule }) => rule.access !== "allow"),
      exceptions: questions
        .filter(({ findRule }) => findRule(tool)?.access === "ask")
        .map(({ allowRules }) => allowRules.filter((layer) => rules.includes(layer))),
    };
  };
}

const asksAlways = ({ exceptions }: CallRules): boolean =>
  exceptions.some((rules) => rules.length === 0);

function isStillEnforced(old: ArgumentLayer, after: CallRules): boolean {
  if (old.rule.access === "ask" && asksAlways(after)) return true;

  return after.restricting.some(
    (layer) => !isStricter(old.rule.access, layer.rule.access) && hasSameCondition(old, layer),
  );
}

/** The rule whose end, or whose arrival, frees some of the tool's calls. */
export function findFreeingRule(before: CallRules, after: CallRules): ArgumentLayer | undefined {
  if (before.access === "refuse" || after.access === "refuse") return undefined;

  const ended = before.restricting.find((layer) => !isStillEnforced(layer, after));
  if (ended) return ended;

  // A call runs unasked only if each layer has an exception for it. So one layer with no new exception is enough.
  for (const old of before.exceptions) {
    const added = after.exceptions.map((rules) =>
      rules.find((layer) => !old.some((each) => hasSameCondition(each, layer))),
    );

    if (added.every((layer) => layer !== undefined) && added[0]) return added[0];
  }

  return undefined;
}
