// An entry that takes another's place keeps that one's off switch and rules. What it brings itself can only restrict.

import { isDeepStrictEqual } from "node:util";
import { keepConfinement } from "../../config/confinement.ts";
import type { Config } from "../../config/loader.ts";
import { type Definition, type Source, toLayerOrigin } from "../../config/server.ts";
import { findFallbackSetting } from "../../config/stack/questions.ts";
import { readOverridePolicy } from "../../config/stack/restrictions.ts";
import { isAllowRule } from "../../policy/arguments/layers.ts";
import {
  carryExceptions,
  dropEmptyQuestions,
  dropExceptions,
  dropOpenExposure,
  dropRepeatedQuestions,
  hasQuestionField,
  keepSettingQuestions,
  takeOnlyRestrictions,
  takeOwnDirectTools,
} from "../../policy/carry.ts";
import { intersect, removeLayers } from "../../policy/combine.ts";
import type { PolicyDifference } from "../../policy/compare.ts";
import { splitEntry } from "../../policy/fields.ts";
import { listQuestionLayers } from "../../policy/layers.ts";
import { readDraftPolicy, readPolicy } from "../../policy/read.ts";
import type { ArgumentLayer, Layer, Policy, ServerTools } from "../../policy/types.ts";
import { writePolicy } from "../../policy/write/write.ts";
import type { JsonObject } from "../../shared/json.ts";
import { isSameServerName } from "../../shared/naming.ts";
import { patchObject } from "../../shared/patch-object.ts";

export interface EntryWithRules {
  entry: JsonObject;
  /** The fields that the new entry got from the old one. */
  kept: string[];
  /** Where the entry is stricter than both, because its fields can't hold their intersection. */
  stricter: PolicyDifference[];
}

/** The entry whose place a new one takes. */
interface Previous {
  raw: JsonObject;
  policy: Policy;
  /** It was in the same file, or in another of the user's own. So its `approveTools` stood in for the same setting. */
  hasSameOwner: boolean;
}

const readEntryPolicy = (raw: JsonObject, source: Source): Policy =>
  readPolicy(raw, toLayerOrigin(source, "entry")).policy;

/** Whether a layer stays in force by itself, once the server is defined in `to`. */
function staysInForce(layer: Layer, from: Source, to: Source, { sources }: Config): boolean {
  const source = sources.find(({ path }) => path === layer.file);

  switch (layer.scope) {
    case "private":
      return layer.file !== to.path;
    case "outside":
      return !source?.governs || source.governs === to.path;
    case "setting":
      // A project's setting would stay behind when its server starts to run in every project.
      return !(from.project && !to.project && source?.project);
    case "entry":
      return layer.file !== from.path;
    case "override":
      return false;
  }
}

/** What restricts the server now, and wouldn't restrict a bare entry in `to`. */
function findPolicyToCarry(server: Definition, to: Source, config: Config): Policy {
  const { raw, origin, override, inherited } = server;
  const own = readEntryPolicy(raw, origin.source);

  // A private server outranks the project's override, and takes the place of a private restriction.
  const replacesOverride =
    override !== undefined && (override.source.path === to.path || to.privateTo !== undefined);
  const whole = replacesOverride || to.privateTo ? server.config?.policy : inherited;

  const inOverride = replacesOverride ? readOverridePolicy(override) : undefined;
  if (!whole) return inOverride ? intersect(own, inOverride) : own;

  const offBy = config.sources.find(({ path }) => path === whole.turnedOffBy?.file);
  const losesOffSwitch = offBy?.path === to.path || (offBy?.governs ?? to.path) !== to.path;

  // In a project's file, `"enabled": true` would outrank the folder above that turns the server off.
  const ownSwitch = offBy && own.enabled && to.overrides ? undefined : own.enabled;
  const enabled = losesOffSwitch ? false : (inOverride?.enabled ?? ownSwitch);

  const carried = removeLayers(whole, (layer) => staysInForce(layer, origin.source, to, config));

  return {
    ...takeOwnDirectTools(carried, own),
    origin: own.origin,
    enabled,
    turnedOffBy: undefined,
  };
}

const findServer = ({ servers }: Config, name: string): Definition | undefined =>
  servers.find((each) => isSameServerName(each.name, name) && each.trusted);

function readPreviousFromOtherFile(server: Definition, to: Source, config: Config): Previous {
  const from = server.origin.source;
  const policy = findPolicyToCarry(server, to, config);

  // A project's `"approveTools": false` must not become the user's.
  const comesToUser = from.project && !to.project;
  const hasSameOwner = !from.project && !to.project;
  const carried = comesToUser ? dropEmptyQuestions(policy) : policy;

  return {
    raw: server.raw,
    policy: hasSameOwner ? carried : dropExceptions(carried),
    hasSameOwner,
  };
}

