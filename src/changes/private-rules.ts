import { isOverride } from "../config/entry.ts";
import { type Source, toLayerOrigin } from "../config/server.ts";
import { isAllowRule } from "../policy/arguments/layers.ts";
import { intersect } from "../policy/combine.ts";
import { findExtraRestrictions } from "../policy/entries.ts";
import { applyIntent } from "../policy/intents/apply.ts";
import { readPolicy } from "../policy/read.ts";
import type { ArgumentLayer, Policy } from "../policy/types.ts";
import { writePolicy } from "../policy/write/write.ts";
import type { JsonObject, Patch } from "../shared/json.ts";
import type { ServerEdit } from "./change-set.ts";
import { type ChangeContext, toEditedConfigFile } from "./context.ts";

function toPrivateEdit(
  context: ChangeContext,
  source: Source,
  name: string,
  edit: (raw: JsonObject) => Patch[],
): ServerEdit {
  return {
    file: toEditedConfigFile(context, source),
    server: name,
    editEntry: () => ({ name, edit, isOverride: true }),
  };
}

/** Adds rules, written as an entry's fields, to what one of the user's private files says of a server. */
export function restrictPrivately(
  context: ChangeContext,
  source: Source,
  name: string,
  rules: JsonObject,
): ServerEdit {
  const server = { name, tools: [] };

  const addAllowRule = (policy: Policy, { rule }: ArgumentLayer): Policy =>
    applyIntent(policy, { kind: "add-argument-rule", rule }, server);

  const edit = (raw: JsonObject): Patch[] => {
    const origin = toLayerOrigin(source, isOverride(raw) ? "private" : "entry");
    const old = readPolicy(raw, origin).policy;
    const added = readPolicy(rules, origin).policy;

    const extra = findExtraRestrictions(server, old, added);
    const restricted = extra ? intersect(old, extra) : old;
    const joined = added.layers.filter(isAllowRule).reduce(addAllowRule, restricted);

    return writePolicy({ ...joined, neverAsk: added.neverAsk ?? old.neverAsk }, raw, server)
      .patches;
  };

  return toPrivateEdit(context, source, name, edit);
}

/** Ends a private file's exceptions to the user's questions about a server. */
export function removePrivateExceptions(
  context: ChangeContext,
  source: Source,
  name: string,
): ServerEdit {
  const edit = (raw: JsonObject): Patch[] => {
    const { policy } = readPolicy(raw, toLayerOrigin(source, "private"));

    return writePolicy({ ...policy, neverAsk: undefined }, raw, { name, tools: [] }).patches;
  };

  return toPrivateEdit(context, source, name, edit);
}
