import { normalizeMcpInputSchema } from "@earendil-works/pi-mcp";
import { getValueAtPath } from "../../config/text/document.ts";
import {
  arrayOr,
  fingerprint,
  isObject,
  type JsonObject,
  mapValues,
  objectOr,
  stringOr,
} from "../../shared/json.ts";
import { isExactNumber, parseExactJson } from "../../shared/long-integers.ts";

function isValidRegExp(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern, "u"));
  } catch {
    return false;
  }
}

const VALUE_KEYWORDS = ["const", "default", "enum", "examples"];
const SCHEMA_MAP_KEYWORDS = ["properties", "patternProperties", "$defs", "definitions"];

/**
 * Removes patterns that JavaScript can't compile, such as Python's `(?P<name>…)`. Such a pattern would fail every
 * call before it is sent. The server still checks its own patterns.
 */
function removeInvalidPatterns(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(removeInvalidPatterns);
  if (!isObject(schema)) return schema;

  const dropped: string[] = [];
  if (typeof schema.pattern === "string" && !isValidRegExp(schema.pattern)) dropped.push("pattern");
  if (!Object.keys(objectOr(schema.patternProperties)).every(isValidRegExp))
    dropped.push("patternProperties", "additionalProperties");

  const kept = Object.fromEntries(Object.entries(schema).filter(([key]) => !dropped.includes(key)));
  return mapValues(kept, (value, key) => {
    if (SCHEMA_MAP_KEYWORDS.includes(key) && isObject(value))
      return mapValues(value, removeInvalidPatterns);
    return VALUE_KEYWORDS.includes(key) ? value : removeInvalidPatterns(value);
  });
}

/**
 * Converts a tool's input schema to one that model providers accept. Some reject the whole request if a schema has
 * `anyOf`, `oneOf` or `allOf` at its top. So the properties of all branches are merged, and the server checks that the
 * combination is valid.
 */
export function toParameters(originalSchema: JsonObject): JsonObject {
  const inputSchema = JSON.stringify(originalSchema).includes('"pattern')
    ? (removeInvalidPatterns(originalSchema) as JsonObject)
    : originalSchema;
  const { anyOf, oneOf, allOf, ...baseSchema } = inputSchema;
  if (!anyOf && !oneOf && !allOf) return normalizeMcpInputSchema(inputSchema);

  const resolveBranch = (branch: unknown): JsonObject => {
    const pointer = stringOr(objectOr(branch).$ref);
    return objectOr(
      pointer?.startsWith("#/") ? getValueAtPath(inputSchema, pointer.split("/").slice(1)) : branch,
    );
  };

  const branches = [baseSchema, ...[anyOf, oneOf, allOf].flatMap(arrayOr).map(resolveBranch)];
  const byName = Object.groupBy(
    branches.flatMap((branch) => Object.entries(objectOr(branch.properties))),
    ([name]) => name,
  );
  const properties = mapValues({ ...byName }, (declarations = []) => {
    const distinct = [
      ...new Map(declarations.map(([, schema]) => [fingerprint(schema), schema])).values(),
    ];
    return distinct.length === 1 ? distinct[0] : { anyOf: distinct };
  });

  return normalizeMcpInputSchema({ ...baseSchema, properties });
}

export const looksLikeJson = (value: unknown): value is string =>
  typeof value === "string" && /^\s*[[{]/.test(value);

/**
 * Models sometimes send a list or an object as JSON text. This parses such text where the schema expects a list or
 * an object. Otherwise Pi would turn `"[1, 2]"` into a list with one string in it.
 */
export function parseJsonArguments(parameters: JsonObject, args: JsonObject): JsonObject {
  if (!Object.values(args).some(looksLikeJson)) return args;

  return mapValues(args, (value, name) => {
    if (!looksLikeJson(value)) return value;

    const schema = objectOr(objectOr(parameters.properties)[name]);
    const types = [schema, ...arrayOr(schema.anyOf ?? schema.oneOf).map(objectOr)].flatMap(
      ({ type }) => type,
    );
    const parsed = types.includes("string") ? undefined : parseExactJson(value);
    const matchesType = Array.isArray(parsed)
      ? types.includes("array")
      : isObject(parsed) && !isExactNumber(parsed) && types.includes("object");

    return matchesType ? parsed : value;
  });
}
