// The one decision on whether a tool may run, must ask first, or is refused.

import { getToolEffect, isVisibleTo, type Tool } from "../shared/catalog.ts";
import { type ArgumentJudgement, createArgumentJudge } from "./arguments/judge.ts";
import type { CallFacts } from "./arguments/types.ts";
import { isOwnLayer, restrictsSomething } from "./layers.ts";
import { explainArgumentRule, explainRule, type Reason } from "./reason.ts";
import { createMatcher } from "./spelling.ts";
import type { ArgumentLayer, Layer, Policy, QuestionLayer, Rule, ServerTools } from "./types.ts";

export type Decision =
  /** It has a reason when an argument rule lets it past a question. */
  | { access: "allow"; because?: Reason }
  /** `askingRules` are all the argument rules that ask about the call. */
  | { access: "ask"; because: Reason; askingRules?: ArgumentLayer[] }
  | { access: "refuse"; because: Reason };

/** A server can keep a tool for its app, or from it. Every other caller gets what the model gets. */
export type Audience = "model" | "app";

/** Without a call, it gives the tool's own access, and leaves the argument rules out. */
export type Decider = (tool: Tool, call?: CallFacts) => Decision;

const ALLOW: Decision = { access: "allow" };

const isSameKind = (a: Rule, b: Rule | undefined): boolean =>
  a.access === b?.access &&
  a.spelling === b.spelling &&
  a.writesOnly === b.writesOnly &&
  a.isDefault === b.isDefault;

/** Neighbours that differ only in their tool are indexed together, so thousands of names cost one look-up. */
export function createRuleFinder(
  { rules }: Layer,
  server: ServerTools,
): (tool: Tool) => Rule | undefined {
  const groups: Rule[][] = [];

  for (const rule of rules) {
    const last = groups.at(-1);

    if (last && isSameKind(rule, last[0])) last.push(rule);
    else groups.push([rule]);
  }

  const indexed = groups.map((group) => {
    const first = group[0] as Rule;
    const patterns = group.map(({ tool }) => tool);

    return { first, match: createMatcher(server, patterns, first.spelling) };
  });

  return (tool) => {
    for (const { first, match } of indexed) {
      if (first.writesOnly && getToolEffect(tool) === "read-only") continue;

      const pattern = match(tool.name);
      if (pattern !== undefined) return { ...first, tool: pattern };
    }

    return undefined;
  };
}

/** Several layers can refuse one tool. The user is told first of the one that their own exposure rules can't change. */
function rankLayer(layer: Layer): number {
  if (layer.kind === "list") return 0;
  if (layer.kind === "questions") return 4;
  if (isOwnLayer(layer)) return 2;

  return layer.scope === "entry" ? 3 : 1;
}

interface Question {
  layer: QuestionLayer;
  rule: Rule;
}

/** An allow rule is an exception to some questions only. It never beats a rule that asks or refuses. */
function decideByArguments(
  questions: Question[],
  { restricting, findException }: ArgumentJudgement,
): Decision {
  const refusing = restricting.find(({ layer }) => layer.rule.access === "refuse");
  if (refusing) return { access: "refuse", because: explainArgumentRule(refusing) };

  if (restricting[0])
    return {
      access: "ask",
      because: explainArgumentRule(restricting[0]),
      askingRules: restricting.map(({ layer }) => layer),
    };

  let decision = ALLOW;

  for (const { layer, rule } of questions) {
    const exception = findException(layer.allowRules);
    if (!exception?.applies) {
      const doubt = layer.isUntrusted ? undefined : exception?.doubt;

      return { access: "ask", because: { ...explainRule(layer, rule), ...(doubt && { doubt }) } };
    }

    if (decision === ALLOW) decision = { access: "allow", because: explainArgumentRule(exception) };
  }

  return decision;
}

/** Make one for a whole list of tools, since it indexes the rules first. */
export function createDecider(
  policy: Policy,
  server: ServerTools,
  audience: Audience = "model",
): Decider {
  const judgeArguments = createArgumentJudge(policy, server);
  const layers = policy.layers
    .filter((layer) => layer.kind !== "argument")
    .filter(restrictsSomething)
    .sort((a, b) => rankLayer(a) - rankLayer(b))
    .map((layer) => ({ layer, findRule: createRuleFinder(layer, server) }));

  return (tool, call) => {
    if (!isVisibleTo(audience, tool))
      return { access: "refuse", because: { kind: "audience", audience } };

    const questions: Question[] = [];

    for (const { layer, findRule } of layers) {
      const rule = findRule(tool);

      if (rule?.access === "refuse") return { access: "refuse", because: explainRule(layer, rule) };
      if (rule?.access === "ask" && layer.kind === "questions") questions.push({ layer, rule });
    }

    if (call && judgeArguments) return decideByArguments(questions, judgeArguments(tool, call));

    const [first] = questions;

    return first ? { access: "ask", because: explainRule(first.layer, first.rule) } : ALLOW;
  };
}

/** Each call is decided several times, so a policy's rules are indexed once for each list of tools. */
const deciders = new WeakMap<Policy, { server: ServerTools; decider: Decider }>();

export function decide(
  policy: Policy,
  server: ServerTools,
  tool: Tool,
  audience: Audience = "model",
  call?: CallFacts,
): Decision {
  if (audience === "app") return createDecider(policy, server, audience)(tool, call);

  const known = deciders.get(policy);
  const isCurrent = known?.server.name === server.name && known.server.tools === server.tools;
  const decider = isCurrent ? known.decider : createDecider(policy, server);

  if (!isCurrent) deciders.set(policy, { server, decider });

  return decider(tool, call);
}
