// The pieces that our schemas are made of.
// The full zod API makes them four times slower to build, at every start of Pi.
import * as z from "zod/mini";
import { isObject, mapValues, withoutNulls } from "./json.ts";

/** Passes a value through `normalize` before the schema checks it. */
const preprocess = <T extends z.ZodMiniType>(normalize: (value: unknown) => unknown, schema: T) =>
  z.pipe(z.transform(normalize), schema as z.ZodMiniType<z.output<T>>);

/** An enum that takes any letter case, and the other spellings in `aliases`. */
export function choice<const T extends readonly [string, ...string[]]>(
  values: T,
  aliases: Record<string, T[number]> = {},
) {
  const normalizeSpelling = (value: unknown): unknown => {
    if (typeof value !== "string") return value;

    const lower = value.trim().toLowerCase();
    return Object.hasOwn(aliases, lower) ? aliases[lower] : lower;
  };

  return preprocess(normalizeSpelling, z.enum(values, `must be one of ${values.join(", ")}`));
}

/**
 * What the rest of the program needs to know of a field, so that a new one is declared in one place.
 * - "harmless": it doesn't affect what runs, so changing it needs no new approval of a project's command.
 * - "droppable": a bad value is ignored with a warning, since that can't lift a restriction.
 * - "portable": a paste or an import copies it as it is.
 */
export type Trait = "harmless" | "droppable" | "portable";

type FieldRow = [schema: z.ZodMiniType, description: string, ...traits: Trait[]];

const traitsBySchema = new WeakMap<object, Trait[]>();

/** An object of optional fields, each with its description for the JSON schema. */
export function fields<T extends Record<string, FieldRow>>(table: T) {
  const shape = mapValues(table, ([schema, description, ...traits]) => {
    const field = z.optional(schema).register(z.globalRegistry, { description });
    traitsBySchema.set(field, traits);

    return field;
  });

  return z.object(shape as { [Name in keyof T]: z.ZodMiniOptional<T[Name][0]> });
}

export function listFieldsWithTrait(trait: Trait, { shape }: z.ZodMiniObject): string[] {
  return Object.keys(shape).filter((name) =>
    traitsBySchema.get(shape[name] as object)?.includes(trait),
  );
}

export const text = z.string("must be text in quotes");
export const flag = z.boolean("must be true or false, without quotes");

const positive = z
  .number("must be a positive number")
  .check(z.positive("must be a positive number"));

export const duration = preprocess(
  (value) => (typeof value === "string" && /^\s*\d+(?:\.\d+)?\s*$/.test(value) ? +value : value),
  positive,
);

export const count = z
  .int("must be a positive whole number")
  .check(z.positive("must be a positive whole number"));

export const names = z.array(text, 'must be a list, such as ["one", "two"]');

export const scalar = preprocess(
  (value) => (["number", "boolean"].includes(typeof value) ? String(value) : value),
  text,
);

export const pairs = preprocess(
  (value) => (isObject(value) ? withoutNulls(value) : value),
  z.record(text, scalar, 'must be an object, such as {"NAME": "value"}'),
);

export const minutes = z
  .number("must be a number of minutes")
  .check(z.nonnegative("must be 0 or more minutes"));

export const port = z
  .int("must be a port number")
  .check(z.gte(1, "must be a port number"), z.lte(65535, "must be a port number"));
