// An entry has one table, one list of each name and one `approveTools`. This fits any policy into those.

import { isDeepStrictEqual } from "node:util";
import { getOwn } from "../../shared/json.ts";
import { isPattern } from "../../shared/patterns.ts";
import {
  attachAllowRules,
  isAllowRule,
  isSameRule,
  listArgumentLayers,
} from "../arguments/layers.ts";
import { createRuleFinder } from "../decide.ts";
import { LIST_FIELDS } from "../fields.ts";
import { asksNothingCoveredBy, canBeExceptionTo } from "../intents/questions.ts";
import {
  createListLayer,
  createQuestionLayer,
  listListLayers,
  listQuestionLayers,
  withExposure,
} from "../layers.ts";
import { createMatcher, listReadings } from "../spelling.ts";
import {
  type ArgumentLayer,
  isException,
  type Layer,
  type ListLayer,
  type Policy,
  type QuestionLayer,
  type ServerTools,
} from "../types.ts";
import { mergeTables } from "./merge-tables.ts";

/** The items of either allow-list that the other allows whole, and the known tools that both allow. */
function intersectLists(first: string[], second: string[], server: ServerTools): string[] {
  const isCoveredBy = (list: string[]): ((item: string) => boolean) => {
    const match = createMatcher(server, list, "allowing");

    return (item) =>
      list.includes(item) ||
      listReadings(server.name, item).every((name) => match(name) !== undefined);
  };
  const items = [
    ...new Set([...first.filter(isCoveredBy(second)), ...second.filter(isCoveredBy(first))]),
  ];

  const [inFirst, inSecond, inItems] = [first, second, items].map((list) =>
    createMatcher(server, list, "allowing"),
  );
  const missing = server.tools
    .map(({ name }) => name)
    .filter((name) => inFirst?.(name) && inSecond?.(name) && !inItems?.(name));

  return [...items, ...missing.filter((name) => !isPattern(name))];
}

function flattenLists(policy: Policy, server: ServerTools): Layer[] {
  const chooseField = ({ field, keeps }: ListLayer): string =>
    getOwn<boolean>(LIST_FIELDS, field) === keeps ? field : keeps ? "includeTools" : "excludeTools";

  return [...Map.groupBy(listListLayers(policy), chooseField)].map(([field, layers]) => {
    const keeps = getOwn<boolean>(LIST_FIELDS, field) === true;
    const lists = layers.map((layer) => layer.items);
    const items = keeps
      ? lists.reduce((all, more) => intersectLists(all, more, server))
      : [...new Set(lists.flat())];

    return createListLayer(field, items, keeps, policy.origin);
  });
}

/** An exception in one list must not end what another list asks for. Those that would are replaced by known names. */
function mergeQuestions(layers: QuestionLayer[], server: ServerTools): string[] {
  const items = [...new Set(layers.flatMap((layer) => layer.items))];
  const questions = items.filter((item) => !isException(item));
  const { kept = [], dropped = [] } = Object.groupBy(items.filter(isException), (item) =>
    layers.every((layer) => asksNothingCoveredBy(layer, item, server.name)) ? "kept" : "dropped",
  );

  const matchDropped = createMatcher(
    server,
    dropped.map((item) => item.slice(1)),
    "exception",
  );
  const finders = layers.map((layer) => createRuleFinder(layer, server));

  // The server may take a tool's read-only mark away, so that mark earns no exception.
  const free = server.tools
    .filter(({ name }) => matchDropped(name) !== undefined && !isPattern(name))
    .filter((tool) =>
      finders.every((findRule) => findRule({ ...tool, annotations: {} })?.access !== "ask"),
    );

  if (questions.length === 0) return [];

  return [
    ...(questions.includes("*") ? ["*"] : questions),
    ...kept,
    ...free.map(({ name }) => `!${name}`),
  ];
}

function flattenQuestions(policy: Policy, server: ServerTools): Layer[] {
  const layers = listQuestionLayers(policy);
  if (layers.length === 0) return [];

  const asking = layers.filter(({ items }) => !items.every(isException));
  const isOneList = asking.every(({ items }) => isDeepStrictEqual(items, asking[0]?.items));
  const items = isOneList ? (asking[0]?.items ?? []) : mergeQuestions(asking, server);

  return [createQuestionLayer(items, policy.origin)];
}

/** In one entry, an allow rule is an exception to all its questions. So it stays only if it was one to each that may ask. */
function flattenArgumentRules(policy: Policy, server: ServerTools): Layer[] {
  const questions = listQuestionLayers(policy);
  const canStay = (layer: ArgumentLayer): boolean =>
    !isAllowRule(layer) ||
    questions.every((asking) => canBeExceptionTo(asking, layer, server.name));

  return listArgumentLayers(policy)
    .filter(canStay)
    .filter((layer, at, all) => all.findIndex((other) => isSameRule(other, layer)) === at);
}

/** The nearest policy that one entry can hold, and that is no looser. */
export function flattenPolicy(policy: Policy, server: ServerTools): Policy {
  const exposure = policy.layers
    .flatMap((layer) => (layer.kind === "table" && !layer.isOwn ? layer.table : []))
    .reduce((merged, table) => mergeTables(server.name, merged, table), policy.exposure);

  const layers = [
    ...flattenLists(policy, server),
    ...flattenQuestions(policy, server),
    ...flattenArgumentRules(policy, server),
  ];

  return attachAllowRules(withExposure({ ...policy, layers }, exposure), () => true);
}
