import { runInNewContext } from "node:vm";
import * as z from "zod/mini";
import {
  arrayOr,
  getOwn,
  isObject,
  type JsonObject,
  objectOr,
  parseJson,
  someNestedValue,
  stringOr,
} from "./json.ts";
import { isUnsafeInteger, parseExactJson } from "./long-integers.ts";
import { joinCommandLine } from "./shell-quote.ts";
import { splitWords } from "./words.ts";

export interface Field {
  name: string;
  label: string;
  kind: "text" | "number" | "integer" | "json" | "list" | "choice" | "multi";
  required?: boolean;
  /** True draws the whole text as dots. "values" does that only to the secrets among `NAME=value` words. */
  secret?: boolean | "values";
  help?: string | undefined;
  initial?: string | undefined;
  /** Drawn in a text field while it is empty. */
  placeholder?: string | undefined;
  options?: { value: string; label: string }[];
  /** The JSON Schema keywords that bound the value, or mark it as a password. */
  bounds?: JsonObject;
}

/** The text of each field. A "multi" field has the value of each picked option on its own line. */
export type Values = Record<string, string>;

export const splitPickedOptions = (text: string): string[] => text.split("\n").filter(Boolean);

/** Options hold their value as JSON, so that numbers and booleans come back as they were. */
function listOptions(schema: JsonObject): Field["options"] {
  const option = (value: unknown, label: unknown): { value: string; label: string } => ({
    value: JSON.stringify(value),
    label: String(label ?? value),
  });

  if (schema.type === "boolean") return [option(true, "yes"), option(false, "no")];

  // A schema's long integers are rounded when it is read, so the user must type them.
  if (someNestedValue(schema.enum, isUnsafeInteger)) return undefined;
  if (Array.isArray(schema.enum))
    return schema.enum.map((value, at) => option(value, arrayOr(schema.enumNames)[at]));

  const branches = arrayOr(schema.oneOf ?? schema.anyOf).map(objectOr);
  const areConstants =
    branches.length > 0 &&
    branches.every(
      (branch) => "const" in branch && !someNestedValue(branch.const, isUnsafeInteger),
    );

  return areConstants ? branches.map((branch) => option(branch.const, branch.title)) : undefined;
}

/** Such as `[{"name": string, "tags": [string]}]`. */
function describeShape({ type = "any", items, properties }: JsonObject, depth: number): string {
  if (depth > 0 && type === "array") return `[${describeShape(objectOr(items), depth - 1)}]`;
  if (depth === 0 || !isObject(properties)) return String(type);

  const members = Object.entries(properties).map(
    ([key, value]) => `"${key}": ${describeShape(objectOr(value), depth - 1)}`,
  );

  return `{${members.join(", ")}}`;
}

/** An optional value is often written as "this type, or null". Returns the schema of that type. */
function unwrapNullable(schema: JsonObject): JsonObject {
  const [branch, ...others] = arrayOr(schema.anyOf)
    .map(objectOr)
    .filter(({ type }) => type !== "null");

  return branch?.type && others.length === 0 ? { ...branch, ...schema } : schema;
}

const PLAIN_TYPES = ["string", "number", "integer"];

/** A list is typed as words, with quotes as in a shell, or else as JSON. Undefined if it is neither. */
function parseList(text: string, bounds: JsonObject = {}): unknown[] | undefined {
  const json = parseExactJson(text);
  if (Array.isArray(json)) return json;

  try {
    const words = splitWords(text);
    if (objectOr(bounds.items).type === "string") return words;

    return words.every((word) => NUMBER.test(word))
      ? words.map((word) => parseExactJson(word) ?? Number(word))
      : undefined;
  } catch {
    return undefined;
  }
}

function formatList(list: unknown): string | undefined {
  if (!Array.isArray(list)) return undefined;

  const words = list.map((item) => stringOr(item) ?? JSON.stringify(item));

  // As words, these would be read back as something else.
  return words.length === 0 || words[0]?.startsWith("[")
    ? JSON.stringify(list)
    : joinCommandLine(words);
}

