// Finds the tools that two policies decide differently, also among tools that the server doesn't have yet.

import type { Tool } from "../shared/catalog.ts";
import { isPattern } from "../shared/patterns.ts";
import { createCallRulesReader, findFreeingRule } from "./arguments/compare.ts";
import { listArgumentLayers } from "./arguments/layers.ts";
import { createDecider, type Decision } from "./decide.ts";
import { ANY_NAME, isForAnotherServer, removeServerPrefix, removeServerSlash } from "./spelling.ts";
import {
  type Access,
  type ArgumentLayer,
  isEnabled,
  isStricter,
  type Policy,
  type Rule,
  type ServerTools,
} from "./types.ts";

export type PolicyDifference =
  | { kind: "switch" | "resources" }
  /** There are too many patterns to try, so any tool may be freer. */
  | { kind: "unsure" }
  | { kind: "tool"; tool: Tool; isKnown: boolean; before: Decision; after: Decision }
  /** Only some of the tool's calls differ, because of this argument rule. */
  | { kind: "calls"; tool: Tool; isKnown: boolean; layer: ArgumentLayer };

export interface Comparison {
  looser: PolicyDifference[];
  stricter: PolicyDifference[];
}

const MOST_PAIRS = 10_000;

export const createProbeTool = (name: string, readOnlyHint: boolean): Tool => ({
  name,
  inputSchema: {},
  annotations: { readOnlyHint },
  tokens: 0,
  fingerprint: "",
  declarable: true,
});

const listRules = ({ layers }: Policy): Rule[] => layers.flatMap(({ rules }) => rules);

/** The patterns over tools' own names that the rules may mean. */
function listBareNames(server: string, rules: Rule[]): string[] {
  return rules
    .filter(({ tool }) => !isForAnotherServer(server, tool))
    .flatMap(({ tool }) => [removeServerSlash(server, tool), removeServerPrefix(server, tool)]);
}

/** The rules between the start and the end that both sides share. */
function findChangedRules(before: Rule[], after: Rule[]): Rule[] {
  const isSame = (a: Rule | undefined, b: Rule | undefined): boolean =>
    a?.tool === b?.tool && a?.access === b?.access;
  const shortest = Math.min(before.length, after.length);
  let start = 0;
  let end = 0;

  while (start < shortest && isSame(before[start], after[start])) start++;
  while (end < shortest - start && isSame(before.at(-1 - end), after.at(-1 - end))) end++;

  return [...before.slice(start, before.length - end), ...after.slice(start, after.length - end)];
}

/** A name for each rule, and one for each pair of patterns, which can meet as `drop_*` and `*_row` do. */
function generateProbeNames(
  before: Policy,
  after: Policy,
  server: string,
): { names: string[]; isComplete: boolean } {
  const all = [
    ...new Set(["*", ...listBareNames(server, [...listRules(before), ...listRules(after)])]),
  ];
  const patterns = all.filter(isPattern);

  const patternRules = (policy: Policy): Rule[] =>
    listRules(policy).filter(({ tool }) => isPattern(tool));
  const changed = new Set(
    listBareNames(server, findChangedRules(patternRules(before), patternRules(after))),
  );
  const isComplete = changed.size * patterns.length <= MOST_PAIRS;

  const pairs = isComplete
    ? [...changed].flatMap((a) => patterns.flatMap((b) => [a + b, b + a]))
    : [];
  const names = [...all, ...pairs].map((pattern) => pattern.replace(/\*+/g, ANY_NAME));

  return { names: [...new Set(names)], isComplete };
}

const rankResources = ({ resources }: Policy): number =>
  resources === undefined ? 1 : resources ? 0 : 2;

/** `newName` is the server's name under the second policy. When unsure, it answers that the second is looser. */
export function comparePolicies(
  before: Policy,
  after: Policy,
  server: ServerTools,
  newName: string = server.name,
): Comparison {
  const comparison: Comparison = { looser: [], stricter: [] };
  const add = (isLooser: boolean, example: PolicyDifference): void => {
    comparison[isLooser ? "looser" : "stricter"].push(example);
  };

  if (isEnabled(before) !== isEnabled(after)) add(isEnabled(after), { kind: "switch" });
  if (rankResources(before) !== rankResources(after))
    add(rankResources(after) < rankResources(before), { kind: "resources" });

  const { names, isComplete } = generateProbeNames(before, after, server.name);
  const known = new Set(server.tools);
  const imagined = names.flatMap((name) => [
    createProbeTool(name, true),
    createProbeTool(name, false),
  ]);

  const decideBefore = createDecider(before, server);
  const decideAfter = createDecider(after, { ...server, name: newName });

  const hasArgumentRules = [before, after].some((policy) => listArgumentLayers(policy).length > 0);
  const readBefore = createCallRulesReader(before, server);
  const readAfter = createCallRulesReader(after, { ...server, name: newName });

  const compareCalls = (tool: Tool, was: Access, is: Access): void => {
    const [old, next] = [readBefore(tool, was), readAfter(tool, is)];
    const [freeing, binding] = [findFreeingRule(old, next), findFreeingRule(next, old)];
    const isKnown = known.has(tool);

    if (freeing) add(true, { kind: "calls", tool, isKnown, layer: freeing });
    if (binding) add(false, { kind: "calls", tool, isKnown, layer: binding });
  };

  for (const tool of [...known, ...imagined]) {
    const [was, is] = [decideBefore(tool), decideAfter(tool)];

    if (was.access !== is.access)
      add(isStricter(was.access, is.access), {
        kind: "tool",
        tool,
        isKnown: known.has(tool),
        before: was,
        after: is,
      });

    if (hasArgumentRules) compareCalls(tool, was.access, is.access);
  }

  if (!isComplete) add(true, { kind: "unsure" });

  return comparison;
}
