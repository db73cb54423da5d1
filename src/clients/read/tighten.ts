// Compares and combines the restrictions of entries in Pi's spelling.
import { isDeepStrictEqual } from "node:util";
import { hidingKeys, openingKeys, type ToolExposure } from "../../config/rules.ts";
import { mayOverlap } from "../../config/spelling.ts";
import { stricter } from "../../config/succession.ts";
import { writtenAs } from "../../shared/fields.ts";
import { arrayOr, compact, type JsonObject, objectOr } from "../../shared/json.ts";

const rulesOf = (entry: JsonObject): ToolExposure => objectOr(entry.toolExposure) as ToolExposure;

/** Undefined when it is no allow-list. */
function listedIn(entry: JsonObject): string[] | undefined {
  const rules = rulesOf(entry);
  return entry.exposure === "hidden" || rules["*"] === "hidden" ? openingKeys(rules) : undefined;
}

function newlyHidden(server: string, base: JsonObject, other: JsonObject): string[] {
  const [before, after] = [rulesOf(base), rulesOf(other)];
  // The order of the rules counts.
  if (JSON.stringify(before) === JSON.stringify(after)) return [];
  const wasHidden = (key: string): boolean =>
    before[key] === "hidden" && !openingKeys(before).some((open) => mayOverlap(server, open, key));
  return hidingKeys(after).filter((key) => key !== "*" && !wasHidden(key));
}

/** The fields that restrict `base` wherever `other` is stricter. They are lists, which can lift nothing. */
export function tightening(server: string, base: JsonObject, other: JsonObject): JsonObject {
  const ifNew = (field: string): unknown =>
    isDeepStrictEqual(base[field], other[field]) ? undefined : other[field];
  const listed = isDeepStrictEqual(listedIn(base), listedIn(other)) ? undefined : listedIn(other);
  return {
    ...compact({
      enabled: ifNew("enabled") === false ? false : undefined,
      excludeTools: [...newlyHidden(server, base, other), ...arrayOr(ifNew("excludeTools"))],
      approveTools: ifNew("approveTools") || undefined,
    }),
    ...(listed && { includeTools: listed }),
  };
}

/** The new values of those fields of `entry` that `fields` would make stricter. */
export function changesTo(entry: JsonObject, fields: JsonObject): JsonObject {
  const changes = Object.entries(fields).flatMap(([field, added]) => {
    const key = writtenAs(field, entry);
    const old = entry[key] ?? undefined;
    if (isDeepStrictEqual(old, added)) return [];
    const value = old === undefined ? added : stricter(field, old, added);
    return isDeepStrictEqual(old, value) ? [] : [[key, value]];
  });
  return Object.fromEntries(changes);
}

export const tightened = (entry: JsonObject, fields: JsonObject): JsonObject => ({
  ...entry,
  ...changesTo(entry, fields),
});
