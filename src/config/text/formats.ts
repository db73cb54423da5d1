// What differs between JSON and TOML for those who edit a file, or undo an edit.
import { createScanner, visit } from "jsonc-parser";
import { type JsonObject, type Patch, parseJson } from "../../shared/json.ts";
import { commentsIn, nodeAt, parseDocument, parseValue, withoutBom } from "./document.ts";
import { applyPatches } from "./json-edit.ts";
import { parseForeign } from "./parse-foreign.ts";
import { applyTomlPatches, tableLines } from "./toml-edit.ts";
import { isWithin, linesOf, statementsIn } from "./toml-statements.ts";

/** A piece of a text, under a name that doesn't depend on the rest of the file. */
export interface Mark {
  place: string;
  start: number;
  end: number;
}

export interface Format {
  parse(text: string, file: string): JsonObject;
  patch(text: string, patches: Patch[], file: string): string;
  /** The text, in the pieces that an edit changes whole. */
  tokens(text: string): string[];
  /** Each piece that isn't space or a comment. */
  marks(text: string): Mark[];
  /** Says whether the value at a path has a comment in it. */
  commentFinder(text: string): (path: string[]) => boolean;
  /** The lines of an object, for showing. */
  print(path: string[], value: JsonObject): string[];
}

function jsonTokens(text: string): string[] {
  const scanner = createScanner(text);
  const tokens: string[] = [];
  for (let start = 0; start < text.length; start = scanner.getPosition()) {
    scanner.scan();
    tokens.push(text.slice(start, scanner.getPosition()));
  }
  return tokens;
}

function jsonMarks(text: string): Mark[] {
  const marks: Mark[] = [];
  const containers: string[] = [];
  const add = (place: string, start: number, length: number): void => {
    marks.push({ place, start, end: start + length });
  };
  const begin = (offset: number, _n: number, _l: number, _c: number, path: () => unknown): void => {
    containers.push(JSON.stringify(path()));
    add(`{${containers.at(-1)}`, offset, 1);
  };
  const end = (offset: number): void => add(`${containers.pop()}`, offset, 1);
  visit(
    withoutBom(text),
    {
      onObjectBegin: begin,
      onArrayBegin: begin,
      onObjectEnd: end,
      onArrayEnd: end,
      onObjectProperty: (key, offset, length) => add(`${containers.at(-1)} ${key}`, offset, length),
      onLiteralValue: (_value, offset, length, _line, _column, path) =>
        add(JSON.stringify(path()), offset, length),
      onSeparator: (char, offset) => add(`${marks.at(-1)?.place}${char}`, offset, 1),
    },
    { allowTrailingComma: true, allowEmptyContent: true },
  );
  return marks;
}

export const JSONC: Format = {
  parse: parseValue,
  patch: applyPatches,
  tokens: jsonTokens,
  marks: jsonMarks,
  commentFinder(text) {
    if (parseJson(text)) return () => false;
    const { root } = parseDocument(text, "");
    return (path) => {
      const { offset = 0, length = 0 } = nodeAt(root, path)?.parent ?? {};
      return commentsIn(text.slice(offset, offset + length)) !== "";
    };
  },
  print: (path, value) => `"${path.at(-1)}": ${JSON.stringify(value, null, 2)}`.split("\n"),
};

const TOML: Format = {
  parse: (text, file) => parseForeign(text, file, true),
  patch: applyTomlPatches,
  // An ending is a token too, since a last line gets one when another is added.
  tokens: (text) => linesOf(text).flatMap((line) => line.split(/(\r?\n)/).filter(Boolean)),
  marks: (text) => [
    ...statementsIn(text).map(({ path, start, end }) => ({
      place: JSON.stringify(path),
      start,
      end,
    })),
    // No closing brace follows the last table.
    { place: "end", start: text.length, end: Infinity },
  ],
  commentFinder(text) {
    const commented = statementsIn(text).filter(({ hasComment }) => hasComment);
    return (path) => commented.some((each) => isWithin(each.path, path));
  },
  print: tableLines,
};

export const formatOf = (file: string): Format => (/\.toml$/i.test(file) ? TOML : JSONC);