function findPrevious(config: Config, name: string, to: Source): Previous | undefined {
  const server = findServer(config, name);
  if (!server) return undefined;

  const rank = ({ path }: Source): number => config.sources.findIndex((each) => each.path === path);
  const from = server.origin.source;
  const inSameFile = [{ ...server.origin, raw: server.raw }, ...server.shadows].find(
    ({ source }) => source.path === to.path,
  );

  if (inSameFile)
    return {
      raw: inSameFile.raw,
      policy: readEntryPolicy(inSameFile.raw, to),
      hasSameOwner: true,
    };

  if (rank(from) > rank(to)) return undefined;

  // From another file's server, only what restricts comes along.
  const previous = readPreviousFromOtherFile(server, to, config);

  return { ...previous, policy: dropOpenExposure(removeLayers(previous.policy, isAllowRule)) };
}

/** The allow rules that are exceptions to this setting already: those of its own file, and private ones. */
function listSettingExceptions(
  config: Config,
  name: string,
  { file }: Layer,
  carried: Policy,
): ArgumentLayer[] {
  const inForce = findServer(config, name)?.config?.policy;
  const attached = inForce
    ? listQuestionLayers(inForce).filter((layer) => layer.file === file)
    : [];

  return [
    ...carried.layers.filter(isAllowRule).filter((layer) => layer.file === file),
    ...attached.flatMap(({ allowRules = [] }) => allowRules),
  ];
}

function writeRules(
  config: Config,
  server: ServerTools,
  to: Source,
  policy: Policy,
  base: JsonObject,
  replacedSetting: boolean,
): Omit<EntryWithRules, "kept"> {
  const setting = replacedSetting
    ? undefined
    : findFallbackSetting(config.questionSettings, to)?.layer;
  const isServer = (name: string): boolean => config.servers.some((each) => each.name === name);
  const allowRules = setting ? listSettingExceptions(config, server.name, setting, policy) : [];

  const whole = setting
    ? keepSettingQuestions(policy, setting, allowRules, server.name, isServer)
    : policy;
  const { patches, stricter } = writePolicy(
    { ...whole, origin: toLayerOrigin(to, "entry") },
    base,
    server,
  );

  return { entry: patchObject(base, patches), stricter };
}

/** Whether the entry's own `approveTools` has taken the place of the setting that holds in its new file too. */
const hasReplacedSetting = (previous: Previous | undefined): boolean =>
  previous?.hasSameOwner === true && hasQuestionField(readDraftPolicy(previous.raw));

/** For an entry that is typed, pasted, imported or installed. */
export function withPreviousRules(
  config: Config,
  server: ServerTools,
  to: Source,
  given: JsonObject,
): EntryWithRules {
  const previous = findPrevious(config, server.name, to);
  const added = takeOnlyRestrictions(readEntryPolicy(given, to));

  if (!previous) return { ...writeRules(config, server, to, added, given, false), kept: [] };

  const base = {
    ...keepConfinement(previous.raw, splitEntry(given).rest),
    ...splitEntry(previous.raw).rules,
  };
  const { entry, stricter } = writeRules(
    config,
    server,
    to,
    intersect(previous.policy, dropRepeatedQuestions(added, previous.policy)),
    base,
    hasReplacedSetting(previous),
  );

  return {
    entry,
    stricter,
    kept: Object.keys(entry).filter((key) => !isDeepStrictEqual(entry[key], given[key])),
  };
}

/** For an entry that moves to another file, with its own rules in it already. */
export function withMovedRules(
  config: Config,
  server: ServerTools,
  to: Source,
  entry: JsonObject,
): Omit<EntryWithRules, "kept"> {
  const moved = findServer(config, server.name);
  if (!moved) return { entry, stricter: [] };

  const previous = readPreviousFromOtherFile(moved, to, config);

  // A private exception to the user's setting holds for a project's server only. Their own server has it in its entry.
  const comesToUser = !to.project && !previous.hasSameOwner;
  const setting = comesToUser ? findFallbackSetting(config.questionSettings, to)?.layer : undefined;
  const excepted =
    setting && moved.inherited && carryExceptions(previous.policy, moved.inherited, setting);
  if (excepted) return writeRules(config, server, to, excepted, entry, true);

  return writeRules(config, server, to, previous.policy, entry, hasReplacedSetting(previous));
}
