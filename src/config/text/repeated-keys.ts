// Finds a key that is written twice in one JSON object. Every parser keeps only the last value,
// so `{"enabled": false, "enabled": true}` would end a restriction without a word.
//
// In our own config the last value counts, as it does in Pi, and `findRepeatedKeys` says which servers
// to hold. All other JSON goes through `parseClientJson`, which refuses it.

import { visit } from "jsonc-parser";
import { findRestrictingField, isRestriction } from "../../policy/fields.ts";
import { maskText } from "../../secrets/mask.ts";
import { findWrittenKey } from "../../shared/fields.ts";
import { type JsonObject, objectOr, someNestedValue } from "../../shared/json.ts";
import { Failure, type Problem } from "../../shared/problem.ts";
import { toPrintable } from "../../shared/text.ts";
import { looksLikeServer } from "../server-list.ts";
import {
  blankOutBom,
  type Document,
  getValueAtPath,
  parseDocument,
  parseValue,
} from "./document.ts";

/** A value that is lost, because a later key of the same name has another value. */
interface LostValue {
  path: string[];
  value: unknown;
  line: number;
  /** The line of the key that counts. */
  lastLine: number;
}

/** Where one `"key": value` is in the text. */
interface Property {
  key: string;
  line: number;
  start: number;
  end: number;
}

/** The order of keys counts, because the first pattern in `toolExposure` that matches wins. */
const isSameJson = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

