// What a new version of a server does to its tools.

import { isDeepStrictEqual } from "node:util";
import { createReviewKeyBuilder } from "../../config/review/reviewed-tools.ts";
import type { ServerConfig } from "../../config/server.ts";
import { createDecider } from "../../policy/decide.ts";
import { createStatusJudge } from "../../policy/exposure.ts";
import { canBeEscapedByRenaming } from "../../policy/inspect.ts";
import {
  findFreedSuccessors,
  type RestrictedTool,
  type Succession,
} from "../../policy/review/renames.ts";
import { type Access, isStricter, type Policy } from "../../policy/types.ts";
import { type Catalog, getToolEffect, type Tool } from "../../shared/catalog.ts";
import { objectOr } from "../../shared/json.ts";
import {
  escapeControls,
  firstLine,
  formatTokens,
  type Line,
  plural,
  shorten,
  withTone,
} from "../../shared/text.ts";

export interface ToolChanges {
  /** False when the old version's tools are not known, so that all count as added. */
  isCompared: boolean;
  tools: { name: string; change: "added" | "removed" | "changed"; details: string[] }[];
  unchanged: number;
  /** Tools that may have escaped a restriction, for example because they have a new name or label. */
  escaping: string[];
  /** For each of those, a key for every restricted tool that has gone, and that it may stand for. */
  successions: { tool: string; reviewKeys: string[] }[];
  hasNewInstructions: boolean;
  /** The cost of all its tools. */
  tokens: [before: number, after: number];
  /** The cost of the tools that are in each request. */
  directTokens: [before: number, after: number];
}

const ACCESS_WORDS: Record<Access, string> = {
  allow: "runs unasked",
  ask: "asks first",
  refuse: "hidden",
};

type GetAccess = (tool: Tool) => Access;
type ToolChange = ToolChanges["tools"][number];

const listParameters = (tool: Tool): Set<string> =>
  new Set(Object.keys(objectOr(tool.inputSchema.properties)));

function describeParameterChanges(old: Tool, next: Tool): string {
  const before = listParameters(old);
  const after = listParameters(next);
  const added = [...after.difference(before)].map((name) => `+${name}`);
  const removed = [...before.difference(after)].map((name) => `-${name}`);

  return ["parameters", ...added, ...removed].join(" ");
}

const describeTransition = (before: string, after: string): string[] =>
  before === after ? [] : [`${before} → ${after}`];

const pickLabels = ({ title, annotations, _meta }: Tool): unknown => [title, annotations, _meta];

function listDifferences(old: Tool, next: Tool, getAccess: GetAccess): string[] {
  const differences = [
    ...describeTransition(getToolEffect(old), getToolEffect(next)),
    ...describeTransition(ACCESS_WORDS[getAccess(old)], ACCESS_WORDS[getAccess(next)]),
  ];

  if (!isDeepStrictEqual(old.inputSchema, next.inputSchema))
    differences.push(describeParameterChanges(old, next));
  if (old.description !== next.description) differences.push("description");
  if (!isDeepStrictEqual(old.outputSchema, next.outputSchema)) differences.push("output");
  if (differences.length > 0) return differences;

  return isDeepStrictEqual(pickLabels(old), pickLabels(next)) ? [] : ["labels"];
}

function describeAddedTool(tool: Tool, access: Access): ToolChange {
  const details = [getToolEffect(tool), ACCESS_WORDS[access], firstLine(tool.description)];

  return { name: tool.name, change: "added", details };
}

function describeRemovedTool({ name }: Tool, access: Access): ToolChange {
  const details = access === "allow" ? [] : [`your rule: ${ACCESS_WORDS[access]}`];

  return { name, change: "removed", details };
}

/** The tools that may have escaped one of this policy's restrictions, by a new name, label or parameter. */
function findEscapingTools(
  server: string,
  policy: Policy,
  before: Catalog | undefined,
  { tools }: Catalog,
): Succession[] {
  const decide = createDecider(policy, { name: server, tools });

  // Without the old list, any allowed tool may be one that a rule used to name.
  if (!before)
    return canBeEscapedByRenaming(policy)
      ? tools
          .filter((tool) => decide(tool).access === "allow")
          .map((tool) => ({ tool, earlier: [] }))
      : [];

  const oldByName = new Map(before.tools.map((tool) => [tool.name, tool]));
  const newNames = new Set(tools.map(({ name }) => name));
  const maySucceed = ({ tool: old }: RestrictedTool, { name }: Tool): boolean =>
    old.name === name || (!newNames.has(old.name) && !oldByName.has(name));

  const relabelled = tools.filter((tool) =>
    isStricter(decide(oldByName.get(tool.name) ?? tool).access, decide(tool).access),
  );

  return [
    ...findFreedSuccessors(policy, { name: server, tools }, before.tools, maySucceed),
    ...relabelled.map((tool) => ({ tool, earlier: [] })),
  ];
}

