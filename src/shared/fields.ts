import type * as z from "zod/mini";
import { isObject, type JsonObject } from "./json.ts";
import type { Problem } from "./problem.ts";
import { didYouMean, nearMatches } from "./text.ts";

export interface Fields<T> {
  values: T;
  /** Fields whose value the schema rejects, by name. */
  invalid: Map<string, Problem>;
  /** Keys that are no field, as they are written. */
  unknown: Map<string, Problem>;
}

/** Reads an object field by field, so that one bad value doesn't hide the rest. Null and "" mean absent. */
export function readFields<S extends z.ZodMiniObject>(
  schema: S,
  raw: JsonObject,
  prefix: string = "",
): Fields<z.infer<S>> {
  const known = Object.keys(schema.shape);
  const values: JsonObject = {};
  const fields: Fields<z.infer<S>> = {
    values: values as z.infer<S>,
    invalid: new Map(),
    unknown: new Map(),
  };
  for (const [written, value] of Object.entries(raw)) {
    if (value === null || value === undefined || value === "") continue;
    const name = known.includes(written) ? written : otherCase(written, known, raw);
    if (!name) {
      fields.unknown.set(written, unknownField(prefix, written, known, raw));
      continue;
    }
    const parsed = (schema.shape[name] as z.ZodMiniType).safeParse(value);
    if (parsed.success) values[name] = parsed.data;
    else
      fields.invalid.set(
        name,
        badValue(prefix + name, value, parsed.error.issues[0] as z.core.$ZodIssue),
      );
  }
  return fields;
}

/** The key that a field is read from, in whatever letter case. */
export function writtenAs(field: string, raw: JsonObject): string {
  if (Object.hasOwn(raw, field)) return field;
  return Object.keys(raw).find((key) => key.toLowerCase() === field.toLowerCase()) ?? field;
}

function otherCase(written: string, known: string[], raw: JsonObject): string | undefined {
  return known.find(
    (name) => name.toLowerCase() === written.toLowerCase() && writtenAs(name, raw) === written,
  );
}

function unknownField(prefix: string, written: string, known: string[], raw: JsonObject): Problem {
  const free = known.filter((name) => !Object.hasOwn(raw, name));
  const [meant] = nearMatches(written, free);
  const summary = `"${prefix}${written}" is not a known field, and is ignored`;
  if (!meant) return { summary, next: "Remove it unless another client needs it.", minor: true };
  const patches = [{ path: [...prefix.split(".").slice(0, -1), written], renameTo: meant }];
  return {
    summary,
    next: `Did you mean "${meant}"?`,
    fix: { label: `rename it to "${meant}"`, patches },
  };
}

function badValue(name: string, value: unknown, issue: z.core.$ZodIssue): Problem {
  const [key] = issue.path;
  const written = isObject(value) && typeof key === "string" ? value[key] : value;
  const options = issue.code === "invalid_value" ? issue.values.map(String) : [];
  const unquote =
    /^[\d.]+$/.test(String(written)) && issue.code === "invalid_type" && issue.expected === "number"
      ? "Remove the quotes."
      : undefined;
  const hint = typeof written === "string" ? (didYouMean(written, options) ?? unquote) : undefined;
  return {
    summary: `"${[name, ...issue.path].join(".")}" ${issue.message}`,
    next: hint ?? "Correct the value.",
  };
}
