import { isDeepStrictEqual } from "node:util";
import { getOwn, isObject, type JsonObject, objectOr, type Patch } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";
import { getValueAtPath } from "./document.ts";
import { parseClientConfig } from "./parse-client-config.ts";
import { isWithin, listStatements, type Statement } from "./toml-positions.ts";

/** TOML's strings have the same escapes as JSON's, but the DEL character needs one too. */
const printScalar = (value: unknown): string => JSON.stringify(value).replaceAll("\x7f", "\\u007f");

const printKey = (path: string[]): string =>
  path.map((key) => (/^[\w-]+$/.test(key) ? key : printScalar(key))).join(".");

function printValue(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(printValue).join(", ")}]`;
  if (isObject(value)) return `{ ${printPairs(value).join(", ")} }`;

  return printScalar(value);
}

const printPairs = (table: JsonObject): string[] =>
  Object.entries(table).map(([key, value]) => `${printKey([key])} = ${printValue(value)}`);

export const printTomlTable = (path: string[], table: JsonObject): string[] => [
  `[${printKey(path)}]`,
  ...printPairs(table),
];

/** A file without a final line ending stays without one. */
function insertLines(text: string, offset: number, lines: string[]): string {
  const eol = /\r?\n/.exec(text)?.[0] ?? "\n";
  const before = text.slice(0, offset);
  const isAtLineStart = /(?:^\uFEFF?|\n)$/.test(before);
  const added = isAtLineStart ? lines.join(eol) + eol : eol + lines.join(eol);

  return before + added + text.slice(offset);
}

/** Removing a header also removes the empty line above it. Comments on their own lines stay. */
function removeStatement(text: string, { start, end, value }: Statement): string {
  const isHeader = value === undefined;
  const before = text.slice(0, start);

  return (isHeader ? before.replace(/(?<=\n)\r?\n$/, "") : before) + text.slice(end);
}

/** A file without a final line ending stays without one. */
function removePath(text: string, path: string[]): string {
  const result = listStatements(text)
    .filter((statement) => isWithin(statement.path, path))
    .reduceRight(removeStatement, text);
  const hasLostLastLine = text.startsWith(result) && !text.endsWith(result);

  return hasLostLastLine && !text.endsWith("\n") ? result.replace(/\r?\n$/, "") : result;
}

/** Sets one key of a table such as `{ a = "1" }`. The caller checks the result, so a wrong match changes nothing. */
function setInInlineTable(table: string, key: string, value: unknown): string {
  const pair = `${printKey([key])} = ${printValue(value)}`;
  const oldPair = /(?<=[{,]\s*)["']?([\w-]+)["']?\s*=\s*(?:"(?:[^"\\]|\\.)*"|'[^']*')/g;
  const [old] = [...table.matchAll(oldPair)].filter(([, name]) => name === key);

  if (old) return table.slice(0, old.index) + pair + table.slice(old.index + old[0].length);

  return table.replace(/(?<=([^\s]))(\s*\})$/, (_, last, end) =>
    /[{,]/.test(last) ? ` ${pair}${end}` : `, ${pair}${end}`,
  );
}

/** Returns undefined if the edit would drop a comment, or if no table can hold the key. */
function setValue(text: string, path: string[], value: unknown): string | undefined {
  const statements = listStatements(text);
  const old = statements.find((statement) => isDeepStrictEqual(statement.path, path))?.value;

  if (old?.hasComment) return undefined;
  if (old) return text.slice(0, old.start) + printValue(value) + text.slice(old.end);

  if (isObject(value)) {
    const gap = /^\uFEFF?$/.test(text) ? [] : [""];
    return insertLines(text, text.length, [...gap, ...printTomlTable(path, value)]);
  }

  const parent = path.slice(0, -1);
  const inline = statements.find((statement) => isDeepStrictEqual(statement.path, parent))?.value;

  if (inline) {
    const table = setInInlineTable(
      text.slice(inline.start, inline.end),
      String(path.at(-1)),
      value,
    );

    return text.slice(0, inline.start) + table + text.slice(inline.end);
  }

  // If the key's own table doesn't exist yet, it gets a dotted name in the table above.
  const findLastWithin = (table: string[]): Statement | undefined =>
    statements.findLast((each) => isWithin(each.path, table) && each.table.length <= table.length);
  const lastSibling = findLastWithin(parent) ?? findLastWithin(parent.slice(0, -1));
  if (!lastSibling) return undefined;

  const line = `${printKey(path.slice(lastSibling.table.length))} = ${printValue(value)}`;

  return insertLines(text, lastSibling.end, [line]);
}

function withValue(parent: unknown, [key, ...innerPath]: string[], value: unknown): unknown {
  if (key === undefined) return value;

  return { ...objectOr(parent), [key]: withValue(getOwn(objectOr(parent), key), innerPath, value) };
}

/** A table without a header disappears with its last key, so an empty table must equal a missing one. */
function dropEmptyTables(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(dropEmptyTables);
  if (!isObject(value) || value instanceof Date) return value;

  const pairs = Object.entries(value)
    .map(([key, item]) => [key, dropEmptyTables(item)])
    .filter(([, item]) => item !== undefined);

  return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
}

function parsesTo(text: string, expected: unknown, file: string): boolean {
  try {
    const actual = parseClientConfig(text, file, true);
    return isDeepStrictEqual(dropEmptyTables(actual), dropEmptyTables(expected));
  } catch {
    return false;
  }
}

function applyPatch(text: string, { path, value }: Patch, file: string): string {
  const before = parseClientConfig(text, file, true);
  if (value === undefined && getValueAtPath(before, path) === undefined) return text;

  const edited = value === undefined ? removePath(text, path) : setValue(text, path, value);
  if (edited !== undefined && parsesTo(edited, withValue(before, path, value), file)) return edited;

  throw new Failure(
    `Can't change ${printKey(path)} in ${file}: it is inside { }, or has comments inside it`,
    "Nothing was changed. Give each server a [table] of its own, with comments above the values.",
  );
}

/** Changes only the lines that the patches need. Throws unless the result parses to exactly the wanted value. */
export const applyTomlPatches = (text: string, patches: Patch[], file: string): string =>
  patches.reduce((current, patch) => applyPatch(current, patch, file), text);
