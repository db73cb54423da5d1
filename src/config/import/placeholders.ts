import { isObject, type JsonObject, mapValues, own } from "../../model/json.ts";
import { placeholdersIn } from "../../model/mask.ts";
import { escapeValue } from "../values.ts";

function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" ? Object.values(value ?? {}).flatMap(stringsIn) : [];
}

export function placeholdersOf(entry: JsonObject): string[] {
  return [...new Set(stringsIn({ ...entry, description: undefined }).flatMap(placeholdersIn))];
}

/** Puts the user's answers in. An answer is literal, unless it is a `${VARIABLE}`. */
export function fillPlaceholders(entry: JsonObject, answers: Record<string, string>): JsonObject {
  const isVariable = (answer: string): boolean => /^\$\{\w+\}$/.test(answer);
  let expandsArgs = false;
  const fill = (value: unknown, field: string): unknown => {
    if (Array.isArray(value)) return value.map((item) => fill(item, field));
    if (isObject(value)) return mapValues(value, (item) => fill(item, field));
    if (typeof value !== "string") return value;
    return placeholdersIn(value).reduce((text, placeholder) => {
      const answer = own(answers, placeholder) ?? placeholder;
      expandsArgs ||= field === "args" && isVariable(answer);
      const escapes = ["env", "headers", "oauth"].includes(field) && !isVariable(answer) && answer !== placeholder;
      return text.replaceAll(placeholder, () => (escapes ? escapeValue(answer) : answer));
    }, value);
  };
  const filled = mapValues(entry, fill);
  return expandsArgs ? { ...filled, expandArgs: true } : filled;
}
