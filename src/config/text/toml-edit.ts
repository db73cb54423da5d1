import { isDeepStrictEqual } from "node:util";
import { isObject, type JsonObject, objectOr, own, type Patch } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";
import { valueAt } from "./document.ts";
import { parseForeign } from "./parse-foreign.ts";
import { isWithin, type Statement, statementsIn } from "./toml-statements.ts";

/** TOML's strings have JSON's escapes, and one more character that needs one. */
const quoted = (text: unknown): string => JSON.stringify(text).replaceAll("\x7f", "\\u007f");

const dottedKey = (path: string[]): string =>
  path.map((key) => (/^[\w-]+$/.test(key) ? key : quoted(key))).join(".");

function printValue(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(printValue).join(", ")}]`;
  return isObject(value) ? `{ ${pairsOf(value).join(", ")} }` : quoted(value);
}

const pairsOf = (table: JsonObject): string[] =>
  Object.entries(table).map(([key, value]) => `${dottedKey([key])} = ${printValue(value)}`);

export const tableLines = (path: string[], table: JsonObject): string[] => [
  `[${dottedKey(path)}]`,
  ...pairsOf(table),
];

/** A text that doesn't end its last line still doesn't afterwards. */
function insertLines(text: string, at: number, lines: string[]): string {
  const eol = /\r?\n/.exec(text)?.[0] ?? "\n";
  const before = text.slice(0, at);
  const added = /(?:^\uFEFF?|\n)$/.test(before) ? lines.join(eol) + eol : eol + lines.join(eol);
  return before + added + text.slice(at);
}

/** A header takes the empty line above it along. Comments on lines of their own stay. */
function removeStatement(text: string, { start, end, value }: Statement): string {
  const before = value ? text.slice(0, start) : text.slice(0, start).replace(/(?<=\n)\r?\n$/, "");
  return before + text.slice(end);
}

function remove(text: string, path: string[]): string {
  const rest = statementsIn(text)
    .filter((statement) => isWithin(statement.path, path))
    .reduceRight(removeStatement, text);
  return text.endsWith("\n") || text.endsWith(rest) || !text.startsWith(rest)
    ? rest
    : rest.replace(/\r?\n$/, "");
}

/** Undefined when that would drop a comment. */
function set(text: string, path: string[], value: unknown): string | undefined {
  const statements = statementsIn(text);
  const old = statements.find((each) => isDeepStrictEqual(each.path, path))?.value;
  if (old) {
    if (statementsIn(`_ = ${text.slice(old.start, old.end)}`)[0]?.hasComment) return undefined;
    return text.slice(0, old.start) + printValue(value) + text.slice(old.end);
  }
  if (isObject(value)) {
    const gap = /^\uFEFF?$/.test(text) ? [] : [""];
    return insertLines(text, text.length, [...gap, ...tableLines(path, value)]);
  }
  const parent = path.slice(0, -1);
  const last = statements.findLast(
    (each) => isWithin(each.path, parent) && each.table.length <= parent.length,
  );
  if (!last) return undefined;
  const line = `${dottedKey(path.slice(last.table.length))} = ${printValue(value)}`;
  return insertLines(text, last.end, [line]);
}

function withValue(holder: unknown, [key, ...rest]: string[], value: unknown): unknown {
  if (key === undefined) return value;
  return { ...objectOr(holder), [key]: withValue(own(objectOr(holder), key), rest, value) };
}

/** A table that has no header goes with its last key, so an empty one counts as none. */
function comparable(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(comparable);
  if (!isObject(value) || value instanceof Date) return value;
  const pairs = Object.entries(value)
    .map(([key, item]) => [key, comparable(item)])
    .filter(([, item]) => item !== undefined);
  return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
}

function applyPatch(text: string, { path, value }: Patch, file: string): string {
  const before = parseForeign(text, file, true);
  if (value === undefined && valueAt(before, path) === undefined) return text;
  const next = value === undefined ? remove(text, path) : set(text, path, value);
  const wanted = comparable(withValue(before, path, value));
  try {
    if (next !== undefined && isDeepStrictEqual(comparable(parseForeign(next, file, true)), wanted))
      return next;
  } catch {}
  throw new Failure(
    `Can't change ${dottedKey(path)} in ${file}: it is inside { }, or has comments inside it`,
    "Nothing was changed. Give each server a [table] of its own, with comments above the values.",
  );
}

/** Changes only the lines that the patches need. A result that reads as anything else than was asked for is refused. */
export const applyTomlPatches = (text: string, patches: Patch[], file: string): string =>
  patches.reduce((current, patch) => applyPatch(current, patch, file), text);
