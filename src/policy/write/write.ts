// Writes a policy into an entry, with as few patches as it can. No other code writes the rule fields.

import { isDeepStrictEqual } from "node:util";
import { findWrittenKey } from "../../shared/fields.ts";
import { arrayOr, getOwn, type JsonObject, objectOr, type Patch } from "../../shared/json.ts";
import { isPattern } from "../../shared/patterns.ts";
import { Failure } from "../../shared/problem.ts";
import { makeFoldersRelative } from "../arguments/folders.ts";
import {
  ARGUMENT_RULES_FIELD,
  isAllowRule,
  listArgumentLayers,
  toPortableRule,
} from "../arguments/layers.ts";
import type { ArgumentRule } from "../arguments/types.ts";
import { comparePolicies, type PolicyDifference } from "../compare.ts";
import { describeLoosening } from "../differences.ts";
import { LIST_FIELDS, QUESTIONS_FIELD } from "../fields.ts";
import { isOwnLayer, listListLayers, listQuestionLayers } from "../layers.ts";
import { type PolicyReading, readPolicy } from "../read.ts";
import { listPatternRules, printTable } from "../table.ts";
import {
  type ArgumentLayer,
  type LayerOrigin,
  type Policy,
  type ServerTools,
  type ToolExposure,
  WRITES,
} from "../types.ts";
import { flattenPolicy } from "./flatten.ts";

export interface WrittenPolicy {
  patches: Patch[];
  /** Where the entry is stricter than the policy, because its fields can't hold that exactly. */
  stricter: PolicyDifference[];
}

function patchSwitch(enabled: boolean | undefined, entry: JsonObject): Patch[] {
  if (enabled === undefined) return [{ path: ["enabled"] }, { path: ["disabled"] }];

  const has = (field: string): boolean => typeof entry[findWrittenKey(field, entry)] === "boolean";
  const other = has("disabled") ? [{ path: ["disabled"], value: !enabled }] : [];

  // Pi ignores `disabled`, so "off" is always written in Pi's spelling as well.
  return enabled && has("disabled") && !has("enabled")
    ? other
    : [{ path: ["enabled"], value: enabled }, ...other];
}

/** Only the order of patterns matters. Those that are in order already stay, and the rest are added again after them. */
function patchTable(before: ToolExposure | undefined, after: ToolExposure | undefined): Patch[] {
  if (!before || !after) return before === after ? [] : [{ path: ["toolExposure"], value: after }];

  const wanted = listPatternRules(after);
  const staying = new Set<string>();

  for (const [key] of listPatternRules(before))
    if (key === wanted[staying.size]?.[0]) staying.add(key);

  const isMoved = (key: string): boolean => isPattern(key) && !staying.has(key);
  const removed = Object.keys(before).filter((key) => isMoved(key) || !Object.hasOwn(after, key));
  const added = Object.keys(after).filter(
    (key) => isMoved(key) || getOwn(before, key) !== after[key],
  );

  return [
    ...removed.map((key) => ({ path: ["toolExposure", key] })),
    ...added.map((key) => ({ path: ["toolExposure", key], value: after[key] })),
  ];
}

/** The plainest way to write `approveTools`. A list that the user has laid out stays a list. */
export function printQuestions(items: string[], written: unknown): boolean | string | string[] {
  const [first] = items;

  if (first === undefined) return false;
  if (items.length > 1 || arrayOr(written).length > 1) return items;
  if (first === "*") return true;

  return first === WRITES ? WRITES : items;
}

/** A rule that leaves its project gets absolute folders, and one that comes into a project gets relative ones. */
function printArgumentRule(layer: ArgumentLayer, { project }: LayerOrigin): ArgumentRule {
  if (layer.project === project) return layer.rule;

  const rule = toPortableRule(layer);

  return project === undefined ? rule : makeFoldersRelative(rule, project);
}

