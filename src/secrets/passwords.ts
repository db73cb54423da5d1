// The arguments that a tool's schema declares as passwords.
import { isObject, type JsonObject, mapValues, objectOr, someNestedValue } from "../shared/json.ts";
import { MASK, type SecretReplacer } from "./mask.ts";

/** An optional password is often written as "a password, or null". */
export function isPassword(schema: JsonObject): boolean {
  const branches = [schema, schema.anyOf, schema.oneOf, schema.items].flat();

  return branches.some((branch) => objectOr(branch).format === "password");
}

/** Cached, because every call needs the names, and a tool's schema object never changes. */
const namesBySchema = new WeakMap<JsonObject, Set<string>>();

/** The names of the schema's password properties, at any depth. */
export function findPasswordNames(schema: JsonObject): Set<string> {
  const known = namesBySchema.get(schema);
  if (known) return known;

  const names = new Set<string>();

  someNestedValue(schema, (part) => {
    for (const [name, property] of Object.entries(objectOr(objectOr(part).properties)))
      if (isPassword(objectOr(property))) names.add(name);

    return false;
  });

  namesBySchema.set(schema, names);

  return names;
}

/** A copy of a call's arguments, with each password replaced. */
export function maskPasswords(
  args: JsonObject,
  schema: JsonObject | undefined,
  replace: SecretReplacer = () => MASK,
): JsonObject {
  const names = findPasswordNames(schema ?? {});
  if (names.size === 0) return args;

  const mask = (value: unknown, name: string): unknown => {
    if (typeof value === "string") return names.has(name) ? replace(value, "named") : value;
    if (Array.isArray(value)) return value.map((item) => mask(item, name));

    // A long integer is an object that only JSON.stringify can write.
    return isObject(value) && !("rawJSON" in value) ? mapValues(value, mask) : value;
  };

  return mapValues(args, mask);
}
