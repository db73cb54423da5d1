import { isDeepStrictEqual } from "node:util";
import { matchesPattern, patternRules } from "../model/exposure.ts";
import { isObject, type JsonObject, objectOr, own, type Patch } from "../model/json.ts";
import { namespaceOf } from "../model/naming.ts";
import { Failure } from "../model/problem.ts";
import type { Exposure } from "../model/schema.ts";
import type { ServerConfig } from "../model/server.ts";
import { parseDocument, valueAt } from "./document.ts";
import { applyPatches, renameKey } from "./json-edit.ts";
import { type Listed, listServers, serverLists } from "./server-list.ts";

/** Turns a file's text into its next text. It is given the text as read under the lock. */
export type TextEdit = (text: string, path: string) => string;

/** The changes to make to an entry, given the entry as it is now. */
export type EntryEdit = (raw: JsonObject) => Patch[];

function findEntry(
  text: string,
  path: string,
  name: string,
): { listed: Listed | undefined; list: string[] } {
  const { value } = parseDocument(text, path);
  const listed = listServers(value, path).find((entry) => entry.name === name);
  return { listed, list: listed?.list ?? serverLists(value, path)[0] };
}

const gone = (name: string, path: string): Failure =>
  new Failure(`${path} has no server "${name}"`, "Check the name, and which file defines it.");

export function editEntry(name: string, edit: EntryEdit, { create = false } = {}): TextEdit {
  return (text, path) => {
    const { listed, list } = findEntry(text, path, name);
    if (!listed && !create) throw gone(name, path);
    const raw = objectOr(listed?.raw);
    // Fields are read in any letter case, so they are edited as they are written.
    const written = (field: string): string =>
      Object.hasOwn(raw, field)
        ? field
        : (Object.keys(raw).find((key) => key.toLowerCase() === field.toLowerCase()) ?? field);
    const switches = ["enabled", "disabled", "toolExposure", "directTools"].map((field) => [
      field,
      raw[written(field)],
    ]);
    const patches = edit({ ...raw, ...Object.fromEntries(switches) }).map(
      ({ path: [field = "", ...rest], ...patch }) => ({
        ...patch,
        path: [...list, name, written(field), ...rest],
      }),
    );
    return applyPatches(text, patches, path);
  };
}

/** Refuses to overwrite a field that has changed since it was `shown` to the user. */
export function unlessChanged(shown: JsonObject, patches: Patch[]): EntryEdit {
  return (raw) => {
    const stale = patches.find(
      ({ path }) => !isDeepStrictEqual(valueAt(shown, path), valueAt(raw, path)),
    );
    if (!stale) return patches;
    throw new Failure(
      `"${stale.path.join(".")}" was changed in the file meanwhile`,
      "Go back, and start again from that.",
    );
  };
}

function refuseTakenName(text: string, path: string, name: string, except?: string): void {
  const taken = listServers(parseDocument(text, path).value, path).find(
    (entry) => entry.name !== except && namespaceOf(entry.name) === namespaceOf(name),
  );
  if (taken)
    throw new Failure(
      `${path} already has a server "${taken.name}"`,
      "Choose another name, or add it with --replace.",
    );
}

export function addEntry(name: string, entry: JsonObject, replace: boolean): TextEdit {
  return (text, path) => {
    refuseTakenName(text, path, name, replace ? name : undefined);
    return applyPatches(
      text,
      [{ path: [...findEntry(text, path, name).list, name], value: entry }],
      path,
    );
  };
}

export function removeEntry(name: string): TextEdit {
  return (text, path) => {
    const { listed, list } = findEntry(text, path, name);
    if (!listed) throw gone(name, path);
    return applyPatches(text, [{ path: [...list, name], value: undefined }], path);
  };
}

export function renameEntry(name: string, to: string): TextEdit {
  return (text, path) => {
    if (name !== to) refuseTakenName(text, path, to, name);
    return renameKey(text, [...findEntry(text, path, name).list, name], to, path);
  };
}

export function setEnabled(enabled: boolean): EntryEdit {
  return (raw) => {
    const other =
      typeof raw.disabled === "boolean" ? [{ path: ["disabled"], value: !enabled }] : [];
    // Pi ignores `disabled`, so "off" is always written in its spelling as well.
    const implied = enabled && other.length > 0 && raw.enabled === undefined;
    return implied ? other : [{ path: ["enabled"], value: enabled }, ...other];
  };
}

/** `inherited` holds the rules in force. An entry that gets its own `toolExposure` replaces them, so they are copied. */
function setRules(
  raw: JsonObject,
  rules: [string, Exposure | undefined][],
  inherited: ServerConfig,
): Patch[] {
  const current = isObject(raw.toolExposure) ? raw.toolExposure : undefined;
  if (current) {
    const changed = rules.filter(([key, exposure]) => own(current, key) !== exposure);
    return changed.map(([key, value]) => ({ path: ["toolExposure", key], value }));
  }
  const merged = { ...inherited.toolExposure, ...Object.fromEntries(rules) };
  const isIdle = rules.every(([key, exposure]) => own(inherited.toolExposure, key) === exposure);
  return isIdle ? [] : [{ path: ["toolExposure"], value: merged }];
}

