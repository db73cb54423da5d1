// Finds a parameter in a tool's schema, and its values in a call. A dotted name goes through objects and lists.
import { getOwn, isObject, type JsonObject, objectOr } from "../../shared/json.ts";
import { isExactNumber } from "../../shared/long-integers.ts";

/** The call has no such argument, and the schema has no default for it. */
export const ABSENT = Symbol("absent");

/** On the way to a nested argument, there is something other than an object. */
export const UNREACHABLE = Symbol("unreachable");

/** Schemas may refer to themselves. */
const MAX_DEPTH = 8;

function followReference(reference: unknown, root: JsonObject): unknown {
  if (typeof reference !== "string" || !reference.startsWith("#/")) return undefined;

  return reference
    .split("/")
    .slice(1)
    .reduce((part: unknown, key) => getOwn(objectOr(part), key), root);
}

/** The schemas, with their alternatives, those of their list's items, and those that they refer to. */
function listBranches(schemas: unknown[], root: JsonObject): JsonObject[] {
  const branches = new Set(schemas.filter(isObject));

  // A set's iterator also visits what is added meanwhile, and each schema only once.
  for (const { anyOf, oneOf, allOf, items, $ref } of branches)
    for (const inner of [anyOf, oneOf, allOf, items, followReference($ref, root)].flat())
      if (isObject(inner)) branches.add(inner);

  return [...branches];
}

const listPropertySchemas = (branches: JsonObject[], key: string): unknown[] =>
  branches.flatMap(({ properties }) => getOwn(objectOr(properties), key) ?? []);

/** A key may have dots of its own, so `a.b` is the key "a.b", and also `b` inside `a`. */
function listSplits(name: string): [key: string, rest: string | undefined][] {
  const inner = [...name.matchAll(/\./g)].map(({ index }): [string, string] => [
    name.slice(0, index),
    name.slice(index + 1),
  ]);

  return [[name, undefined], ...inner];
}

export interface Parameter {
  /** "open" means that the schema doesn't name it, but takes keys that it doesn't name. */
  presence: "declared" | "open" | "missing";
  schemas: JsonObject[];
}

function takesAnyKey(branches: JsonObject[], isTop: boolean): boolean {
  const namesKeys = branches.some(({ properties }) => isObject(properties));
  const mayBeObject =
    branches.length === 0 || branches.some(({ type }) => [type].flat().includes("object"));

  return (
    branches.some((branch) => branch.additionalProperties || branch.patternProperties) ||
    (!isTop && !namesKeys && mayBeObject)
  );
}

export function findParameter(
  root: JsonObject,
  name: string,
  schemas: unknown[] = [root],
): Parameter {
  const branches = listBranches(schemas, root);

  for (const [key, rest] of listSplits(name)) {
    const inner = listPropertySchemas(branches, key);
    if (inner.length === 0) continue;

    return rest === undefined
      ? { presence: "declared", schemas: listBranches(inner, root) }
      : findParameter(root, rest, inner);
  }

  return { presence: takesAnyKey(branches, schemas[0] === root) ? "open" : "missing", schemas: [] };
}

export interface NamedParameter {
  name: string;
  schemas: JsonObject[];
}

/** Every parameter that holds plain values, with a dotted name for each nested one. */
export function listParameters(root: JsonObject): NamedParameter[] {
  const listInside = (
    schemas: JsonObject[],
    path: string[],
    outer: JsonObject[],
  ): NamedParameter[] => {
    const keys = new Set(schemas.flatMap(({ properties }) => Object.keys(objectOr(properties))));

    if (keys.size === 0) return path.length > 0 ? [{ name: path.join("."), schemas }] : [];
    if (path.length >= MAX_DEPTH || schemas.some((schema) => outer.includes(schema))) return [];

    return [...keys].flatMap((key) =>
      listInside(
        listBranches(listPropertySchemas(schemas, key), root),
        [...path, key],
        [...outer, ...schemas],
      ),
    );
  };

  return listInside(listBranches([root], root), [], []);
}

/** Some servers, such as those in Go, read `PATH` as `path`. So a key that differs only in case counts too. */
function listKeyValues(holder: JsonObject, key: string, branches: JsonObject[]): unknown[] {
  const fold = (name: string): string => name.toUpperCase().toLowerCase();
  const lookalikes = Object.keys(holder).filter(
    (other) =>
      other !== key &&
      fold(other) === fold(key) &&
      listPropertySchemas(branches, other).length === 0,
  );

  return [getOwn(holder, key), ...lookalikes.map((other) => holder[other])];
}

/**
 * What a call gives for a parameter. There are several values when the name goes through a list.
 * An absent one is the schema's default, or else `ABSENT`.
 */
export function listValues(
  root: JsonObject,
  holder: unknown,
  name: string,
  schemas: unknown[] = [root],
): unknown[] {
  if (Array.isArray(holder)) return holder.flatMap((item) => listValues(root, item, name, schemas));
  if (!isObject(holder) || isExactNumber(holder)) return [UNREACHABLE];

  const branches = listBranches(schemas, root);

  const values = listSplits(name).flatMap(([key, rest]) => {
    const inner = listPropertySchemas(branches, key);
    const given = listKeyValues(holder, key, branches);
    if (inner.length === 0 && given.every((value) => value === undefined)) return [];

    const preset = listBranches(inner, root).find(
      (schema) => schema.default !== undefined,
    )?.default;

    // A default of null is how many schemas say "optional", and leaves the argument absent.
    return given.flatMap((value = preset ?? ABSENT) => {
      if (rest === undefined) return [value];

      return listValues(root, value === ABSENT ? {} : value, rest, inner);
    });
  });

  return values.length > 0 ? values : [ABSENT];
}

/** The JSON types that a parameter's schema allows. Integers count as numbers. */
export const listDeclaredTypes = (schemas: JsonObject[]): unknown[] =>
  schemas
    .flatMap(({ type }) => [type].flat())
    .map((type) => (type === "integer" ? "number" : type));
