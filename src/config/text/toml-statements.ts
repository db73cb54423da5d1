// Where each header and each `key = value` of a TOML text is. The parser gives no positions, so it is asked where things end.
import { parse } from "smol-toml";
import { isObject, type JsonObject } from "../../shared/json.ts";

export interface Statement {
  /** Of the table that it opens, or of the value that it sets. */
  path: string[];
  /** The path of the header that it stands under, or is. */
  table: string[];
  /** Whole lines, with the last one's ending. */
  start: number;
  end: number;
  /** Absent in a header. */
  value?: { start: number; end: number };
  hasComment: boolean;
}

function parsed(text: string): JsonObject | undefined {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}

function pathIn(value: unknown): string[] {
  const [first] = isObject(value) ? Object.entries(value) : [];
  return first ? [first[0], ...pathIn(first[1])] : [];
}

const offsetsOf = (text: string, char: RegExp): number[] =>
  [...text.matchAll(char)].map(({ index }) => index);

/** What follows a `#` changes the content only when that is in a string. */
function holdsComment(text: string): boolean {
  const content = (source: string): string => JSON.stringify(parsed(source));
  const whole = content(text);
  return offsetsOf(text, /#/g).some(
    (at) => content(`${text.slice(0, at + 1)}x${text.slice(at + 1)}`) === whole,
  );
}

function statementOf(text: string, start: number, table: string[]): Statement {
  const span = { start, end: start + text.length, hasComment: holdsComment(text) };
  if (text.trimStart().startsWith("[")) {
    const path = pathIn(parsed(text));
    return { ...span, path, table: path };
  }
  const equals = offsetsOf(text, /=/g).find((at) => parsed(`${text.slice(0, at)}=0`)) ?? 0;
  const comment = offsetsOf(text, /#/g).find((at) => parsed(text.slice(0, at)));
  const value = {
    start: span.end - text.slice(equals + 1).trimStart().length,
    end: start + text.slice(0, comment).trimEnd().length,
  };
  const path = [...table, ...pathIn(parsed(`${text.slice(0, equals)}=0`))];
  return { ...span, path, table, value };
}

/** With their endings. A BOM counts as a line of its own. */
export const linesOf = (text: string): string[] => text.match(/^\uFEFF|[^\n]*\n|[^\n]+/g) ?? [];

export function statementsIn(text: string): Statement[] {
  const statements: Statement[] = [];
  let [start, end] = [0, 0];
  for (const line of linesOf(text)) {
    end += line.length;
    const written = text.slice(start, end);
    if (!/^\s*(?:#|$)/.test(written)) {
      if (!parsed(written)) continue;
      statements.push(statementOf(written, start, statements.at(-1)?.table ?? []));
    }
    start = end;
  }
  return statements;
}

export const isWithin = (path: string[], parent: string[]): boolean =>
  parent.every((key, at) => path[at] === key);
