import type * as z from "zod/mini";
import { isObject, type JsonObject } from "./json.ts";
import type { Problem } from "./problem.ts";
import { didYouMean, nearMatches } from "./text.ts";

export interface Fields<T> {
  values: T;
  /** Fields whose value the schema rejects, by name. */
  invalid: Map<string, Problem>;
  /** Keys that the schema doesn't have, as they are written. */
  unknown: Map<string, Problem>;
}

/** Reads an object field by field, so that one bad value doesn't hide the rest. Null and "" mean absent. */
export function readFields<S extends z.ZodMiniObject>(
  schema: S,
  raw: JsonObject,
  prefix: string = "",
): Fields<z.infer<S>> {
  const fieldNames = Object.keys(schema.shape);
  const values: JsonObject = {};
  const fields: Fields<z.infer<S>> = {
    values: values as z.infer<S>,
    invalid: new Map(),
    unknown: new Map(),
  };

  for (const [written, value] of Object.entries(raw)) {
    if (value === null || value === undefined || value === "") continue;

    const name = fieldNames.includes(written)
      ? written
      : findFieldIgnoringCase(written, fieldNames, raw);
    if (!name) {
      fields.unknown.set(written, describeUnknownField(prefix, written, fieldNames, raw));
      continue;
    }

    const parsed = (schema.shape[name] as z.ZodMiniType).safeParse(value);
    if (parsed.success) values[name] = parsed.data;
    else
      fields.invalid.set(
        name,
        describeBadValue(prefix + name, value, parsed.error.issues[0] as z.core.$ZodIssue),
      );
  }

  return fields;
}

/** Finds the key under which a field is written, in any letter case. The exact spelling wins. */
export function findWrittenKey(field: string, raw: JsonObject): string {
  if (Object.hasOwn(raw, field)) return field;

  return Object.keys(raw).find((key) => key.toLowerCase() === field.toLowerCase()) ?? field;
}

function findFieldIgnoringCase(
  written: string,
  fieldNames: string[],
  raw: JsonObject,
): string | undefined {
  return fieldNames.find(
    (name) => name.toLowerCase() === written.toLowerCase() && findWrittenKey(name, raw) === written,
  );
}

function describeUnknownField(
  prefix: string,
  written: string,
  fieldNames: string[],
  raw: JsonObject,
): Problem {
  const unusedNames = fieldNames.filter((name) => !Object.hasOwn(raw, name));
  const [suggestion] = nearMatches(written, unusedNames);
  const summary = `"${prefix}${written}" is not a known field, and is ignored`;
  if (!suggestion)
    return { summary, next: "Remove it unless another client needs it.", minor: true };

  const patches = [{ path: [...prefix.split(".").slice(0, -1), written], renameTo: suggestion }];

  return {
    summary,
    next: `Did you mean "${suggestion}"?`,
    fix: { label: `rename it to "${suggestion}"`, patches },
  };
}

function suggestCorrection(written: string, issue: z.core.$ZodIssue): string | undefined {
  if (issue.code === "invalid_value") return didYouMean(written, issue.values.map(String));

  const expectsNumber = issue.code === "invalid_type" && issue.expected === "number";

  return expectsNumber && /^[\d.]+$/.test(written) ? "Remove the quotes." : undefined;
}

function describeBadValue(name: string, value: unknown, issue: z.core.$ZodIssue): Problem {
  const [key] = issue.path;
  const written = isObject(value) && typeof key === "string" ? value[key] : value;
  const hint = typeof written === "string" ? suggestCorrection(written, issue) : undefined;

  return {
    summary: `"${[name, ...issue.path].join(".")}" ${issue.message}`,
    next: hint ?? "Correct the value.",
  };
}