function patchArgumentRules(before: Policy, after: Policy, entry: JsonObject): Patch[] {
  const oldRules = listArgumentLayers(before).map(({ rule }) => rule);
  const rules = listArgumentLayers(after).map((layer) => printArgumentRule(layer, after.origin));
  if (isDeepStrictEqual(oldRules, rules)) return [];

  // A rule that stays keeps its spelling, such as "deny" for "refuse".
  const written = arrayOr(entry[findWrittenKey(ARGUMENT_RULES_FIELD, entry)]);
  const items = rules.map(
    (rule) => written[oldRules.findIndex((old) => isDeepStrictEqual(old, rule))] ?? rule,
  );

  return [{ path: [ARGUMENT_RULES_FIELD], value: items.length > 0 ? items : undefined }];
}

function patchFields(before: Policy, after: Policy, entry: JsonObject): Patch[] {
  const patches: Patch[] = [];
  const patchField = (field: string, read: (policy: Policy) => unknown): void => {
    if (!isDeepStrictEqual(read(before), read(after)))
      patches.push({ path: [field], value: read(after) });
  };

  if (before.enabled !== after.enabled) patches.push(...patchSwitch(after.enabled, entry));

  patchField("exposure", ({ exposure }) => exposure.exposure);
  patches.push(...patchTable(printTable(before.exposure), printTable(after.exposure)));
  patchField("directTools", ({ exposure }) => exposure.directTools);

  for (const field of Object.keys(LIST_FIELDS))
    patchField(
      field,
      (policy) => listListLayers(policy).find((layer) => layer.field === field)?.items,
    );

  patchField(QUESTIONS_FIELD, (policy) => {
    const items = listQuestionLayers(policy)[0]?.items;

    return items && printQuestions(items, entry[findWrittenKey(QUESTIONS_FIELD, entry)]);
  });
  patches.push(...patchArgumentRules(before, after, entry));
  patchField("resources", ({ resources }) => resources);
  patchField("neverAsk", ({ neverAsk }) => neverAsk);

  // Fields are read in any letter case, so they are edited as they are written.
  return patches.map(({ path: [field = "", ...rest], ...patch }) => ({
    ...patch,
    path: [findWrittenKey(field, entry), ...rest],
  }));
}

/** In one entry, no rule comes twice by a merge, and each allow rule is an exception to the questions. */
function hasFlatArgumentRules(policy: Policy): boolean {
  const layers = listArgumentLayers(policy);
  const allowRules = layers.filter(isAllowRule);

  return (
    layers.every(({ file }) => file === layers[0]?.file) &&
    listQuestionLayers(policy).every((questions) =>
      allowRules.every((rule) => questions.allowRules?.includes(rule)),
    )
  );
}

/** Whether the entry's fields can hold it as it is. */
function isFlat(policy: Policy): boolean {
  const others = policy.layers.filter((layer) => !isOwnLayer(layer) && layer.kind !== "argument");
  const fields = new Set(others.map(({ field }) => field));

  return (
    fields.size === others.length &&
    [...fields].every((field) => field === QUESTIONS_FIELD || field in LIST_FIELDS) &&
    hasFlatArgumentRules(policy)
  );
}

/** A list that can't be read may hold a restriction. A switch may be overwritten, since the user is setting it. */
function refuseOverwriting(
  { unreadable }: PolicyReading,
  patches: Patch[],
  entry: JsonObject,
): void {
  for (const [field, { summary, next }] of unreadable) {
    const isSwitch = field === "enabled" || field === "disabled";

    if (!isSwitch && patches.some(({ path }) => path[0] === findWrittenKey(field, entry)))
      throw new Failure(summary, next);
  }
}

/** Writes the exact policy when the fields can hold it, and otherwise the nearest stricter one. */
export function writePolicy(policy: Policy, raw: unknown, server: ServerTools): WrittenPolicy {
  const entry = objectOr(raw);
  const flat = isFlat(policy) ? policy : flattenPolicy(policy, server);
  const reading = readPolicy(entry, policy.origin);
  const patches = patchFields(reading.policy, flat, entry);
  const { looser = [], stricter = [] } =
    flat === policy ? {} : comparePolicies(policy, flat, server);

  refuseOverwriting(reading, patches, entry);

  if (looser[0])
    throw new Failure(
      `The rules of ${server.name} can't be joined in one entry, since that would ${describeLoosening(server.name, looser[0])}`,
      "Nothing was changed. Replace the patterns that overlap with the names of tools, and try again.",
    );

  return { patches, stricter };
}