export function setExposure(exposure: Exposure, config: ServerConfig): EntryEdit {
  return (raw) => {
    const patches: Patch[] = [{ path: ["exposure"], value: exposure }];
    const { directTools } = raw;
    if (directTools === undefined) return patches;
    if (!Array.isArray(directTools) || exposure === "direct" || exposure === "hidden") {
      return [...patches, { path: ["directTools"], value: exposure === "direct" }];
    }
    // `exposure` outranks `directTools`, so the tools named there need rules to stay direct.
    const unruled = directTools
      .map(String)
      .filter((tool) => !Object.keys(config.toolExposure).some((key) => matchesPattern(key, tool)));
    return [
      ...patches,
      ...setRules(
        raw,
        unruled.map((tool) => [tool, "direct"]),
        config,
      ),
    ];
  };
}

/** The first matching pattern wins, so a new one that hides tools goes ahead of older ones that would expose them. */
function givingWay(keys: string[], { toolExposure }: ServerConfig, offered: string[]): Patch[] {
  const added = keys.filter((key) => key.includes("*") && !Object.hasOwn(toolExposure, key));
  const beats = (old: string, key: string): boolean =>
    !matchesPattern(key, old) &&
    [key, ...offered].some((name) => matchesPattern(old, name) && matchesPattern(key, name));
  const patterns = patternRules(toolExposure);
  const first = patterns.findIndex(
    ([old, value]) => value !== "hidden" && added.some((key) => beats(old, key)),
  );
  return (first < 0 ? [] : patterns.slice(first)).flatMap(([old, value]) =>
    [undefined, keys.includes(old) ? "hidden" : value].map((each) => ({
      path: ["toolExposure", old],
      value: each,
    })),
  );
}

/** An undefined exposure removes the rule. `offered` names all of the server's tools. */
export function setToolExposure(
  keys: string[],
  exposure: Exposure | undefined,
  config: ServerConfig,
  offered: string[],
): EntryEdit {
  return (raw) => {
    const rules = keys.map((key): [string, Exposure | undefined] => [key, exposure]);
    const patches = [
      ...setRules(raw, rules, config),
      ...(exposure === "hidden" ? givingWay(keys, config, offered) : []),
    ];
    const { directTools } = raw;
    const listed =
      directTools === true ? offered : Array.isArray(directTools) ? directTools.map(String) : [];
    const chosen = new Set(keys.filter((key) => !key.includes("*")));
    const next =
      exposure === "direct" ? new Set([...listed, ...chosen]) : new Set(listed).difference(chosen);
    const isTruthful =
      directTools === undefined ||
      next.size === listed.length ||
      (directTools === true && !exposure);
    if (isTruthful || (directTools === true && exposure === "direct")) return patches;
    return [...patches, { path: ["directTools"], value: [...next] }];
  };
}

/** Replaces the `*` rules, in this order. Rules for exact names stay as they are. */
export function setPatterns(patterns: [string, Exposure][], config: ServerConfig): EntryEdit {
  return (raw) => {
    const current = Object.entries(
      isObject(raw.toolExposure) ? raw.toolExposure : config.toolExposure,
    );
    const before = current.map(([key]) => key).filter((key) => key.includes("*"));
    if (!isObject(raw.toolExposure)) {
      const exact = current.filter(([key]) => !key.includes("*"));
      return [{ path: ["toolExposure"], value: Object.fromEntries([...exact, ...patterns]) }];
    }
    // Rules that are already in order stay in place; the rest are removed and added after them.
    const staying = new Set<string>();
    for (const key of before) if (key === patterns[staying.size]?.[0]) staying.add(key);
    const removals = before
      .filter((key) => !staying.has(key))
      .map((key) => [key, undefined] as const);
    return [...removals, ...patterns].map(([key, value]) => ({
      path: ["toolExposure", key],
      value,
    }));
  };
}

/** Hides the server and allows tools by name, so that tools added later stay hidden. */
export function allowOnly(allowed: [string, Exposure][], config: ServerConfig): EntryEdit {
  return (raw) => {
    const names = new Set(allowed.map(([name]) => name));
    const opening = Object.entries(config.toolExposure).filter(
      ([key, value]) => value !== "hidden" && !names.has(key),
    );
    const rules = [...opening.map(([key]): [string, undefined] => [key, undefined]), ...allowed];
    return [...setExposure("hidden", config)(raw), ...setRules(raw, rules, config)];
  };
}
