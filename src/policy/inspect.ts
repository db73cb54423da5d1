// What screens and reports ask of a policy.

import { isPattern } from "../shared/patterns.ts";
import { plural, shorten } from "../shared/text.ts";
import { listArgumentLayers } from "./arguments/layers.ts";
import { isAllowList } from "./exposure.ts";
import { isOwnLayer, listQuestionLayers, restrictsSomething } from "./layers.ts";
import { describeQuestionItem } from "./reason.ts";
import { createMatcher, filterNamedTools } from "./spelling.ts";
import {
  createKeyFinder,
  hasSavedRules,
  isAllowListTable,
  isSavedKey,
  listHidingKeys,
  listOpeningKeys,
  listPatternRules,
  removeRules,
  type TableRule,
} from "./table.ts";
import {
  type Exposure,
  isException,
  type Layer,
  type Policy,
  type Rule,
  type ServerTools,
} from "./types.ts";

export const asksFirst = (policy: Policy): boolean =>
  listQuestionLayers(policy).some(restrictsSomething) ||
  listArgumentLayers(policy).some(({ rule }) => rule.access === "ask");

export const asksForEveryTool = (policy: Policy): boolean =>
  listQuestionLayers(policy).some(({ items }) => items.includes("*"));

export const hasToolRules = ({ layers }: Policy): boolean => layers.some(restrictsSomething);

/** A rule that goes by a tool's name stops holding if the tool is renamed. An allow-list doesn't. */
export const canBeEscapedByRenaming = ({ layers }: Policy): boolean =>
  layers.some(({ rules }) =>
    rules.some(({ access, isDefault }) => access !== "allow" && !isDefault),
  );

/** Whether a tool's access can depend on its annotations or its parameters, and not only on its name. */
export const usesToolMetadata = ({ layers }: Policy): boolean =>
  layers.some(
    ({ kind, rules }) =>
      kind === "argument" || kind === "read-only" || rules.some(({ writesOnly }) => writesOnly),
  );

/** The files of untrusted projects that restrict the server. */
export function listUntrustedFiles({ layers, turnedOffBy }: Policy): string[] {
  return [...layers.filter(restrictsSomething), ...(turnedOffBy ? [turnedOffBy] : [])]
    .filter(({ isUntrusted }) => isUntrusted)
    .map(({ file }) => file);
}

/** For an override: its server's rules follow its own. */
export const inheritsTheRest = ({ exposure }: Policy): boolean => exposure.inherits === true;

/** The names and patterns of the server's `toolExposure`. */
export const listRuleKeys = ({ exposure }: Policy): string[] => Object.keys(exposure.toolExposure);

/** The rules that hide these tools under another spelling of their names, and that hide no other tool. */
export function listOtherSpellings(
  { exposure }: Policy,
  server: ServerTools,
  chosen: string[],
): string[] {
  const tools = server.tools.map(({ name }) => name);
  const [real, wanted] = [new Set(tools), new Set(chosen)];

  return listHidingKeys(exposure.toolExposure).filter((key) => {
    const named = isPattern(key) || real.has(key) ? [] : filterNamedTools(server.name, key, tools);

    return named.length > 0 && named.every((tool) => wanted.has(tool));
  });
}

/** What keeps a server from being simply open or simply hidden. */
export interface ExposureLimits {
  /** Its own `exposure` is hidden. */
  isHidden: boolean;
  /** How many of its rules expose tools. */
  openingRules: number;
  hasHidingStar: boolean;
  /** It was an allow-list when it was hidden, and the next exposure restores that list. */
  hasSavedList: boolean;
  /** Another file that hides it whole. */
  hiddenBy: string | undefined;
}

export function findExposureLimits({ exposure: rules, layers }: Policy): ExposureLimits {
  const { exposure, toolExposure } = rules;
  const hiding = layers.find(
    (layer) =>
      layer.kind === "table" &&
      !layer.isOwn &&
      layer.scope !== "entry" &&
      layer.table.exposure === "hidden",
  );

  return {
    isHidden: exposure === "hidden",
    openingRules: listOpeningKeys(toolExposure).length,
    hasHidingStar: toolExposure["*"] === "hidden",
    hasSavedList: hasSavedRules(rules),
    hiddenBy: hiding?.file,
  };
}

/** The tools that a pattern would match, if it were the server's only rule. */
export function filterMatchingTools(server: ServerTools, [pattern, exposure]: TableRule): string[] {
  const findKey = createKeyFinder(server.name, { [pattern]: exposure });

  return server.tools.map(({ name }) => name).filter((name) => findKey(name) !== undefined);
}

/** What is asked about, as items of `approveTools`: by any file, or by one. */
export function listQuestions(policy: Policy, file?: string): string[] {
  return listQuestionLayers(policy)
    .filter((layer) => file === undefined || layer.file === file)
    .flatMap(({ items }) => items.filter((item) => !isException(item)));
}

export interface PatternRule {
  pattern: string;
  exposure: Exposure;
  /** The tools for which this rule decides. */
  tools: string[];
}

