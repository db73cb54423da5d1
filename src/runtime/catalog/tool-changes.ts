// What a new version of a server does to its tools.

import { isDeepStrictEqual } from "node:util";
import type { ServerConfig } from "../../config/server.ts";
import { createStatusJudge } from "../../policy/exposure.ts";
import { canBeEscapedByRenaming } from "../../policy/inspect.ts";
import { ACCESSES, type Access } from "../../policy/types.ts";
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
  /** Tools that may have slipped a restriction: by a new label, by a new name, or since the old ones are not known. */
  escaping: string[];
  hasNewInstructions: boolean;
  /** Before and after: of all its tools, and of those that are in each request. */
  tokens: [number, number];
  directTokens: [number, number];
}

const ACCESS_WORDS: Record<Access, string> = {
  allow: "runs unasked",
  ask: "asks first",
  refuse: "hidden",
};

function parameterChanges(old: Tool, next: Tool): string[] {
  if (isDeepStrictEqual(old.inputSchema, next.inputSchema)) return [];
  const namesOf = (tool: Tool): Set<string> =>
    new Set(Object.keys(objectOr(tool.inputSchema.properties)));
  const [before, after] = [namesOf(old), namesOf(next)];
  const named = [
    ...[...after.difference(before)].map((name) => `+${name}`),
    ...[...before.difference(after)].map((name) => `-${name}`),
  ];
  return [`parameters ${named.join(" ")}`.trim()];
}

function differences(old: Tool, next: Tool, accessOf: (tool: Tool) => Access): string[] {
  const moved = (read: (tool: Tool) => string): string[] =>
    read(old) === read(next) ? [] : [`${read(old)} → ${read(next)}`];
  const known = [
    ...moved(getToolEffect),
    ...moved((tool) => ACCESS_WORDS[accessOf(tool)]),
    ...parameterChanges(old, next),
    ...(old.description === next.description ? [] : ["description"]),
    ...(isDeepStrictEqual(old.outputSchema, next.outputSchema) ? [] : ["output"]),
  ];
  const rest = ({ title, annotations, _meta }: Tool): unknown => [title, annotations, _meta];
  return known.length > 0 || isDeepStrictEqual(rest(old), rest(next)) ? known : ["labels"];
}

/** Both lists are judged by the same rules, which an update doesn't touch. */
export function toolChanges(
  server: string,
  config: ServerConfig,
  before: Catalog | undefined,
  after: Catalog,
): ToolChanges {
  const judgeTool = createStatusJudge(config.policy, { name: server, tools: after.tools });
  const accessOf = (tool: Tool): Access => judgeTool(tool).access;
  const old = new Map(before?.tools.map((tool) => [tool.name, tool]));
  const kept = new Set(after.tools.map(({ name }) => name));
  const added = after.tools
    .filter(({ name }) => !old.has(name))
    .map((tool) => ({
      name: tool.name,
      change: "added" as const,
      details: [getToolEffect(tool), ACCESS_WORDS[accessOf(tool)], firstLine(tool.description)],
    }));
  const gone = [...old.values()].filter(({ name }) => !kept.has(name));
  const removed = gone.map((tool) => ({
    name: tool.name,
    change: "removed" as const,
    details: accessOf(tool) === "allow" ? [] : [`your rule: ${ACCESS_WORDS[accessOf(tool)]}`],
  }));
  const changed = after.tools.flatMap((tool) => {
    const was = old.get(tool.name);
    const details = was ? differences(was, tool, accessOf) : [];
    return details.length > 0 ? { name: tool.name, change: "changed" as const, details } : [];
  });
  const strictness = (tools: Tool[]): number =>
    tools.reduce((most, tool) => Math.max(most, ACCESSES.indexOf(accessOf(tool))), 0);
  const reads = (tool: Tool): boolean => getToolEffect(tool) === "read-only";
  const [ofReading, ofAny] = [strictness(gone.filter(reads)), strictness(gone)];
  const hasRules = canBeEscapedByRenaming(config.policy);
  const strictnessBefore = (tool: Tool): number => {
    const was = old.get(tool.name);
    if (was) return strictness([was]);
    if (!before) return Number(hasRules);
    return reads(tool) ? ofReading : ofAny;
  };
  const escaping = after.tools
    .filter((tool) => strictness([tool]) < strictnessBefore(tool))
    .map(({ name }) => name);
  const costs = (counts: (tool: Tool) => boolean): [number, number] =>
    [before?.tools ?? [], after.tools].map((tools) =>
      tools.filter(counts).reduce((sum, { tokens }) => sum + tokens, 0),
    ) as [number, number];
  return {
    isCompared: before !== undefined,
    tools: [...added, ...removed, ...changed],
    unchanged: after.tools.length - added.length - changed.length,
    escaping,
    hasNewInstructions: before !== undefined && before.instructions !== after.instructions,
    tokens: costs(() => true),
    directTokens: costs((tool) => judgeTool(tool).exposure === "direct"),
  };
}

const LOOKS = { added: ["+", "good"], removed: ["-", "bad"], changed: ["~", "warn"] } as const;

function describeCost([before, after]: [number, number]): string {
  if (before === after) return `${formatTokens(after)}, as before`;
  const delta = `${after > before ? "+" : "-"}${Math.abs(after - before)}`;
  return `${formatTokens(before)} → ${formatTokens(after)} (${delta})`;
}

const escapeWarning = ({ escaping }: ToolChanges): string =>
  `A tool that you restricted may now be free of that rule, as ${shorten(escapeControls(escaping.join(" or ")), 200)}.`;

export function describeToolChanges(changes: ToolChanges): Line[] {
  const { isCompared, tools, unchanged, tokens, directTokens } = changes;
  const counts = Object.entries(Object.groupBy(tools, ({ change }) => change)).map(
    ([change, group]) => `${group.length} ${change}`,
  );
  const summary = isCompared
    ? [
        `Tools: ${[...counts, `${unchanged} unchanged`].join(", ")}`,
        `Tokens in each request: ${describeCost(directTokens)}`,
        `Tokens if all were direct: ${describeCost(tokens)}`,
      ]
    : [
        `The old version's tools are not known. The new one has ${plural(tools.length, "tool")}.`,
        `Tokens in each request: ${formatTokens(directTokens[1])}; if all were direct: ${formatTokens(tokens[1])}`,
      ];
  return [
    ...(changes.escaping.length > 0 ? [[withTone("warn", escapeWarning(changes))]] : []),
    ...summary,
    ...(changes.hasNewInstructions ? ["Its instructions to the model have changed."] : []),
    ...tools.map(({ name, change, details }): Line => {
      const [sign, tone] = LOOKS[change];
      const about = shorten(escapeControls(details.filter(Boolean).join(" · ")), 160);
      return [withTone(tone, `${sign} ${escapeControls(name)}`), about && `  ${about}`];
    }),
  ];
}
