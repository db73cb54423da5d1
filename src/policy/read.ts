// Reads an entry's rule fields into a policy. No other code reads them.
import { posix } from "node:path";
import type * as z from "zod/mini";
import { readFields } from "../shared/fields.ts";
import type { JsonObject } from "../shared/json.ts";
import type { Problem } from "../shared/problem.ts";
import { findRelativeFolder } from "./arguments/folders.ts";
import { attachAllowRules, createArgumentLayer, listArgumentLayers } from "./arguments/layers.ts";
import {
  dropToolDescriptions,
  findMisspelledRestriction,
  LIST_FIELDS,
  type PolicySettings,
  type PolicyValues,
  policySchema,
  privateSchema,
  restrictingSchema,
} from "./fields.ts";
import { createListLayer, createQuestionLayer, createTableLayers } from "./layers.ts";
import { parseTable } from "./table.ts";
import {
  isException,
  type Layer,
  type LayerOrigin,
  type Policy,
  type QuestionLayer,
} from "./types.ts";

export interface PolicyReading {
  /** From the fields that could be read. */
  policy: Policy;
  /** A bad value or a misspelled key. Ignoring it could leave open what the user meant to close. */
  problem: Problem | undefined;
  /** The fields that have a bad value. */
  unreadable: Map<string, Problem>;
  /** The keys that mean nothing in this place. */
  ignored: Problem[];
}

/** `approveTools` as a list, however it is written. */
function listQuestionItems(value: boolean | string | string[]): string[] {
  if (typeof value === "boolean") return value ? ["*"] : [];

  const items = [value].flat();

  // Exceptions alone can only mean "all but these".
  return items.length > 0 && items.every(isException) ? ["*", ...items] : items;
}

/** For values that have passed their schema. */
export function createPolicyFromValues(values: PolicyValues, origin: LayerOrigin): Policy {
  const { enabled, disabled, approveTools, directTools, resources, neverAsk } = values;
  const exposure = { ...parseTable(values.toolExposure), exposure: values.exposure, directTools };
  const layers: Layer[] = [];

  for (const [field, keeps] of Object.entries(LIST_FIELDS)) {
    const items = values[field as keyof typeof LIST_FIELDS];
    if (items) layers.push(createListLayer(field, items, keeps, origin));
  }

  layers.push(...createTableLayers(exposure, origin, true));
  if (approveTools !== undefined)
    layers.push(createQuestionLayer(listQuestionItems(approveTools), origin));

  layers.push(...(values.argumentRules ?? []).map((rule) => createArgumentLayer(rule, origin)));

  const hasSwitch = enabled !== undefined || disabled !== undefined;
  const isOn = enabled !== false && disabled !== true;

  return attachAllowRules(
    { origin, enabled: hasSwitch ? isOn : undefined, layers, exposure, resources, neverAsk },
    () => true,
  );
}

/** Outside a project's file, a relative folder would be another one in each project, without a word. */
export function findRelativeFolderProblem(policy: Policy): Problem | undefined {
  const folder = listArgumentLayers(policy)
    .filter(({ project }) => project === undefined)
    .map(({ rule }) => findRelativeFolder(rule))
    .find(Boolean);
  if (!folder) return undefined;

  const inWorkspace = posix.join("${workspaceFolder}", folder);
  const hint = folder.startsWith("..") ? "${workspaceFolder}/…" : inWorkspace;

  return {
    summary: `"argumentRules" has the relative path "${folder}", which only a project's file may have`,
    next: `Write the full path, or "${hint}" for whichever project you are in.`,
  };
}

function chooseSchema({ scope }: LayerOrigin): z.ZodMiniObject {
  if (scope === "entry") return policySchema;

  return scope === "private" ? privateSchema : restrictingSchema;
}

export function readPolicy(entry: JsonObject, origin: LayerOrigin): PolicyReading {
  const { values, invalid, unknown } = readFields(
    chooseSchema(origin),
    dropToolDescriptions(entry),
  );

  const slips = [...unknown.keys()].flatMap((key) => findMisspelledRestriction(key, entry) ?? []);
  // A bad `directTools` can lift nothing.
  const faults = [...invalid].flatMap(([field, problem]) =>
    field === "directTools" ? [] : problem,
  );

  const policy = createPolicyFromValues(values as PolicyValues, origin);

  return {
    policy,
    problem: slips[0] ?? faults[0] ?? findRelativeFolderProblem(policy),
    unreadable: invalid,
    ignored: [...unknown.values()],
  };
}

/** The policy of an entry that is in no file yet. */
export const readDraftPolicy = (entry: JsonObject, file: string = ""): Policy =>
  readPolicy(entry, { file, scope: "entry" }).policy;

/** Undefined when the settings say nothing about asking. */
export function readQuestionSetting(
  { approveTools }: PolicySettings,
  origin: Omit<LayerOrigin, "scope">,
): QuestionLayer | undefined {
  if (approveTools === undefined) return undefined;

  return createQuestionLayer(
    listQuestionItems(approveTools),
    { ...origin, scope: "setting" },
    "settings.approveTools",
  );
}

/** Reads one server's part of MCP_DIRECT_TOOLS, whose items are `server` or `server/tool`, between commas. */
function readForcedDirect(
  variable: string | undefined,
  server: string,
): true | string[] | undefined {
  if (!variable?.trim()) return undefined;

  const items = variable.split(",").map((item) => item.trim());
  if (items.includes(server)) return true;

  return items
    .filter((item) => item.startsWith(`${server}/`))
    .map((item) => item.slice(server.length + 1));
}

/** Adds what the settings and MCP_DIRECT_TOOLS say about direct tools. Neither can change a tool's access. */
export function withDirectDefaults(
  policy: Policy,
  server: string,
  settings: PolicySettings,
  variable: string | undefined,
): Policy {
  const directTools = policy.exposure.directTools ?? settings.directTools;

  return {
    ...policy,
    exposure: { ...policy.exposure, directTools, forcedDirect: readForcedDirect(variable, server) },
  };
}
