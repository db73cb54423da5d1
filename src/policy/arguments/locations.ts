// Tells which of a call's arguments are paths or addresses, by their names and values.
// This only chooses what is offered and shown. No guess decides a call.
import type { Tool } from "../../shared/catalog.ts";
import { isObject, type JsonObject } from "../../shared/json.ts";
import { isExactNumber } from "../../shared/long-integers.ts";
import { splitNameIntoWords } from "../../shared/text.ts";
import { parseAddress } from "./origin.ts";
import {
  ABSENT,
  findParameter,
  listDeclaredTypes,
  listParameters,
  listValues,
} from "./parameters.ts";
import { isAbsolutePath } from "./paths.ts";

const LOCATION_WORD =
  /^(?:\w*path|file(?:name)?|\w*dir|director(?:y|ie)|folder|cwd|root|ur[li]|href|endpoint|source|src|destination|dest|dst|target|from|to|output)s?$/;

/** Such an argument may start with a slash, as a comment does, and still be no path. */
const TEXT_WORD =
  /^(?:content|text|body|data|message|query|pattern|code|script|value|title|description|prompt|str|string)s?$/;

const MAX_DEPTH = 8;

export interface LocationArgument {
  name: string;
  /** Empty when the call leaves it out. */
  values: unknown[];
}

function listGivenNames(value: unknown, path: string[]): string[] {
  if (path.length > MAX_DEPTH) return [];
  if (Array.isArray(value))
    return value.flatMap((item) => listGivenNames(Array.isArray(item) ? "" : item, path));
  if (!isObject(value) || isExactNumber(value)) return [path.join(".")];

  return Object.entries(value).flatMap(([key, inner]) => listGivenNames(inner, [...path, key]));
}

const looksLikeLocation = (value: unknown): boolean =>
  typeof value === "string" &&
  !value.includes("\n") &&
  (isAbsolutePath(value) || parseAddress(value) !== undefined);

function isLocation(schema: JsonObject, { name, values }: LocationArgument): boolean {
  const words = splitNameIntoWords(name);
  const lastWord = (words.at(-1) === "name" ? words.at(-2) : words.at(-1)) ?? "";
  if (TEXT_WORD.test(lastWord)) return false;
  if (values.some(looksLikeLocation)) return true;

  const { schemas } = findParameter(schema, name);
  const types = listDeclaredTypes(schemas).filter((type) => type !== undefined && type !== "array");
  const takesAnyText =
    (types.length === 0 || types.includes("string")) && !schemas.some((each) => each.enum);

  return takesAnyText && LOCATION_WORD.test(lastWord);
}

/** Those that the call gives, and those that the tool would take. */
export function listLocations(
  { inputSchema }: Pick<Tool, "inputSchema">,
  args: JsonObject,
): LocationArgument[] {
  const names = new Set([
    ...listGivenNames(args, []),
    ...listParameters(inputSchema).map(({ name }) => name),
  ]);

  return [...names]
    .map((name) => ({
      name,
      values: listValues(inputSchema, args, name)
        .flat()
        .filter((value) => value !== ABSENT),
    }))
    .filter((argument) => isLocation(inputSchema, argument));
}
