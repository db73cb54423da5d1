// Joins the rules of entries that are in no file yet, such as those of other clients.
import type { JsonObject } from "../shared/json.ts";
import { patchObject } from "../shared/patch-object.ts";
import { Failure } from "../shared/problem.ts";
import { intersect } from "./combine.ts";
import { comparePolicies } from "./compare.ts";
import { createPolicy, restrictsSomething } from "./layers.ts";
import { readDraftPolicy } from "./read.ts";
import { isEnabled, type Layer, type Policy, type ServerTools } from "./types.ts";
import { writePolicy } from "./write/write.ts";

/** The parts of `other` that hold some tool more strictly than `base` does. Undefined when there are none. */
export function findExtraRestrictions(
  server: ServerTools,
  base: Policy,
  other: Policy,
): Policy | undefined {
  const addsSomething = (layer: Layer): boolean => {
    if (!restrictsSomething(layer)) return false;

    const joined = intersect(base, createPolicy(other.origin, [layer]));
    const { stricter, looser } = comparePolicies(base, joined, server);

    return stricter.length + looser.length > 0;
  };

  const layers = other.layers.filter(addsSomething);
  const turnsOff = isEnabled(base) && !isEnabled(other);
  if (layers.length === 0 && !turnsOff) return undefined;

  return createPolicy(other.origin, layers, turnsOff ? false : undefined);
}

/** The entry with these restrictions too. It is turned off if its fields can't take them. */
export function addRestrictions(name: string, entry: JsonObject, added: Policy): JsonObject {
  const server = { name, tools: [] };
  const base = readDraftPolicy(entry);
  const extra = findExtraRestrictions(server, base, added);
  if (!extra) return entry;

  try {
    return patchObject(entry, writePolicy(intersect(base, extra), entry, server).patches);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;

    return { ...entry, enabled: false };
  }
}

/** The fields that restrict `base` wherever `other` is stricter. Undefined when it is stricter nowhere. */
export function findMissingRules(
  name: string,
  base: JsonObject,
  other: JsonObject,
): JsonObject | undefined {
  const extra = findExtraRestrictions(
    { name, tools: [] },
    readDraftPolicy(base),
    readDraftPolicy(other),
  );

  return extra && addRestrictions(name, {}, extra);
}

export const joinEntryRules = (
  name: string,
  entry: JsonObject,
  other: JsonObject | undefined,
): JsonObject => (other ? addRestrictions(name, entry, readDraftPolicy(other)) : entry);
