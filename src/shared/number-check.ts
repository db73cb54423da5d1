// The check that keeps a rounded integer from reaching a server.

import { isObject, type JsonObject, mapValues, objectOr, someNestedValue } from "./json.ts";
import { createExactNumber, isExactNumber, isLongInteger } from "./long-integers.ts";
import { Failure } from "./problem.ts";
import { findSchemas, type ValuePath } from "./schema-paths.ts";

/** Matches `id`, `message_ids` and `userId`, but not `grid` or `valid`. */
const ID_NAME = /(?:^|[^a-zA-Z])(?:ids?|IDs?|IDS)(?![a-z])|(?:Ids?|[a-z]IDs?)(?![a-z])/;

const listTypes = (schemas: JsonObject[]): unknown[] => schemas.flatMap(({ type }) => type ?? []);

/**
 * A float is approximate anyway, so it may be large.
 * But many servers declare an id as `number`, so any sign of an integer outweighs that type.
 */
function isFloat(schemas: JsonObject[], path: ValuePath): boolean {
  const types = listTypes(schemas);
  if (!types.includes("number")) return false;
  if (types.includes("integer") || types.includes("string")) return false;

  const isWhole = schemas.some(
    ({ format, multipleOf }) => /^u?int/.test(String(format)) || Number.isInteger(multipleOf),
  );
  const name = path.findLast((key) => typeof key === "string") ?? "";

  return !isWhole && !ID_NAME.test(name);
}

/** The message leaves out the rounded number, because a model might copy it. */
function describeRounded(path: ValuePath, isDeclared: boolean): Failure {
  const quote =
    "Write its original digits as a string, in quotes. Don't convert the number, which may already be wrong.";
  const delivery = isDeclared
    ? "The server gets those digits in the type that it declares."
    : "The schema gives it no type, so the server gets a string. If it needs a number, use `mcp-manager call` in a shell, which keeps every digit.";

  return new Failure(
    `"${path.join(".")}" is an integer above 2^53 and may have been rounded, so nothing was sent`,
    `${quote} ${delivery}`,
  );
}

function checkLongInteger(root: JsonObject, value: unknown, path: ValuePath): unknown {
  const schemas = findSchemas(root, path);
  const types = listTypes(schemas);
  const takesNumber = types.includes("integer") || types.includes("number");
  const takesString = types.includes("string");

  if (isExactNumber(value)) return takesString && !takesNumber ? value.rawJSON : value;
  if (typeof value === "string")
    return takesNumber && !takesString ? createExactNumber(value) : value;
  if (Number.isFinite(value) && isFloat(schemas, path)) return value;

  throw describeRounded(path, takesNumber || takesString);
}

/**
 * Returns the values to send, with each long integer in the type that the schema declares.
 * So a caller that has only JavaScript's numbers can send exact digits as a string.
 * Throws if an integer may have been rounded.
 */
export function checkNumbers(schema: JsonObject, values: JsonObject): JsonObject {
  if (!someNestedValue(values, isLongInteger)) return values;

  const check = (value: unknown, path: ValuePath): unknown => {
    if (isLongInteger(value)) return checkLongInteger(schema, value, path);
    if (Array.isArray(value)) return value.map((item, at) => check(item, [...path, at]));
    if (isObject(value)) return mapValues(value, (item, key) => check(item, [...path, key]));

    return value;
  };

  return objectOr(check(values, []));
}
