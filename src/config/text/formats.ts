// One interface over JSON and TOML, for the code that edits a file or undoes an edit.

import { createScanner, visit } from "jsonc-parser";
import { type JsonObject, type Patch, parseJson } from "../../shared/json.ts";
import {
  blankOutBom,
  extractComments,
  findNodeAtPath,
  parseDocument,
  parseValue,
} from "./document.ts";
import { type EditedPart, findEditedPart, takeWhole } from "./edited-part.ts";
import { applyPatches } from "./json-edit.ts";
import { parseClientConfig } from "./parse-client-config.ts";
import { applyTomlPatches, printTomlTable } from "./toml-edit.ts";
import { isWithin, listStatements } from "./toml-positions.ts";

/** A piece of a text. Its `place` stays the same when other parts of the file are edited. */
export interface Mark {
  place: string;
  start: number;
  end: number;
}

export interface Format {
  parse(text: string, file: string): JsonObject;
  patch(text: string, patches: Patch[], file: string): string;
  findEditedPart(before: string, after: string): EditedPart;
  /** Splits the text into the smallest pieces that an edit changes. */
  splitTokens(text: string): string[];
  /** Each piece that isn't space or a comment. */
  listMarks(text: string): Mark[];
  /** Returns a test for whether the value at a path has a comment in it. */
  createCommentTest(text: string): (path: string[]) => boolean;
  /** Prints an object as lines, to show to the user. */
  print(path: string[], value: JsonObject): string[];
}

function splitJsonTokens(text: string): string[] {
  const scanner = createScanner(text);
  const tokens: string[] = [];

  for (let start = 0; start < text.length; start = scanner.getPosition()) {
    scanner.scan();
    tokens.push(text.slice(start, scanner.getPosition()));
  }

  return tokens;
}

function listJsonMarks(text: string): Mark[] {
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
    blankOutBom(text),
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
  findEditedPart,
  splitTokens: splitJsonTokens,
  listMarks: listJsonMarks,
  createCommentTest(text) {
    if (parseJson(text)) return () => false;

    const { root } = parseDocument(text, "");
    return (path) => {
      const { offset = 0, length = 0 } = findNodeAtPath(root, path)?.parent ?? {};
      return extractComments(text.slice(offset, offset + length)) !== "";
    };
  },
  print: (path, value) => `"${path.at(-1)}": ${JSON.stringify(value, null, 2)}`.split("\n"),
};

/** A line ending is a token of its own, because the last line gains one when a line is added after it. */
const splitTomlTokens = (text: string): string[] => text.split(/(^\uFEFF|\r?\n)/).filter(Boolean);

const TOML: Format = {
  parse: (text, file) => parseClientConfig(text, file, true),
  patch: applyTomlPatches,
  findEditedPart: takeWhole,
  splitTokens: splitTomlTokens,
  listMarks: (text) => [
    ...listStatements(text).map(({ path, start, end }) => ({
      place: JSON.stringify(path),
      start,
      end,
    })),
    // Marks the end of the last table, as the closing brace does in JSON.
    { place: "end", start: text.length, end: Infinity },
  ],
  createCommentTest(text) {
    const commented = listStatements(text).filter(({ hasComment }) => hasComment);
    return (path) => commented.some((statement) => isWithin(statement.path, path));
  },
  print: printTomlTable,
};

export const getFileFormat = (file: string): Format => (/\.toml$/i.test(file) ? TOML : JSONC);
