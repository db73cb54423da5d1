// Finds where each header and each `key = value` is in a TOML text.
import { createRequire } from "node:module";
import type { AST, parseTOML } from "toml-eslint-parser";
import { blankOutBom } from "./document.ts";

type Node = AST.TOMLTable | AST.TOMLKeyValue;

export interface Statement {
  /** The path of the table that it opens, or of the value that it sets. */
  path: string[];
  /** The path of the nearest header above it. For a header, its own path. */
  table: string[];
  /** The offsets of its whole lines, including the last line ending. */
  start: number;
  end: number;
  /** Absent in a header. */
  value?: { start: number; end: number; hasComment: boolean };
  hasComment: boolean;
}

function parseTree(text: string): AST.TOMLProgram | undefined {
  const parser: { parseTOML: typeof parseTOML } = createRequire(import.meta.url)(
    "./toml-parser.cjs",
  );

  try {
    return parser.parseTOML(blankOutBom(text), { tomlVersion: "1.1" });
  } catch {
    return undefined;
  }
}

const readKey = ({ key }: Node): string[] =>
  key.keys.map((part) => (part.type === "TOMLBare" ? part.name : part.value));

/** Widens a range to whole lines. A BOM is not part of the first line. */
function findLines(text: string, from: number, to: number): { start: number; end: number } {
  const bomLength = text.startsWith("\uFEFF") ? 1 : 0;
  const lineFeed = text.indexOf("\n", to);

  return {
    start: Math.max(bomLength, text.lastIndexOf("\n", from) + 1),
    end: lineFeed < 0 ? text.length : lineFeed + 1,
  };
}

/** In the order of the text. Invalid TOML has no statements. */
export function listStatements(text: string): Statement[] {
  const tree = parseTree(text);
  if (!tree) return [];

  const hasComment = (start: number, end: number): boolean =>
    tree.comments.some(({ range: [offset] }) => offset >= start && offset < end);

  const readPair = (pair: AST.TOMLKeyValue, table: string[]): Statement => {
    const lines = findLines(text, ...pair.range);
    const [start, end] = pair.value.range;

    return {
      ...lines,
      path: [...table, ...readKey(pair)],
      table,
      value: { start, end, hasComment: hasComment(start, end) },
      hasComment: hasComment(lines.start, lines.end),
    };
  };

  return tree.body[0].body.flatMap((node) => {
    if (node.type === "TOMLKeyValue") return readPair(node, []);

    const path = readKey(node);
    const lines = findLines(text, ...node.key.range);
    const header = { ...lines, path, table: path, hasComment: hasComment(lines.start, lines.end) };

    return [header, ...node.body.map((pair) => readPair(pair, path))];
  });
}

export const isWithin = (path: string[], parent: string[]): boolean =>
  parent.every((key, at) => path[at] === key);
