// One invalid item makes a client reject a whole list, and with it every server's tools. So each item is mended first.
import { isSpecType } from "@modelcontextprotocol/server";
import { toParameters } from "../../runtime/tools/parameters.ts";
import { arrayOr, isObject, type JsonObject, objectOr } from "../../shared/json.ts";

type Validator = (item: JsonObject) => boolean;

/** Adds those optional fields that leave the item valid. Undefined if it is invalid even without them. */
export function keepValidFields(
  required: JsonObject,
  optional: JsonObject,
  isValid: Validator,
): JsonObject | undefined {
  const fields = Object.entries(optional).filter(
    ([key, value]) => value != null && !Object.hasOwn(required, key),
  );
  const whole = { ...required, ...Object.fromEntries(fields) };

  if (isValid(whole)) return whole;
  if (!isValid(required)) return undefined;

  const valid = fields.filter(([key, value]) => isValid({ ...required, [key]: value }));

  return { ...required, ...Object.fromEntries(valid) };
}

/** JSON Schema lets a parameter's schema be `true` or `false`, but MCP doesn't. A `false` one can never be given. */
export function toValidInputSchema(inputSchema: JsonObject): JsonObject {
  const { properties, required, ...keywords } = toParameters(inputSchema);
  const parameters = Object.entries(objectOr(properties))
    .filter(([, schema]) => schema !== false)
    .map(([name, schema]) => [name, isObject(schema) ? schema : {}]);
  const names = arrayOr(required).filter((name) => typeof name === "string");

  return {
    ...keywords,
    type: "object",
    properties: Object.fromEntries(parameters),
    ...(required !== undefined && { required: names }),
    ...(typeof keywords.$schema !== "string" && { $schema: undefined }),
  };
}

export const toValidAnnotations = (annotations: JsonObject | undefined): JsonObject | undefined =>
  annotations && keepValidFields({}, annotations, isSpecType.ToolAnnotations);
