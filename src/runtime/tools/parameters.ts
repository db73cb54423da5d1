import { normalizeMcpInputSchema } from "@earendil-works/pi-mcp";
import { valueAt } from "../../config/text/document.ts";
import { isExactNumber, parseExactJson } from "../../shared/digits.ts";
import {
  arrayOr,
  fingerprint,
  isObject,
  type JsonObject,
  mapValues,
  objectOr,
  stringOr,
} from "../../shared/json.ts";

function compiles(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern, "u"));
  } catch {
    return false;
  }
}

const HOLDS_VALUES = ["const", "default", "enum", "examples"];
const HOLDS_SCHEMAS_BY_NAME = ["properties", "patternProperties", "$defs", "definitions"];

/** A pattern in another language's dialect would fail every call before it is sent, so it is left to the server. */
function checkable(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(checkable);
  if (!isObject(schema)) return schema;
  const dropped = [
    ...(typeof schema.pattern === "string" && !compiles(schema.pattern) ? ["pattern"] : []),
    ...(Object.keys(objectOr(schema.patternProperties)).every(compiles)
      ? []
      : ["patternProperties", "additionalProperties"]),
  ];
  const kept = Object.fromEntries(Object.entries(schema).filter(([key]) => !dropped.includes(key)));
  return mapValues(kept, (value, key) => {
    if (HOLDS_SCHEMAS_BY_NAME.includes(key) && isObject(value)) return mapValues(value, checkable);
    return HOLDS_VALUES.includes(key) ? value : checkable(value);
  });
}

/**
 * A tool's parameters as providers accept them. Some reject a whole request over `anyOf`, `oneOf` or `allOf` at the
 * top of one schema, so the branches' properties are merged, and the server judges the combination.
 */
export function toParameters(given: JsonObject): JsonObject {
  const inputSchema = JSON.stringify(given).includes('"pattern')
    ? (checkable(given) as JsonObject)
    : given;
  const { anyOf, oneOf, allOf, ...rest } = inputSchema;
  if (!anyOf && !oneOf && !allOf) return normalizeMcpInputSchema(inputSchema);
  const follow = (branch: unknown): JsonObject => {
    const pointer = stringOr(objectOr(branch).$ref);
    return objectOr(
      pointer?.startsWith("#/") ? valueAt(inputSchema, pointer.split("/").slice(1)) : branch,
    );
  };
  const branches = [rest, ...[anyOf, oneOf, allOf].flatMap(arrayOr).map(follow)];
  const byName = Object.groupBy(
    branches.flatMap((branch) => Object.entries(objectOr(branch.properties))),
    ([name]) => name,
  );
  const properties = mapValues({ ...byName }, (uses = []) => {
    const distinct = [...new Map(uses.map(([, schema]) => [fingerprint(schema), schema])).values()];
    return distinct.length === 1 ? distinct[0] : { anyOf: distinct };
  });
  return normalizeMcpInputSchema({ ...rest, properties });
}

/** Models send a list or an object as its JSON text. Pi would make that text the one item of a list. */
export function withParsedValues(parameters: JsonObject, args: JsonObject): JsonObject {
  return mapValues(args, (value, name) => {
    if (typeof value !== "string") return value;
    const schema = objectOr(objectOr(parameters.properties)[name]);
    const types = [schema, ...arrayOr(schema.anyOf ?? schema.oneOf).map(objectOr)].flatMap(
      ({ type }) => type,
    );
    const parsed = types.includes("string") ? undefined : parseExactJson(value);
    const fits = Array.isArray(parsed)
      ? types.includes("array")
      : isObject(parsed) && !isExactNumber(parsed) && types.includes("object");
    return fits ? parsed : value;
  });
}