/** The patterns of the server's `toolExposure`, in the order in which they are tried. */
export function listPatterns(
  { exposure: { toolExposure } }: Policy,
  server: ServerTools,
): PatternRule[] {
  const findKey = createKeyFinder(server.name, toolExposure);
  const byKey = Map.groupBy(
    server.tools.map(({ name }) => name),
    findKey,
  );

  return listPatternRules(removeRules(toolExposure, isSavedKey)).map(([pattern, exposure]) => ({
    pattern,
    exposure,
    tools: byKey.get(pattern) ?? [],
  }));
}

export interface LocatedRule {
  rule: Rule;
  layer: Layer;
}

/** The rules that hide or ask by name, each once. */
export function listNamingRules({ layers }: Policy): LocatedRule[] {
  const all = layers
    .filter(({ isUntrusted, awaitsReview }) => !isUntrusted && !awaitsReview)
    .flatMap((layer) => layer.rules.map((rule) => ({ rule, layer })))
    .filter(({ rule }) => rule.access !== "allow" && rule.tool !== "*");

  return [...new Map(all.map((each) => [`${each.layer.field} ${each.rule.tool}`, each])).values()];
}

export function filterUnmatched(rules: LocatedRule[], server: ServerTools): LocatedRule[] {
  const names = new Set(server.tools.map(({ name }) => name));

  return rules.filter(({ rule }) => {
    if (names.has(rule.tool)) return false;

    const match = createMatcher(server, [rule.tool], rule.spelling);

    return server.tools.every(({ name }) => match(name) === undefined);
  });
}

function describeAllowList({ layers }: Policy): string {
  const [table] = layers.flatMap((layer) =>
    layer.kind === "table" && isAllowListTable(layer.table) ? layer.table : [],
  );
  const listed = listOpeningKeys(table?.toolExposure ?? {});
  if (table && listed.length === 0 && hasSavedRules(table))
    return "hidden; exposing it restores its allow-list";

  const count = plural(listed.length, listed.some(isPattern) ? "rule" : "tool");
  const condition = table?.needsReadOnlyMark ? ", while marked read-only" : "";

  return `allow-list of ${count}${condition}; all others, also new ones, are hidden`;
}

/** What restricts the server as a whole, a line each. */
export function describeAccess(whole: Policy): string[] {
  const policy = { ...whole, layers: whole.layers.filter(({ awaitsReview }) => !awaitsReview) };
  const lines = policy.turnedOffBy ? [`turned off by ${policy.turnedOffBy.file}`] : [];

  if (isAllowList(policy)) lines.push(describeAllowList(policy));

  const others = policy.layers.filter(
    (layer) =>
      layer.kind !== "questions" &&
      layer.kind !== "argument" &&
      layer.scope !== "entry" &&
      !isOwnLayer(layer) &&
      restrictsSomething(layer),
  );
  for (const file of new Set(others.map(({ file }) => file)))
    lines.push(`rules in ${file} hide tools too`);

  for (const { field, items, file, isUntrusted } of listQuestionLayers(policy).filter(
    restrictsSomething,
  )) {
    const tools = isUntrusted
      ? "some tools"
      : shorten(items.map(describeQuestionItem).join(", "), 200);

    lines.push(`asks first for ${tools} (${field} in ${file})`);
  }

  for (const [file, layers] of Map.groupBy(listArgumentLayers(policy), ({ file }) => file))
    lines.push(`${plural(layers.length, "argument rule")} in ${file}`);

  return lines;
}

/** The rules as three plain lists, which may be stricter than they are. */
export interface RuleSummary {
  hidden: string[];
  asked: string[];
  /** Absent when it is no allow-list. */
  kept: string[] | undefined;
}

export function summarizeRules(policy: Policy): RuleSummary {
  const summary: RuleSummary = {
    hidden: [],
    asked: listQuestionLayers(policy).flatMap(({ items }) => items),
    kept: undefined,
  };

  for (const { rules } of policy.layers.filter(({ kind }) => kind === "table" || kind === "list")) {
    const isForAll = ({ tool }: Rule): boolean => tool === "*";
    const listTools = (access: string): string[] =>
      rules.filter((rule) => rule.access === access && !isForAll(rule)).map(({ tool }) => tool);

    summary.hidden.push(...listTools("refuse"));

    if (rules.find(isForAll)?.access === "refuse")
      summary.kept = listTools("allow").filter((tool) => summary.kept?.includes(tool) ?? true);
  }

  return { ...summary, hidden: [...new Set(summary.hidden)] };
}

/** The rules in a few words each, for a server that isn't saved yet. */
export function describeRules(policy: Policy): string[] {
  const { kept, hidden, asked } = summarizeRules(policy);
  const phrases: string[] = [];

  if (kept) phrases.push(`keeps only ${kept.join(", ") || "no tools"}`);
  if (hidden.length > 0) phrases.push(`hides ${hidden.join(", ")}`);
  if (asked.length > 0)
    phrases.push(`asks first for ${asked.map(describeQuestionItem).join(", ")}`);

  const argumentRules = listArgumentLayers(policy).filter(restrictsSomething);
  if (argumentRules.length > 0)
    phrases.push(`has ${plural(argumentRules.length, "argument rule")}`);

  return phrases;
}
