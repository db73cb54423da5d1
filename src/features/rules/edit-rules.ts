// Turns what the user asked of one server's rules into an edit of one entry.

import type { ServerEdit } from "../../changes/change-set.ts";
import { toEditedConfigFile } from "../../changes/context.ts";
import type { NamedEntryEdit } from "../../config/edit-entries.ts";
import type { Config } from "../../config/loader.ts";
import { type Definition, type Source, toLayerOrigin, toServerTools } from "../../config/server.ts";
import { isAllowRule } from "../../policy/arguments/layers.ts";
import { applyOverride } from "../../policy/combine.ts";
import { comparePolicies } from "../../policy/compare.ts";
import { hasToolRules } from "../../policy/inspect.ts";
import { applyIntent } from "../../policy/intents/apply.ts";
import type { Intent, Subject } from "../../policy/intents/intent.ts";
import { listItemsAbout } from "../../policy/intents/questions.ts";
import { createPolicy } from "../../policy/layers.ts";
import { readPolicy } from "../../policy/read.ts";
import { isEnabled, type Layer, type LayerOrigin, type Policy } from "../../policy/types.ts";
import { writePolicy } from "../../policy/write/write.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import type { JsonObject, Patch } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";

/** Throws when the server is invalid. */
export function getPolicy({ name, config, problem }: Definition): Policy {
  if (config) return config.policy;

  throw new Failure(`${name} is invalid`, problem?.next ?? "", { cause: problem?.summary });
}

/** A change to many servers looks each of them up, so a config's list is indexed once. */
const indexes = new WeakMap<Config, Map<string, Definition>>();

export function findDefinition(config: Config, name: string): Definition | undefined {
  const index =
    indexes.get(config) ?? new Map(config.servers.map((server) => [server.name, server]));
  indexes.set(config, index);

  return index.get(name);
}

export function getDefinition(config: Config, name: string): Definition {
  const server = findDefinition(config, name);
  if (server) return server;

  throw new Failure(`${name} has just been removed`, "Nothing was changed.");
}

/** What this file's entry for the server is. */
export function findScope(source: Source, { origin }: Definition): LayerOrigin["scope"] {
  if (source.path === origin.source.path) return "entry";
  if (source.privateTo) return "private";

  return source.overrides ? "override" : "entry";
}

/** The file that a layer is written in. Undefined if that is not ours to edit from this folder. */
export function findEditableSource(
  { targets, store }: ConfigContext,
  server: Definition,
  layer: Layer,
): Source | undefined {
  const source = [
    server.origin.source,
    ...server.shadows.map((each) => each.source),
    ...store.getState().sources,
  ].find(({ path }) => path === layer.file);
  const isEditable = source?.defines || source?.path === targets.restrictions.path;

  return isEditable && !layer.isUntrusted ? source : undefined;
}

/** A private entry is there to restrict or to except, and goes when it does neither. */
function dropIfIdle(policy: Policy): Policy {
  const hasExceptions = Boolean(policy.neverAsk?.length) || policy.layers.some(isAllowRule);
  const isIdle = isEnabled(policy) && !hasToolRules(policy) && !hasExceptions;

  return policy.origin.scope === "private" && isIdle ? createPolicy(policy.origin) : policy;
}

function changesAccess(before: Policy, after: Policy, subject: Subject): boolean {
  const inForce = (policy: Policy): Policy =>
    subject.inherited ? applyOverride(subject.name, subject.inherited, policy) : policy;
  const { looser, stricter } = comparePolicies(inForce(before), inForce(after), subject);

  return looser.length + stricter.length > 0;
}

/** The key of the server's entry in this file, which may spell its name another way. */
function findEntryKey(
  { name, override, privateEntries = [] }: Definition,
  { path }: Source,
): string {
  return [override, ...privateEntries].find((entry) => entry?.source.path === path)?.name ?? name;
}

/**
 * The intent is applied to the entry as the file has it under the lock, and never to a stale copy.
 * With `onlyIfNeeded`, the entry stays as it is unless the intent changes some tool's access.
 */
export function editRules(
  context: ConfigContext,
  name: string,
  source: Source,
  intent: Intent,
  onlyIfNeeded: boolean = false,
): ServerEdit {
  const shown = context.server(name);
  const origin = toLayerOrigin(source, findScope(source, shown));

  const createSubject = (server: Definition): Subject => {
    const fallback =
      source.path === server.origin.source.path ? server.config?.policy.fallback : undefined;
    const { servers } = context.store.getState();

    return {
      ...toServerTools(context.server(name)),
      inherited: origin.scope === "override" ? server.inherited : undefined,
      fallbackItems: fallback && listItemsAbout(fallback, name, (other) => servers.has(other)),
    };
  };

  const computePatches = (raw: JsonObject, subject: Subject): Patch[] => {
    const before = readPolicy(raw, origin).policy;
    const after = dropIfIdle(applyIntent(before, intent, subject));

    if (onlyIfNeeded && !changesAccess(before, after, subject)) return [];

    return writePolicy(after, raw, subject).patches;
  };

  const editEntry = (loadConfig: () => Config): NamedEntryEdit => {
    const server = getDefinition(loadConfig(), name);

    return {
      name: findEntryKey(server, source),
      edit: (raw) => computePatches(raw, createSubject(server)),
      isOverride: origin.scope !== "entry",
    };
  };

  return { file: toEditedConfigFile(context, source, name), server: name, editEntry };
}
