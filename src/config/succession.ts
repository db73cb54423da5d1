import { arrayOr, isObject, type JsonObject, own } from "../model/json.ts";
import { namespaceOf } from "../model/naming.ts";
import { askingNames } from "../model/rules.ts";
import { approveToolsSchema, exposureSchema } from "../model/schema.ts";
import type { Source } from "../model/server.ts";
import { writtenAs } from "./fields.ts";
import type { Config } from "./loader.ts";
import { FILTER_FIELDS, restrictingFieldFor } from "./restrictions.ts";

const isHidden = (value: unknown): boolean => exposureSchema.safeParse(value).data === "hidden";
const askedIn = (value: unknown): string[] =>
  askingNames(approveToolsSchema.safeParse(value).data ?? false);

/** A value that restricts whatever either of these does. */
function stricter(field: string, old: unknown, added: unknown): unknown {
  if (field === "enabled") return added === false ? added : old;
  if (field === "disabled") return added === true ? added : old;
  if (field === "exposure") return isHidden(old) ? old : added;
  if (field === "approveTools") {
    const names = [...new Set([...askedIn(old), ...askedIn(added)])];
    return names.length === askedIn(old).length ? old : names;
  }
  if (isObject(old) && isObject(added)) {
    const hiding = Object.fromEntries(Object.entries(added).filter(([, value]) => isHidden(value)));
    // The first pattern that matches wins, and for one key the last value.
    return { ...hiding, ...old, ...hiding };
  }
  if (!Array.isArray(old)) return old;
  const keeps = own<boolean>(FILTER_FIELDS, field);
  return keeps
    ? old.filter((name) => arrayOr(added).includes(name))
    : [...new Set([...old, ...arrayOr(added)])];
}

/** The entries whose place a new one in `source` takes. */
function predecessors({ servers, sources }: Config, name: string, source: Source): JsonObject[] {
  const server = servers.find(
    (each) => namespaceOf(each.name) === namespaceOf(name) && each.trusted,
  );
  const rank = ({ path }: Source): number => sources.findIndex((each) => each.path === path);
  if (!server) return [];
  if (rank(server.origin.source) > rank(source)) {
    const shadowed = server.shadows.find((origin) => origin.source.path === source.path);
    return shadowed ? [shadowed.raw] : [];
  }
  const override = server.override?.source.path === source.path ? [server.override.raw] : [];
  return [server.raw, ...override, ...(server.config?.turnedOffBy ? [{ enabled: false }] : [])];
}

/** A new entry with the off switch and the rules, misspelled ones too, of those whose place it takes. */
export function succeeding(
  config: Config,
  name: string,
  source: Source,
  entry: JsonObject,
): { entry: JsonObject; kept: string[] } {
  const next = { ...entry };
  const kept = new Set<string>();
  for (const [key, old] of predecessors(config, name, source).flatMap(Object.entries)) {
    const field = restrictingFieldFor(key);
    if (!field || old === null) continue;
    const taken = writtenAs(key, next);
    const value = next[taken] === undefined ? old : stricter(field, old, next[taken]);
    if (taken !== key) delete next[taken];
    if (value !== next[key]) kept.add(key);
    next[key] = value;
  }
  return { entry: next, kept: [...kept] };
}
