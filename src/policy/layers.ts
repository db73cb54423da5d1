// Makes a layer from each way of writing rules.
import { isPattern } from "../shared/patterns.ts";
import { QUESTIONS_FIELD } from "./fields.ts";
import {
  isSavedKey,
  listHidingKeys,
  listOpeningKeys,
  listPatternRules,
  removeRules,
} from "./table.ts";
import {
  type ExposureRules,
  isException,
  type Layer,
  type LayerOrigin,
  type ListLayer,
  type Policy,
  type QuestionLayer,
  type Rule,
  WRITES,
} from "./types.ts";

const REFUSE_THE_REST: Rule = { tool: "*", spelling: "any", access: "refuse", isDefault: true };

const allowExactly = (tool: string): Rule => ({ tool, spelling: "exact", access: "allow" });
const refuse = (tool: string): Rule => ({ tool, spelling: "any", access: "refuse" });

const pickOrigin = ({ file, scope, isUntrusted }: LayerOrigin): LayerOrigin => ({
  file,
  scope,
  isUntrusted,
});

/** Names come first, then the patterns in their order, and then the server's `exposure`. */
export function createTableLayers(
  table: ExposureRules,
  origin: LayerOrigin,
  isOwn: boolean,
): Layer[] {
  const { exposure, needsReadOnlyMark, writingTools = [] } = table;
  const toolExposure = removeRules(table.toolExposure, isSavedKey);
  const isName = (key: string): boolean => !isPattern(key);
  const shared = { ...pickOrigin(origin), field: "toolExposure", isOwn };

  const rules = [
    ...listOpeningKeys(toolExposure).filter(isName).map(allowExactly),
    ...listHidingKeys(toolExposure).filter(isName).map(refuse),
    ...listPatternRules(toolExposure).map(([key, value]) =>
      value === "hidden" ? refuse(key) : allowExactly(key),
    ),
    ...(exposure === "hidden" ? [REFUSE_THE_REST] : []),
  ];
  const layers: Layer[] = [{ ...shared, kind: "table", table, rules }];

  if (needsReadOnlyMark) {
    const refuseWrites: Rule = { tool: "*", spelling: "any", writesOnly: true, access: "refuse" };

    layers.push({
      ...shared,
      kind: "read-only",
      rules: [...writingTools.map(allowExactly), refuseWrites],
    });
  }

  return layers;
}

export function createListLayer(
  field: string,
  items: string[],
  keeps: boolean,
  origin: LayerOrigin,
): ListLayer {
  const rules: Rule[] = keeps
    ? [
        ...items.map((tool): Rule => ({ tool, spelling: "allowing", access: "allow" })),
        REFUSE_THE_REST,
      ]
    : items.map((tool) => ({ tool, spelling: "widest", access: "refuse" }));

  return { ...pickOrigin(origin), kind: "list", field, items, keeps, rules };
}

/** An exception wins wherever it stands in the list. */
export function createQuestionLayer(
  items: string[],
  origin: LayerOrigin,
  field: string = QUESTIONS_FIELD,
): QuestionLayer {
  const { exceptions = [], questions = [] } = Object.groupBy(items, (item) =>
    isException(item) ? "exceptions" : "questions",
  );

  const rules: Rule[] = [
    ...exceptions.map(
      (item): Rule => ({ tool: item.slice(1), spelling: "exception", access: "allow" }),
    ),
    ...questions
      .filter((item) => item !== WRITES)
      .map((tool): Rule => ({ tool, spelling: "any", access: "ask" })),
  ];

  if (questions.includes(WRITES))
    rules.push({ tool: "*", spelling: "any", writesOnly: true, access: "ask" });

  return { ...pickOrigin(origin), kind: "questions", field, items, rules };
}

/** The same questions and exceptions, with other items. */
export const withQuestionItems = (layer: QuestionLayer, items: string[]): QuestionLayer => ({
  ...layer,
  ...createQuestionLayer(items, layer, layer.field),
});

/** False for a layer that only allows, or whose exception `*` comes before anything else. */
export function restrictsSomething({ rules }: Layer): boolean {
  const decisive = rules.find(({ access, tool }) => access !== "allow" || tool === "*");

  return decisive !== undefined && decisive.access !== "allow";
}

export const isOwnLayer = (layer: Layer): boolean => "isOwn" in layer && layer.isOwn;

export const listQuestionLayers = ({ layers }: Policy): QuestionLayer[] =>
  layers.filter((layer) => layer.kind === "questions");

export const listListLayers = ({ layers }: Policy): ListLayer[] =>
  layers.filter((layer) => layer.kind === "list");

/** The policy with other exposure rules, and the layers that go with them. */
export function withExposure(
  policy: Policy,
  exposure: ExposureRules,
  origin: LayerOrigin = policy.origin,
): Policy {
  const others = policy.layers.filter((layer) => !isOwnLayer(layer));

  return { ...policy, exposure, layers: [...others, ...createTableLayers(exposure, origin, true)] };
}

/** A policy that has only these layers, and says nothing else. */
export function createPolicy(origin: LayerOrigin, layers: Layer[] = [], enabled?: boolean): Policy {
  return { origin, enabled, layers, exposure: { toolExposure: {} } };
}