const sumTokens = (tools: Tool[]): number => tools.reduce((sum, { tokens }) => sum + tokens, 0);

/** Compares two versions' tools. The same rules apply to both, since an update changes no rule. */
export function compareToolVersions(
  server: string,
  config: ServerConfig,
  before: Catalog | undefined,
  after: Catalog,
  policiesElsewhere: Policy[] = [],
): ToolChanges {
  const judgeTool = createStatusJudge(config.policy, { name: server, tools: after.tools });
  const getAccess = (tool: Tool): Access => judgeTool(tool).access;
  const isDirect = (tool: Tool): boolean => judgeTool(tool).exposure === "direct";

  const oldTools = before?.tools ?? [];
  const oldByName = new Map(oldTools.map((tool) => [tool.name, tool]));
  const newNames = new Set(after.tools.map(({ name }) => name));

  const added = after.tools.filter(({ name }) => !oldByName.has(name));
  const removed = [...oldByName.values()].filter(({ name }) => !newNames.has(name));
  const changed = after.tools.flatMap((tool): ToolChange[] => {
    const old = oldByName.get(tool.name);
    const details = old ? listDifferences(old, tool, getAccess) : [];

    return details.length > 0 ? [{ name: tool.name, change: "changed", details }] : [];
  });

  const escaping = [config.policy, ...policiesElsewhere].flatMap((policy) =>
    findEscapingTools(server, policy, before, after),
  );
  const buildReviewKey = createReviewKeyBuilder();

  return {
    isCompared: before !== undefined,
    tools: [
      ...added.map((tool) => describeAddedTool(tool, getAccess(tool))),
      ...removed.map((tool) => describeRemovedTool(tool, getAccess(tool))),
      ...changed,
    ],
    unchanged: after.tools.length - added.length - changed.length,
    escaping: [...new Set(escaping.map(({ tool }) => tool.name))],
    successions: escaping.map(({ tool, earlier }) => ({
      tool: tool.name,
      reviewKeys: earlier
        .filter((old) => !newNames.has(old.tool.name))
        .map((old) => buildReviewKey(old.tool.name, old.file)),
    })),
    hasNewInstructions: before !== undefined && before.instructions !== after.instructions,
    tokens: [sumTokens(oldTools), sumTokens(after.tools)],
    directTokens: [sumTokens(oldTools.filter(isDirect)), sumTokens(after.tools.filter(isDirect))],
  };
}

const CHANGE_STYLES = {
  added: ["+", "good"],
  removed: ["-", "bad"],
  changed: ["~", "warn"],
} as const;

function describeCost([before, after]: [number, number]): string {
  if (before === after) return `${formatTokens(after)}, as before`;

  const delta = `${after > before ? "+" : "-"}${Math.abs(after - before)}`;

  return `${formatTokens(before)} → ${formatTokens(after)} (${delta})`;
}

function describeEscapingTools(names: string[]): Line {
  const list = shorten(escapeControls(names.join(" or ")), 200);

  return [withTone("warn", `A tool that you restricted may now be free of that rule, as ${list}.`)];
}

function summarizeChanges({
  isCompared,
  tools,
  unchanged,
  tokens,
  directTokens,
}: ToolChanges): string[] {
  if (!isCompared)
    return [
      `The old version's tools are not known. The new one has ${plural(tools.length, "tool")}.`,
      `Tokens in each request: ${formatTokens(directTokens[1])}; if all were direct: ${formatTokens(tokens[1])}`,
    ];

  const groups = Object.groupBy(tools, ({ change }) => change);
  const counts = Object.entries(groups).map(([change, group]) => `${group.length} ${change}`);

  return [
    `Tools: ${[...counts, `${unchanged} unchanged`].join(", ")}`,
    `Tokens in each request: ${describeCost(directTokens)}`,
    `Tokens if all were direct: ${describeCost(tokens)}`,
  ];
}

function formatToolChange({ name, change, details }: ToolChange): Line {
  const [sign, tone] = CHANGE_STYLES[change];
  const detailText = shorten(escapeControls(details.filter(Boolean).join(" · ")), 160);

  return [withTone(tone, `${sign} ${escapeControls(name)}`), detailText ? `  ${detailText}` : ""];
}

export function describeToolChanges(changes: ToolChanges): Line[] {
  const lines: Line[] = summarizeChanges(changes);

  if (changes.escaping.length > 0) lines.unshift(describeEscapingTools(changes.escaping));
  if (changes.hasNewInstructions) lines.push("Its instructions to the model have changed.");

  return [...lines, ...changes.tools.map(formatToolChange)];
}
