import { isDeepStrictEqual } from "node:util";
import { isPattern, matchesPattern } from "../../shared/patterns.ts";
import { isSameRule } from "../arguments/layers.ts";
import { removeLayers } from "../combine.ts";
import { createRuleFinder } from "../decide.ts";
import { createQuestionLayer, listQuestionLayers, restrictsSomething } from "../layers.ts";
import {
  matchAnySpelling,
  mayOverlap,
  removeServerPrefix,
  removeServerSlash,
} from "../spelling.ts";
import {
  type ArgumentLayer,
  isException,
  type Policy,
  type QuestionLayer,
  type ServerTools,
  WRITES,
} from "../types.ts";
import type { QuestionScope, Subject } from "./intent.ts";

/** "writes" takes the place of "every tool". Tools that are asked about by name stay so. */
const addWrites = (items: string[]): string[] => [
  WRITES,
  ...items.filter((item) => item !== "*" && !isException(item)),
];

function addTools(items: string[], keys: string[], server: string): string[] {
  const match = matchAnySpelling(server, keys);

  const isEnded = (exception: string): boolean => {
    if (isPattern(exception)) return keys.some((key) => mayOverlap(server, exception, key));

    return (
      match(removeServerPrefix(server, exception)) !== undefined || match(exception) !== undefined
    );
  };
  const kept = items.filter((item) => !isException(item) || !isEnded(item.slice(1)));

  return kept.includes("*") ? kept : [...kept, ...keys];
}

export function addQuestions(
  items: string[],
  scope: QuestionScope,
  withWrites: boolean,
  server: string,
): string[] {
  if (scope === "all") return ["*"];
  if (scope === WRITES) return addWrites(items);

  return addTools(withWrites ? addWrites(items) : items, scope, server);
}

/** Takes the items for these tools and patterns off a list. An item that another tool needs stays. */
function removeItems(items: string[], keys: string[], { name, tools }: ServerTools): string[] {
  const chosen = new Set(keys);
  const findItem = matchAnySpelling(
    name,
    items.filter((item) => !isPattern(item) && !isException(item)),
  );

  const needed = new Set(
    tools.filter((tool) => !chosen.has(tool.name)).map((tool) => findItem(tool.name)),
  );
  const going = new Set([...keys, ...keys.map(findItem)]).difference(needed);

  return items.filter((item) => item === WRITES || !going.has(item));
}

/** The names and patterns that these items would still ask about. */
export function filterStillAsked(items: string[], keys: string[], server: ServerTools): string[] {
  const findRule = createRuleFinder(
    createQuestionLayer(items, { file: "", scope: "entry" }),
    server,
  );
  const known = new Map(server.tools.map((tool) => [tool.name, tool]));

  return keys.filter((key) => {
    const tool = isPattern(key) ? undefined : known.get(key);
    if (tool) return findRule(tool)?.access === "ask";

    return items.some(
      (item) => item === WRITES || (!isException(item) && mayOverlap(server.name, item, key)),
    );
  });
}

/** Takes the scope off an entry's list, and adds exceptions for what wider items still cover. */
export function removeQuestions(
  items: string[],
  scope: QuestionScope,
  server: ServerTools,
): string[] {
  if (scope === "all") return [];
  if (scope === WRITES) return items.filter((item) => item !== WRITES);

  const rest = removeItems(items, scope, server);

  return [...rest, ...filterStillAsked(rest, scope, server).map((key) => `!${key}`)];
}

/** Whether ending the questions of this scope has anything to do in this layer. */
export function asksInScope(
  layer: QuestionLayer,
  scope: QuestionScope,
  server: ServerTools,
): boolean {
  const { items } = layer;

  if (!restrictsSomething(layer)) return false;
  if (scope === "all") return true;
  if (scope === WRITES) return items.includes(WRITES) || items.includes("*");

  return (
    scope.some((key) => items.includes(key)) || filterStillAsked(items, scope, server).length > 0
  );
}

/** No exception can stand for "the tools that write", so only the item itself can be taken off a list. */
export const canEndWrites = ({ items }: QuestionLayer): boolean => !items.includes("*");

/** A list of exceptions alone would mean "all but these". */
export const tidyItems = (items: string[]): string[] =>
  items.every(isException) ? [] : [...new Set(items)];

/** A setting's items, without those for the other servers that there are. */
export function listItemsAbout(
  { items }: QuestionLayer,
  server: string,
  isServer: (name: string) => boolean,
): string[] {
  return tidyItems(
    items.filter((item) => {
      const owner = /^!?(.*?)\//.exec(item)?.[1] ?? server;

      return owner === server || !isServer(owner);
    }),
  );
}

/** An entry's first list starts from the setting whose place it takes. */
export function editQuestions(
  policy: Policy,
  { fallbackItems = [] }: Subject,
  edit: (items: string[]) => string[],
): Policy {
  const old = listQuestionLayers(policy)[0]?.items ?? fallbackItems;
  const items = tidyItems(edit(old));
  if (isDeepStrictEqual(items, old)) return policy;

  // The setting's items came with the entry's `neverAsk` as exceptions, so that field has done its job.
  const neverAsk = fallbackItems.length > 0 ? undefined : policy.neverAsk;
  const others = removeLayers({ ...policy, neverAsk }, ({ kind }) => kind === "questions");

  // With no value at all, the setting would apply again.
  if (items.length === 0 && fallbackItems.length === 0) return others;

  return { ...others, layers: [...others.layers, createQuestionLayer(items, policy.origin)] };
}

/** Whether this layer asks about none of the tools of another layer's exception. */
export function asksNothingCoveredBy(
  { items }: QuestionLayer,
  exception: string,
  server: string,
): boolean {
  const tools = removeServerSlash(server, exception.slice(1));
  const { exceptions = [], questions = [] } = Object.groupBy(items, (item) =>
    isException(item) ? "exceptions" : "questions",
  );

  if (exceptions.some((item) => matchesPattern(removeServerSlash(server, item.slice(1)), tools)))
    return true;

  return !questions.some((item) => item === WRITES || mayOverlap(server, item, tools));
}

/** Whether it frees no call to let this allow rule be an exception to these questions. */
export const canBeExceptionTo = (
  questions: QuestionLayer,
  allowRule: ArgumentLayer,
  server: string,
): boolean =>
  questions.allowRules?.some((rule) => isSameRule(rule, allowRule)) ||
  asksNothingCoveredBy(questions, `!${allowRule.rule.tool}`, server);
