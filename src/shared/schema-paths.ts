// Finds what a JSON Schema says about one value inside an object.
import { arrayOr, getOwn, isObject, type JsonObject, objectOr } from "./json.ts";

export type ValuePath = (string | number)[];

function resolveLocalRef(root: JsonObject, ref: unknown): unknown {
  if (typeof ref !== "string" || !/^#(?:\/|$)/.test(ref)) return undefined;

  const keys = ref
    .split("/")
    .slice(1)
    .map((key) => decodeKey(key).replaceAll("~1", "/").replaceAll("~0", "~"));

  return keys.reduce<unknown>(
    (parent, key) => (Array.isArray(parent) ? parent[Number(key)] : getOwn(objectOr(parent), key)),
    root,
  );
}

function decodeKey(key: string): string {
  try {
    return decodeURIComponent(key);
  } catch {
    return key;
  }
}

/** The schemas, with all that they refer to and every branch of their unions. */
function expandSchemas(root: JsonObject, schemas: unknown[]): JsonObject[] {
  // The loop also visits what it adds. A set takes each schema once, so a cycle ends.
  const found = new Set(schemas.filter(isObject));

  for (const { $ref, anyOf, oneOf, allOf } of found) {
    const branches = [anyOf, oneOf, allOf].flatMap(arrayOr);

    for (const schema of [resolveLocalRef(root, $ref), ...branches])
      if (isObject(schema)) found.add(schema);
  }

  return [...found];
}

function findItemSchema({ prefixItems, items, additionalItems }: JsonObject, at: number): unknown {
  if (Array.isArray(items)) return items[at] ?? additionalItems;

  return arrayOr(prefixItems)[at] ?? items;
}

function findPropertySchemas(schema: JsonObject, name: string): unknown[] {
  const declared = getOwn(objectOr(schema.properties), name);
  if (declared !== undefined) return [declared];

  // A server's pattern could take forever to run, so each one counts as a possible match.
  return [...Object.values(objectOr(schema.patternProperties)), schema.additionalProperties];
}

/** Every schema that may apply to the value at `path`. It is empty if the value is not declared. */
export function findSchemas(root: JsonObject, path: ValuePath): JsonObject[] {
  let schemas = expandSchemas(root, [root]);

  for (const key of path) {
    const children = schemas.flatMap((schema) =>
      typeof key === "number" ? [findItemSchema(schema, key)] : findPropertySchemas(schema, key),
    );
    schemas = expandSchemas(root, children);
  }

  return schemas;
}
