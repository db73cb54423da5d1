import { isObject, type JsonObject, mapValues } from "../../model/json.ts";
import { placeholdersIn } from "../../model/placeholder.ts";
import { isSecretName, isSecretPlace } from "../../model/secret-names.ts";
import { escapeValue } from "../values.ts";

/** One use of a placeholder. Two uses of `<your-key>` are seldom the same key, so each is asked for by itself. */
export interface Blank {
  /** Unique in its entry, except that VS Code's named inputs are meant to be shared. */
  id: string;
  placeholder: string;
  /** The variable, header or flag that it is for. */
  label: string;
  secret: boolean;
}

type Path = (string | number)[];

/** The entry with each placeholder replaced. `before` is the text that leads up to it in its value. */
function replaceBlanks(
  entry: JsonObject,
  replace: (blank: Blank, field: string, before: string) => string,
): JsonObject {
  const visit = (value: unknown, path: Path, previous?: unknown): unknown => {
    if (Array.isArray(value))
      return value.map((item, at) => visit(item, [...path, at], value[at - 1]));
    if (isObject(value)) return mapValues(value, (item, key) => visit(item, [...path, key]));
    if (typeof value !== "string" || path[0] === "description") return value;
    const flag = /^-[^=]*$/.test(String(previous)) ? String(previous) : undefined;
    const owner = path[0] === "args" ? flag : String(path.at(-1));
    const placeholders = placeholdersIn(value);
    return placeholders.reduce((text, placeholder) => {
      const isInput = placeholder.startsWith("${input:");
      const blank = {
        id: isInput ? placeholder : `${path.join(".")} ${placeholder}`,
        placeholder,
        label: owner && placeholders.length === 1 && path.length > 1 ? owner : placeholder,
        secret: isInput || isSecretName(placeholder) || isSecretPlace(path, previous),
      };
      return text.replaceAll(placeholder, (_, at: number) =>
        replace(blank, String(path[0]), text.slice(0, at)),
      );
    }, value);
  };
  return visit(entry, []) as JsonObject;
}

export function blanksOf(entry: JsonObject): Blank[] {
  const blanks = new Map<string, Blank>();
  replaceBlanks(entry, (blank) => blanks.set(blank.id, blank) && blank.placeholder);
  return [...blanks.values()];
}

/** Puts the user's answers in. An answer is literal, unless it is a `${VARIABLE}`. */
export function fillBlanks(entry: JsonObject, answerTo: (blank: Blank) => string): JsonObject {
  let expandsArgs = false;
  const filled = replaceBlanks(entry, (blank, field, before) => {
    const given = answerTo(blank);
    // Asked for the rest of `xoxb-your-token`, people paste their whole token.
    const answer = given.startsWith(before) ? given.slice(before.length) : given;
    const isVariable = /^\$\{\w+\}$/.test(answer);
    expandsArgs ||= field === "args" && isVariable;
    return ["env", "headers", "oauth"].includes(field) && !isVariable
      ? escapeValue(answer)
      : answer;
  });
  return expandsArgs ? { ...filled, expandArgs: true } : filled;
}
