// Argument rules as parts of a policy. Each rule is a layer of its own, so their order doesn't matter.
// An allow rule restricts nothing as a layer. It takes effect through the questions that it is attached to.
import { getOrCreate } from "../../shared/get-or-create.ts";
import { isObject } from "../../shared/json.ts";
import { isExactNumber } from "../../shared/long-integers.ts";
import { createMatcher, matchAnySpelling } from "../spelling.ts";
import type {
  ArgumentLayer,
  Layer,
  LayerOrigin,
  Policy,
  QuestionLayer,
  ServerTools,
} from "../types.ts";
import { makeFoldersAbsolute } from "./folders.ts";
import type { ArgumentRule } from "./types.ts";

export const ARGUMENT_RULES_FIELD = "argumentRules";

export function createArgumentLayer(
  rule: ArgumentRule,
  { file, scope, isUntrusted, project }: LayerOrigin,
): ArgumentLayer {
  const { tool, access } = rule;
  const spelling = access === "allow" ? "exception" : "any";

  return {
    file,
    scope,
    isUntrusted,
    project,
    kind: "argument",
    field: ARGUMENT_RULES_FIELD,
    rule,
    rules: [{ tool, spelling, access }],
  };
}

export const listArgumentLayers = ({ layers }: Policy): ArgumentLayer[] =>
  layers.filter((layer) => layer.kind === "argument");

export const isAllowRule = (layer: Layer): layer is ArgumentLayer =>
  layer.kind === "argument" && layer.rule.access === "allow";

/** The rule in a form that means the same in any file. */
export const toPortableRule = ({ rule, project }: ArgumentLayer): ArgumentRule =>
  project === undefined ? rule : makeFoldersAbsolute(rule, project);

const conditionKeys = new WeakMap<ArgumentLayer, string>();

const sortKeys = (_: string, value: unknown): unknown =>
  isObject(value) && !isExactNumber(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;

/** The same text for two rules whose tests are written alike, in whatever order. */
export const getConditionKey = (layer: ArgumentLayer): string =>
  getOrCreate(conditionKeys, layer, () => {
    const { when, unless } = toPortableRule(layer);

    return JSON.stringify({ when, unless }, sortKeys);
  });

const hasSameCondition = (a: ArgumentLayer, b: ArgumentLayer): boolean =>
  getConditionKey(a) === getConditionKey(b);

export const isSameRule = (a: ArgumentLayer, b: ArgumentLayer): boolean =>
  a.rule.tool === b.rule.tool && a.rule.access === b.rule.access && hasSameCondition(a, b);

/** Makes the policy's allow rules exceptions to those of its questions that `isExceptionTo` chooses. */
export function attachAllowRules(
  policy: Policy,
  isExceptionTo: (rule: ArgumentLayer, questions: QuestionLayer) => boolean,
): Policy {
  const all = policy.layers.filter(isAllowRule);
  if (all.length === 0) return policy;

  const attach = (layer: QuestionLayer): QuestionLayer => ({
    ...layer,
    allowRules: all.filter((rule) => isExceptionTo(rule, layer)),
  });

  return {
    ...policy,
    layers: policy.layers.map((layer) => (layer.kind === "questions" ? attach(layer) : layer)),
  };
}

/**
 * Finds the rules that are about a tool. Rules that name their tools alike share one look-up.
 * Tools with the same rules get the same list, so that a caller can work on each list once. It must not be changed.
 */
export function createArgumentRuleFinder(
  layers: ArgumentLayer[],
  server: ServerTools,
): (tool: string) => ArgumentLayer[] {
  const groups = Map.groupBy(layers, (layer) => `${isAllowRule(layer)} ${layer.rule.tool}`);
  const matchers = [...groups].map(([key, group]) => {
    const { tool, spelling } = (group[0] as ArgumentLayer).rules[0] as Layer["rules"][number];

    return { key, group, match: createMatcher(server, [tool], spelling) };
  });
  const matchAny = matchAnySpelling(
    server.name,
    layers.map(({ rule }) => rule.tool),
  );

  const lists = new Map<string, ArgumentLayer[]>();

  return (tool) => {
    const matching =
      matchAny(tool) === undefined ? [] : matchers.filter(({ match }) => match(tool) !== undefined);

    return getOrCreate(lists, JSON.stringify(matching.map(({ key }) => key)), () => {
      const found = new Set(matching.flatMap(({ group }) => group));

      return layers.filter((layer) => found.has(layer));
    });
  };
}
