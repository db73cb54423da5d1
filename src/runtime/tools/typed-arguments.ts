// Turns `key=value` words into a tool's arguments. The tool's schema says what type each value has.
import { getOwn, isObject, type JsonObject } from "../../shared/json.ts";
import { isExactNumber, parseExactJson } from "../../shared/long-integers.ts";
import { UsageFailure } from "../../shared/problem.ts";
import { didYouMean } from "../../shared/text.ts";
import { ValueSchema } from "./schema-types.ts";

/** `key=text` and `key@FILE` give `text`, and `key:=JSON` gives `json`. */
export type ArgumentPair = { key: string } & ({ text: string } | { json: unknown });

/** One JSON object, which is sent as it is, or pairs. */
export type GivenArguments = { object: JsonObject } | { pairs: ArgumentPair[] };

function hasType(value: unknown, type: string): boolean {
  if (isExactNumber(value)) return type === "number" || type === "integer";
  if (type === "integer") return Number.isInteger(value);
  if (type === "array") return Array.isArray(value);
  if (type === "object") return isObject(value);

  return type === "null" ? value === null : typeof value === type;
}

/** Undefined when the value can't have any of the schema's types. */
function convertValue(pair: ArgumentPair, { types }: ValueSchema): unknown {
  const acceptsAnything = types.length === 0;

  // Text stays text wherever that is allowed, so that the postcode 00420 keeps its zeros.
  if ("text" in pair && (acceptsAnything || types.includes("string"))) return pair.text;

  const value = "text" in pair ? parseExactJson(pair.text) : pair.json;
  const fits = acceptsAnything || types.some((type) => hasType(value, type));

  return fits ? value : undefined;
}

/** The values themselves stay out of messages, since one may be a password. */
function createTypeFailure(key: string, schema: ValueSchema): UsageFailure {
  return new UsageFailure(
    `"${key}" must be of the type ${schema.describeType()}`,
    `Correct its value. To give JSON, write ${key}:=JSON.`,
  );
}

function convertRepeated(key: string, pairs: ArgumentPair[], schema: ValueSchema): unknown {
  const [first, ...others] = pairs;
  const single = first && others.length === 0 ? convertValue(first, schema) : undefined;
  if (single !== undefined) return single;

  const mayBeList = schema.types.length === 0 || schema.types.includes("array");
  if (!mayBeList && others.length > 0)
    throw new UsageFailure(
      `${key} is given ${pairs.length} times, but is not a list`,
      "Give it once.",
    );

  const items = pairs.map((pair) => convertValue(pair, schema.items));
  if (!mayBeList || items.includes(undefined)) throw createTypeFailure(key, schema);

  return items;
}

/** A name with a dot in it wins over a nested field. */
function findField(
  key: string,
  schema: ValueSchema,
  prefix: string = "",
): { path: string[]; schema: ValueSchema } {
  const [name = key, rest] = schema.propertyNames.includes(key) ? [key] : key.split(/\.(.*)/s);
  const field = schema.getProperty(name);

  if (!field) {
    const names = schema.propertyNames.map((known) => prefix + known);

    throw new UsageFailure(
      `The tool has no parameter "${prefix}${name}"`,
      didYouMean(prefix + name, names) ?? `It has ${names.join(", ") || "none"}.`,
    );
  }

  if (rest === undefined) return { path: [name], schema: field };
  if (field.types.length > 0 && !field.types.includes("object"))
    throw createTypeFailure(prefix + name, field);

  const nested = findField(rest, field, `${prefix}${name}.`);

  return { path: [name, ...nested.path], schema: nested.schema };
}

function withValue(object: JsonObject, [name = "", ...rest]: string[], value: unknown): JsonObject {
  const inner = (getOwn(object, name) ?? {}) as JsonObject;

  return { ...object, [name]: rest.length > 0 ? withValue(inner, rest, value) : value };
}

/** Throws when a pair doesn't fit the schema. */
export function buildArguments(given: GivenArguments, inputSchema: JsonObject): JsonObject {
  if ("object" in given) return given.object;

  const pairsByKey = Map.groupBy(given.pairs, ({ key }) => key);
  const paths: string[][] = [];
  let args: JsonObject = {};

  for (const [key, pairs] of pairsByKey) {
    const { path, schema } = findField(key, new ValueSchema(inputSchema));
    const overlapping = paths.find((other) =>
      other.every((name, at) => at >= path.length || name === path[at]),
    );
    if (overlapping)
      throw new UsageFailure(
        `${key} and ${overlapping.join(".")} set the same field`,
        "Give only one of them.",
      );

    paths.push(path);
    args = withValue(args, path, convertRepeated(key, pairs, schema));
  }

  return args;
}
