import { runInNewContext } from "node:vm";
import * as z from "zod/mini";
import { isUnsafeInteger, parseExactJson } from "./digits.ts";
import {
  arrayOr,
  holds,
  isObject,
  type JsonObject,
  objectOr,
  own,
  parseJson,
  stringOr,
} from "./json.ts";

export interface Field {
  name: string;
  label: string;
  kind: "text" | "number" | "integer" | "json" | "choice" | "multi";
  required?: boolean;
  /** Drawn as dots: all that is typed, or the secrets among `NAME=value` words. */
  secret?: boolean | "values";
  help?: string | undefined;
  initial?: string | undefined;
  options?: { value: string; label: string }[];
  /** The JSON Schema keywords that bound the value, or mark it as a password. */
  bounds?: JsonObject;
}

/** What is typed in each field. A multi holds its options' values, a line each. */
export type Values = Record<string, string>;

export const pickedIn = (text: string): string[] => text.split("\n").filter(Boolean);

/** Options hold their value as JSON, so that numbers and booleans come back as they were. */
function optionsOf(schema: JsonObject): Field["options"] {
  const option = (value: unknown, label: unknown): { value: string; label: string } => ({
    value: JSON.stringify(value),
    label: String(label ?? value),
  });
  if (schema.type === "boolean") return [option(true, "yes"), option(false, "no")];
  // A schema's long integers are rounded when it is read, so the user must type them.
  if (holds(schema.enum, isUnsafeInteger)) return undefined;
  if (Array.isArray(schema.enum))
    return schema.enum.map((value, at) => option(value, arrayOr(schema.enumNames)[at]));
  const branches = arrayOr(schema.oneOf ?? schema.anyOf).map(objectOr);
  const areConstants =
    branches.length > 0 &&
    branches.every((branch) => "const" in branch && !holds(branch.const, isUnsafeInteger));
  return areConstants ? branches.map((branch) => option(branch.const, branch.title)) : undefined;
}

/** Such as `[{"name": string, "tags": [string]}]`. */
function shapeOf({ type = "any", items, properties }: JsonObject, depth: number): string {
  if (depth > 0 && type === "array") return `[${shapeOf(objectOr(items), depth - 1)}]`;
  if (depth === 0 || !isObject(properties)) return String(type);
  const members = Object.entries(properties).map(
    ([key, value]) => `"${key}": ${shapeOf(objectOr(value), depth - 1)}`,
  );
  return `{${members.join(", ")}}`;
}

function fieldOf(name: string, given: JsonObject, required: boolean): Field {
  // An optional value is often written as "this, or null".
  const branches = arrayOr(given.anyOf).filter((branch) => objectOr(branch).type !== "null");
  const schema =
    branches.length === 1 && isObject(branches[0]) && branches[0].type
      ? { ...branches[0], ...given }
      : given;
  const types = [schema.type].flat().filter((type) => type !== "null");
  const type = types.length === 1 ? types[0] : undefined;
  // A rounded default would look as if the user had typed those digits.
  const preset = holds(schema.default, isUnsafeInteger) ? undefined : (schema.default ?? undefined);
  const base = {
    name,
    label: stringOr(schema.title) ?? name,
    required,
    help: stringOr(schema.description),
    bounds: schema,
  };
  const many = type === "array" ? optionsOf(objectOr(schema.items)) : undefined;
  if (many)
    return {
      ...base,
      kind: "multi",
      options: many,
      initial: arrayOr(preset)
        .map((item) => JSON.stringify(item))
        .join("\n"),
    };
  const options = optionsOf({ ...schema, type });
  if (options) return { ...base, kind: "choice", options, initial: JSON.stringify(preset) };
  if (type === "string") return { ...base, kind: "text", initial: stringOr(preset) };
  if (type === "number" || type === "integer")
    return { ...base, kind: type, initial: JSON.stringify(preset) };
  const help = [type && shapeOf(schema, 3), base.help].filter(Boolean).join(" · ");
  return { ...base, kind: "json", help, initial: JSON.stringify(preset) };
}

/** The form for a tool's parameters, or for a server's question. */
export function fieldsOf(schema: JsonObject): Field[] {
  const required = arrayOr(schema.required);
  const properties = Object.entries(objectOr(schema.properties));
  return properties.map(([name, property]) =>
    fieldOf(name, objectOr(property), required.includes(name)),
  );
}

const FORMATS: Record<string, [name: string, schema: () => z.ZodMiniType]> = {
  email: ["an email address", () => z.email()],
  uri: ["an address, such as https://example.com", () => z.url()],
  date: ["a date, such as 2030-01-31", () => z.iso.date()],
  "date-time": ["a time, such as 2030-01-31T09:00:00Z", () => z.iso.datetime({ offset: true })],
};

/** The pattern is a server's, so it gets a time limit. One that can't be judged is left to the server. */
function breaksPattern(pattern: unknown, text: string): boolean {
  try {
    return runInNewContext(
      "!new RegExp(pattern, 'u').test(text)",
      { pattern, text },
      { timeout: 50 },
    );
  } catch {
    return false;
  }
}

function outOfBounds(
  size: number,
  least: unknown,
  most: unknown,
  unit: string = "",
): string | undefined {
  if (typeof least === "number" && size < least) return `must be at least ${least}${unit}`;
  return typeof most === "number" && size > most ? `must be at most ${most}${unit}` : undefined;
}

/** Why the text is not a value for this field. */
export function fieldError(
  { kind, required, bounds = {} }: Field,
  text: string,
): string | undefined {
  if (text === "") return required ? "is required" : undefined;
  if (kind === "multi")
    return outOfBounds(pickedIn(text).length, bounds.minItems, bounds.maxItems, " choices");
  if (kind === "number" || kind === "integer") {
    if (!/^\s*-?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?\s*$/i.test(text))
      return kind === "integer" ? "must be a whole number" : "must be a number, such as 2 or 0.5";
    if (kind === "integer" && !Number.isInteger(Number(text))) return "must be a whole number";
    return outOfBounds(Number(text), bounds.minimum, bounds.maximum);
  }
  if (kind === "json")
    return parseJson(text) === undefined
      ? 'must be JSON, such as "text", [1, 2] or {"a": 1}'
      : undefined;
  if (kind === "choice") return undefined;
  const format = own(FORMATS, String(bounds.format));
  if (format && !format[1]().safeParse(text).success) return `must be ${format[0]}`;
  if (bounds.pattern && breaksPattern(bounds.pattern, text)) return `must match ${bounds.pattern}`;
  return outOfBounds([...text].length, bounds.minLength, bounds.maxLength, " characters");
}

/** The JSON that a form made by `fieldsOf` stands for. Empty fields are left out. */
export function valuesToJson(fields: Field[], values: Values): JsonObject {
  const read = ({ kind }: Field, text: string): unknown => {
    if (kind === "text") return text;
    if (kind === "number" || kind === "integer") return parseExactJson(text.trim()) ?? Number(text);
    return kind === "multi" ? pickedIn(text).map((item) => parseJson(item)) : parseExactJson(text);
  };
  const filled = fields.filter(({ name }) => own(values, name));
  return Object.fromEntries(
    filled.map((field) => [field.name, read(field, values[field.name] ?? "")]),
  );
}