/** The closing quote of every key, and a few other quotes. */
const KEY_END = /"(?<=(?<!\\)(?:\\\\)*")\s*(?::|\/[/*])/g;

function countKeys(value: unknown): number {
  if (typeof value !== "object" || value === null) return 0;

  const children = Object.values(value);
  const ownCount = Array.isArray(value) ? 0 : children.length;

  return children.reduce((count: number, child) => count + countKeys(child), ownCount);
}

/** A quick test that spares most files a second parse. ~/.claude.json can have 100 MB. */
function hasMoreKeysThanValue(text: string, value: JsonObject): boolean {
  const keyEnd = new RegExp(KEY_END);
  let keysInText = 0;

  while (keyEnd.test(text)) keysInText++;

  return keysInText > countKeys(value);
}

function findLostProperties(text: string, properties: Property[], parent: string[]): LostValue[] {
  const lastByKey = new Map(properties.map((property) => [property.key, property]));
  const values = new Map<Property, unknown>();

  const readValue = (property: Property): unknown => {
    const { key, start, end } = property;
    if (!values.has(property))
      values.set(property, parseDocument(`{${text.slice(start, end)}}`, "").value[key]);

    return values.get(property);
  };

  return properties.flatMap((property) => {
    const { key, line } = property;
    const last = lastByKey.get(key) ?? property;
    if (last === property || isSameJson(readValue(property), readValue(last))) return [];

    return { path: [...parent, key], value: readValue(property), line, lastLine: last.line };
  });
}

/** `value` is what `text` was parsed to. Objects inside lists and inside lost values are searched too. */
function findLostValues(text: string, value: JsonObject): LostValue[] {
  if (!hasMoreKeysThanValue(text, value)) return [];

  const openObjects: { path: string[]; properties: Property[] }[] = [];
  const lost: LostValue[] = [];

  const endProperty = (offset: number): void => {
    const property = openObjects.at(-1)?.properties.at(-1);
    if (property) property.end = offset;
  };

  visit(
    blankOutBom(text),
    {
      onObjectBegin(_offset, _length, _line, _column, getPath) {
        openObjects.push({ path: getPath().map(String), properties: [] });
      },
      onObjectProperty(key, start, _length, lineIndex) {
        endProperty(start);
        openObjects.at(-1)?.properties.push({ key, line: lineIndex + 1, start, end: start });
      },
      onObjectEnd(offset) {
        endProperty(offset);

        const { path = [], properties = [] } = openObjects.pop() ?? {};
        for (const value of findLostProperties(text, properties, path)) lost.push(value);
      },
    },
    { allowTrailingComma: true, allowEmptyContent: true },
  );

  return lost.sort((a, b) => a.line - b.line);
}

/** Parts of the keys that restrict in some client, such as `disabledMcpServers` or `permissions`. */
const RESTRICTING_WORD =
  /enable|disable|expos|tool|permission|allow|deny|denied|exclude|approv|sandbox|profile|inherit|roots|hooks/i;

function isRestrictingKey(key: string): boolean {
  // People often repeat one of VS Code's many settings, such as "editor.minimap.enabled".
  if (key.includes(".")) return /^chat\.(?:mcp|tools)\./.test(key);

  return RESTRICTING_WORD.test(key) || findRestrictingField(key) !== undefined;
}

/** Clients differ in what restricts, so this goes by the keys' names, and errs towards yes. */
function mayLoseRestriction({ path, value }: LostValue): boolean {
  const isServerList = /(?:mcp|servers)$/i.test(path.at(-1) ?? "");
  const hasRestrictingKey = (inner: unknown): boolean =>
    Object.keys(objectOr(inner)).some(isRestrictingKey);

  return (
    isServerList ||
    looksLikeServer(value) ||
    path.some(isRestrictingKey) ||
    someNestedValue(value, hasRestrictingKey)
  );
}

/** Unlike a syntax error, this doesn't stop the file's own client from using the file. */
export class RepeatedKeyFailure extends Failure {}

/** Throws when a server, a list of servers or a restriction is written twice, with different values. */
function refuseRepeatedRestrictions(text: string, value: JsonObject, file: string): void {
  const lost = findLostValues(text, value).find(mayLoseRestriction);
  if (!lost) return;

  const { path, line, lastLine } = lost;
  const key = maskText(toPrintable(path.join(".")));
  const lines = line === lastLine ? `line ${line}` : `lines ${line} and ${lastLine}`;

  throw new RepeatedKeyFailure(
    `${file} has "${key}" twice, on ${lines}`,
    "Merge the two into one, or the first would be lost.",
  );
}

/** Parses JSON that is not one of our own config files. */
export function parseClientJson(text: string, file: string): JsonObject {
  const value = parseValue(text, file);
  refuseRepeatedRestrictions(text, value, file);

  return value;
}

/** A key that is written twice in one of our own config files. */
export interface RepeatedKey {
  problem: Problem;
  /** The servers that the lost value restricts. */
  restricts: string[] | "all";
}

const restrictsAllServers = (key: string, value: unknown): boolean =>
  key === "profile" || isRestriction(key, value);

function findRestrictedServers(
  { path, value }: LostValue,
  file: JsonObject,
  lists: string[][],
): RepeatedKey["restricts"] {
  // A file that has nothing but the lost value, in its place.
  const lostFile = path.reduceRight((inner, key) => ({ [key]: inner }), value) as JsonObject;

  const losesRestriction = (parent: string[], restricts: typeof isRestriction): boolean =>
    Object.entries(objectOr(getValueAtPath(lostFile, parent))).some(
      ([key, lost]) =>
        restricts(key, lost) && !isSameJson(lost, getValueAtPath(file, [...parent, key])),
    );

  if (losesRestriction([findWrittenKey("settings", lostFile)], restrictsAllServers)) return "all";

  return lists.flatMap((list) =>
    Object.keys(objectOr(getValueAtPath(lostFile, list))).filter((name) =>
      losesRestriction([...list, name], isRestriction),
    ),
  );
}

/** JSON has no comments, so people write them as keys, such as "//" or "_comment". */
const isCommentKey = (key: string): boolean => key !== "*" && /^\W*$|^\W*_*comment/i.test(key);

/** `lists` are the paths of the objects that hold the file's servers. */
export function findRepeatedKeys(
  document: Document,
  text: string,
  lists: string[][],
  file: string,
): RepeatedKey[] {
  return findLostValues(text, document.value).flatMap((lost): RepeatedKey[] => {
    const restricts = findRestrictedServers(lost, document.value, lists);

    // A server or a tool can be named "comments" too.
    const isHarmless = restricts !== "all" && restricts.length === 0;
    if (isHarmless && isCommentKey(lost.path.at(-1) ?? "")) return [];

    const problem = {
      summary: `${file}: "${lost.path.join(".")}" is written twice, and only the last counts`,
      next: "Merge the two into one.",
      file,
    };

    return [{ problem, restricts }];
  });
}