function createField(name: string, property: JsonObject, required: boolean): Field {
  const schema = unwrapNullable(property);
  const types = [schema.type].flat().filter((type) => type !== "null");
  const type = types.length === 1 ? types[0] : undefined;

  // A rounded default would look as if the user had typed those digits.
  const preset = someNestedValue(schema.default, isUnsafeInteger)
    ? undefined
    : (schema.default ?? undefined);
  const initial = JSON.stringify(preset);
  const base = {
    name,
    label: stringOr(schema.title) ?? name,
    required,
    help: stringOr(schema.description),
    bounds: schema,
  };

  const itemOptions = type === "array" ? listOptions(objectOr(schema.items)) : undefined;
  if (itemOptions) {
    const picked = arrayOr(preset).map((item) => JSON.stringify(item));
    return { ...base, kind: "multi", options: itemOptions, initial: picked.join("\n") };
  }

  const options = listOptions({ ...schema, type });
  if (options) return { ...base, kind: "choice", options, initial };
  if (type === "string") return { ...base, kind: "text", initial: stringOr(preset) };
  if (type === "number" || type === "integer") return { ...base, kind: type, initial };

  const isPlainList = type === "array" && PLAIN_TYPES.includes(String(objectOr(schema.items).type));
  if (isPlainList) return { ...base, kind: "list", initial: formatList(preset) };

  const help = [type && describeShape(schema, 3), base.help].filter(Boolean).join(" · ");

  return { ...base, kind: "json", help, initial };
}

/** The form for a tool's parameters, or for a server's question. */
export function createFormFields(schema: JsonObject): Field[] {
  const required = arrayOr(schema.required);
  const properties = Object.entries(objectOr(schema.properties));

  return properties.map(([name, property]) =>
    createField(name, objectOr(property), required.includes(name)),
  );
}

const FORMATS: Record<string, { label: string; createSchema(): z.ZodMiniType }> = {
  email: { label: "an email address", createSchema: () => z.email() },
  uri: { label: "an address, such as https://example.com", createSchema: () => z.url() },
  date: { label: "a date, such as 2030-01-31", createSchema: () => z.iso.date() },
  "date-time": {
    label: "a time, such as 2030-01-31T09:00:00Z",
    createSchema: () => z.iso.datetime({ offset: true }),
  },
};

/** The pattern comes from a server, so it gets a time limit. If it is slow or invalid, the server does the check. */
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

function checkRange(
  size: number,
  minimum: unknown,
  maximum: unknown,
  unit: string = "",
): string | undefined {
  if (typeof minimum === "number" && size < minimum) return `must be at least ${minimum}${unit}`;
  if (typeof maximum === "number" && size > maximum) return `must be at most ${maximum}${unit}`;

  return undefined;
}

const NUMBER = /^\s*-?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?\s*$/i;

function checkNumber(text: string, isInteger: boolean, bounds: JsonObject): string | undefined {
  const isNumber = NUMBER.test(text);

  if (isInteger && !(isNumber && Number.isInteger(Number(text)))) return "must be a whole number";
  if (!isNumber) return "must be a number, such as 2 or 0.5";

  return checkRange(Number(text), bounds.minimum, bounds.maximum);
}

function checkText(text: string, bounds: JsonObject): string | undefined {
  const format = getOwn(FORMATS, String(bounds.format));

  if (format && !format.createSchema().safeParse(text).success) return `must be ${format.label}`;
  if (bounds.pattern && breaksPattern(bounds.pattern, text)) return `must match ${bounds.pattern}`;

  return checkRange([...text].length, bounds.minLength, bounds.maxLength, " characters");
}

/** Says why the text is not a valid value for this field, or returns undefined. */
export function validateField(
  { kind, required, bounds = {} }: Field,
  text: string,
): string | undefined {
  if (text === "") return required ? "is required" : undefined;

  switch (kind) {
    case "text":
      return checkText(text, bounds);
    case "number":
    case "integer":
      return checkNumber(text, kind === "integer", bounds);
    case "multi":
      return checkRange(
        splitPickedOptions(text).length,
        bounds.minItems,
        bounds.maxItems,
        " choices",
      );
    case "json":
      return parseJson(text) === undefined
        ? 'must be JSON, such as "text", [1, 2] or {"a": 1}'
        : undefined;
    case "list":
      return parseList(text, bounds)
        ? undefined
        : `must be ${objectOr(bounds.items).type}s with spaces between them, and no open quote`;
    case "choice":
      return undefined;
  }
}

function parseFieldValue({ kind, bounds }: Field, text: string): unknown {
  if (kind === "list") return parseList(text, bounds);
  if (kind === "text") return text;
  if (kind === "number" || kind === "integer") return parseExactJson(text.trim()) ?? Number(text);
  if (kind === "multi") return splitPickedOptions(text).map((item) => parseJson(item));

  return parseExactJson(text);
}

/** Turns what was typed in a schema's form into JSON. Empty fields are left out. */
export function valuesToJson(fields: Field[], values: Values): JsonObject {
  const filled = fields.filter(({ name }) => getOwn(values, name));

  return Object.fromEntries(
    filled.map((field) => [field.name, parseFieldValue(field, values[field.name] ?? "")]),
  );
}
