import type { EntryEdit, TextEdit } from "../../config/edits.ts";
import { askingNames, isException, WRITES } from "../../config/rules.ts";
import { approveToolsSchema } from "../../config/schema.ts";
import { mayOverlap, ruleFinder, withoutServer } from "../../config/spelling.ts";
import { parseDocument } from "../../config/text/document.ts";
import { applyPatches } from "../../config/text/json-edit.ts";
import { writtenAs } from "../../shared/fields.ts";
import { arrayOr, objectOr, type Patch } from "../../shared/json.ts";
import { isPattern } from "../../shared/patterns.ts";

/** Changes `approveTools`, seen as a list. */
export type AskingChange = (names: string[]) => string[];

/** The plainest way to write a list. Undefined when it asks for nothing. */
function plainest(names: string[]): true | string | string[] | undefined {
  if (names.every(isException)) return undefined;
  if (names.length > 1) return names;
  return names[0] === "*" || (names[0] === WRITES ? WRITES : names);
}

/** `fallback` is the setting that holds until the entry has a value, so its first value starts from that. */
function patchesFor(
  written: unknown,
  fallback: string[],
  change: AskingChange,
  ifNone: false | undefined,
): Patch[] {
  const value = approveToolsSchema.safeParse(written).data;
  const names = value === undefined ? fallback : askingNames(value);
  const next = [...new Set(change(names))];
  if (JSON.stringify(next) === JSON.stringify(names)) return [];
  const plain = plainest(next) ?? ifNone;
  // A list that the user has laid out stays a list.
  return [{ path: ["approveTools"], value: plain && arrayOr(written).length > 1 ? next : plain }];
}

export function changeAsking(change: AskingChange, fallback: string[]): EntryEdit {
  return (raw) =>
    patchesFor(raw.approveTools, fallback, change, fallback.length > 0 ? false : undefined);
}

export function changeAskingSetting(change: AskingChange): TextEdit {
  return (text, path) => {
    const { value } = parseDocument(text, path);
    const settingsKey = writtenAs("settings", value);
    const settings = objectOr(value[settingsKey]);
    const field = writtenAs("approveTools", settings);
    const patches = patchesFor(settings[field], [], change, false);
    return applyPatches(
      text,
      patches.map((patch) => ({ ...patch, path: [settingsKey, field] })),
      path,
    );
  };
}

/** Tools that are asked for by name stay so. */
export const askForWrites: AskingChange = (names) => [
  WRITES,
  ...names.filter((name) => name !== "*" && !isException(name)),
];

export function askForTools(server: string, keys: string[]): AskingChange {
  const named = ruleFinder(server, keys);
  const isEnded = (exception: string): boolean =>
    isPattern(exception)
      ? keys.some((key) => mayOverlap(server, exception, key))
      : named(withoutServer(server, exception)) !== undefined || named(exception) !== undefined;
  return (names) => {
    const kept = names.filter((name) => !isException(name) || !isEnded(name.slice(1)));
    return kept.includes("*") ? kept : [...kept, ...keys];
  };
}

/** Takes the rules for these tools and patterns off a list. A rule that another tool needs stays. */
export function withoutTools(
  server: string,
  keys: string[],
  tools: string[],
  names: string[],
): string[] {
  const chosen = new Set(keys);
  const ruleFor = ruleFinder(
    server,
    names.filter((name) => !isPattern(name) && !isException(name)),
  );
  const needed = new Set(tools.filter((tool) => !chosen.has(tool)).map(ruleFor));
  const going = new Set([...keys, ...keys.map(ruleFor)]).difference(needed);
  return names.filter((name) => name === WRITES || !going.has(name));
}
