// Reads the tool rules of another client's entry, whose lists have many names and forms.
import { arrayOr, isObject, type JsonObject, objectOr, omitEmptyValues } from "../shared/json.ts";
import { matchesPattern } from "../shared/patterns.ts";
import { restrictsNothing } from "./fields.ts";

/** Hands out an entry's values by any spelling of their keys, each once. */
interface ForeignEntry {
  readonly unread: JsonObject;
  takeAll(...names: string[]): unknown[];
  take(...names: string[]): unknown;
}

const EXCLUDING_FIELDS = ["excludeTools", "disabledTools"];
const INCLUDING_FIELDS = ["includeTools", "allowedTools", "enabled_tools", "tools"];

function toList(value: unknown): string[] {
  const items = typeof value === "string" ? value.split(",") : [value].flat();

  return items.map((item) => String(item ?? "").trim()).filter(Boolean);
}

/** The entry's allow-lists. An empty one allows nothing. */
function takeAllowLists(entry: ForeignEntry): string[][] {
  const { tools } = entry.unread;

  // In some clients `tools` describes them.
  const describes = isObject(tools) || arrayOr(tools).some(isObject);

  return entry
    .takeAll(...INCLUDING_FIELDS.filter((field) => field !== "tools" || !describes))
    .filter((list) => !restrictsNothing("tools", list))
    .map(toList)
    .filter((list) => !list.includes("*"));
}

const isListed = (list: string[], key: string): boolean =>
  list.some((item) => matchesPattern(item, key));

const createRules = (tools: string[], exposure: unknown): JsonObject =>
  Object.fromEntries(tools.map((tool) => [tool, exposure]));

/** Pi's own fields, in which an allowed tool is named exactly, as it is in the clients that we know. */
function writeAsTable(given: JsonObject, allowLists: string[][], denied: string[]): JsonObject {
  const exposure = given.exposure ?? (given.directTools === true ? "direct" : undefined);
  const table = objectOr(given.toolExposure);

  const isAllowed = (key: string): boolean => allowLists.every((list) => isListed(list, key));
  const hiddenByTable = Object.keys(table).filter((key) => table[key] === "hidden");

  const listed = Object.entries({
    ...createRules(exposure === "hidden" ? [] : allowLists.flat(), exposure ?? "codemode"),
    ...createRules(exposure === "hidden" ? [] : arrayOr(given.directTools).map(String), "direct"),
  }).filter(([key]) => !isListed(hiddenByTable, key));

  // The lists outranked every other setting, but a rule for an exact name would outrank their patterns.
  const rules = Object.entries({ ...table, ...Object.fromEntries(listed), ...table }).filter(
    ([key, value]) => value === "hidden" || (!isListed(denied, key) && isAllowed(key)),
  );

  return omitEmptyValues({
    exposure: allowLists.length > 0 ? "hidden" : exposure,
    // The rules that hide come first, because the first pattern that matches wins.
    toolExposure: { ...createRules(denied, "hidden"), ...Object.fromEntries(rules) },
  });
}

/** With "as-written", the lists stay lists, which match every spelling of a tool's name. */
export function convertToolRules(
  entry: ForeignEntry,
  meaning: "as-written" | "exact",
): { fields: JsonObject; hasLists: boolean } {
  const given = Object.fromEntries(
    ["exposure", "toolExposure", "directTools"].map((field) => [field, entry.take(field)]),
  );
  const allowLists = takeAllowLists(entry);
  const denied = entry.takeAll(...EXCLUDING_FIELDS).flatMap(toList);

  if (meaning === "exact")
    return {
      fields: writeAsTable(given, allowLists, denied),
      hasLists: allowLists.length + denied.length > 0,
    };

  const lists = allowLists.map((list, at) => [INCLUDING_FIELDS[at] ?? "tools", list]);

  return {
    fields: {
      ...omitEmptyValues({ ...given, excludeTools: denied }),
      ...Object.fromEntries(lists),
    },
    hasLists: false,
  };
}
