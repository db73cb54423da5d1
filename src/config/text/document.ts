import {
  createScanner,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { isDeeperThan, isObject, type JsonObject, objectOr, parseJson } from "../../shared/json.ts";
import { LIMITS } from "../../shared/limits.ts";
import { Failure } from "../../shared/problem.ts";
import { rememberRecentParses } from "./recent-parses.ts";

/** JSON as people write it: with comments, trailing commas and perhaps a BOM. */
export interface Document {
  /** Undefined when there is nothing but space and comments. Its offsets count the BOM. */
  root: Node | undefined;
  value: JsonObject;
}

/** Puts a space in place of a BOM, so that offsets stay the same. */
export const blankOutBom = (text: string): string => text.replace(/^\uFEFF/, " ");

/** The result may be shared, so it must not be changed. */
export const parseDocument = rememberRecentParses(parseUncached);

function parseUncached(text: string, path: string): Document {
  const source = blankOutBom(text);
  checkNesting(source, path);

  const errors: ParseError[] = [];
  const root = parseTree(source, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [error] = errors;

  if (error) throw createSyntaxFailure(source, path, error);
  if (root && root.type !== "object") {
    throw new Failure(`${path} is not a JSON object`, 'Start it with {"mcpServers": {}}.');
  }

  return { root, value: root ? objectOr(readNodeValue(root, source)) : {} };
}

/** A larger file was written by a program, so it has no numbers such as `1.50` that `JSON.parse` would change. */
const MAX_HANDWRITTEN_LENGTH = 256 * 1024;

const parsePlainJson = rememberRecentParses((text): JsonObject | undefined => {
  const value = parseJson(blankOutBom(text));

  return isObject(value) && !isDeeperThan(LIMITS.nesting, value) ? value : undefined;
});

/** Parses a large file without a tree of nodes. ~/.claude.json grows to many megabytes, and its tree is 30 times that. */
export function parseValue(text: string, path: string): JsonObject {
  const native = text.length > MAX_HANDWRITTEN_LENGTH ? parsePlainJson(text, path) : undefined;
  if (native) return native;
  if (text.length <= LIMITS.configBytes) return parseDocument(text, path).value;

  throw new Failure(
    `${path} is not plain JSON, as a file of its size must be`,
    "Correct it, and take out any comments.",
  );
}

function createSyntaxFailure(text: string, path: string, { error, offset }: ParseError): Failure {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  const where = `${path}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
  const char = text[offset] ?? "";
  const kind = printParseErrorCode(error).replace(/\B[A-Z]/g, " $&");

  const hints: [boolean, string][] = [
    [/[“”‘’']/.test(char), 'JSON needs straight double quotes (")'],
    [
      /[^\S \t\r\n]|\p{Cf}/u.test(char),
      "there is an invisible character, such as a no-break space",
    ],
    [char === "\0" || text[offset + 1] === "\0", "it is not UTF-8"],
    [
      /^(?:<{7}|={7}|>{7})/.test(text.slice(offset, offset + 7)),
      "a merge left its conflict marker there",
    ],
    [char === "`", "a Markdown fence (```) was copied with it"],
    [kind === "Invalid Symbol" && /\w/.test(char), "a word has no double quotes around it"],
    [kind === "Invalid Escape Character", "write a backslash as \\\\"],
  ];

  const cause = hints.find(([applies]) => applies)?.[1] ?? kind.toLowerCase();

  return new Failure(`${where} is not valid JSON`, "Correct it there.", { cause });
}

/** The parser recurses, so depth is checked before it runs. */
function checkNesting(text: string, path: string): void {
  const scanner = createScanner(text, true);

  for (let depth = 0; scanner.getPosition() < text.length; ) {
    scanner.scan();
    const char = text[scanner.getTokenOffset()];

    if (char === "}" || char === "]") depth = Math.max(0, depth - 1);
    if (char === "{" || char === "[") depth++;

    if (depth > LIMITS.nesting) {
      throw new Failure(`${path} is nested more than ${LIMITS.nesting} deep`, "Flatten it.");
    }
  }
}

const TEXT_FIELDS = ["env", "args", "headers", "environment"];

function readNodeValue(node: Node, text: string, asText: boolean = false): unknown {
  const children = node.children ?? [];

  // A server gets these as text, so `1.50` and long ids keep every digit.
  if (node.type === "number" && asText) return text.slice(node.offset, node.offset + node.length);
  if (node.type === "array") return children.map((child) => readNodeValue(child, text, asText));
  if (node.type !== "object") return node.value;

  return Object.fromEntries(
    children.map((property) => {
      const [key, value] = property.children as [Node, Node];
      const holdsText = asText ? value.type === "number" : TEXT_FIELDS.includes(key.value);
      return [key.value, readNodeValue(value, text, holdsText)];
    }),
  );
}

export const getPropertyKey = (property: Node): string => property.children?.[0]?.value;

/** The value at `path`. Of two equal keys the last counts, as in `JSON.parse`. */
export function findNodeAtPath(root: Node | undefined, path: string[]): Node | undefined {
  return path.reduce<Node | undefined>((node, key) => {
    const properties = node?.type === "object" ? node.children : undefined;
    return properties?.findLast((property) => getPropertyKey(property) === key)?.children?.[1];
  }, root);
}

export const getValueAtPath = (value: unknown, path: string[]): unknown =>
  path.reduce(
    (parent, key) => (isObject(parent) && Object.hasOwn(parent, key) ? parent[key] : undefined),
    value,
  );

interface WrittenProperty {
  line: number;
  sourceText: string;
}

/** The line and the text of each property of an object, found in one pass over the text. */
export function findProperties(
  text: string,
  object: Node | undefined,
): Map<string, WrittenProperty> {
  const properties = new Map<string, WrittenProperty>();
  let line = 1;
  let position = 0;

  for (const property of object?.type === "object" ? (object.children ?? []) : []) {
    line += text.slice(position, property.offset).match(/\r\n?|\n/g)?.length ?? 0;
    position = property.offset;
    properties.set(getPropertyKey(property), {
      line,
      sourceText: text.slice(position, position + property.length),
    });
  }

  return properties;
}

/** The text may be any piece of a document. */
export function extractComments(text: string): string {
  const scanner = createScanner(text);
  let comments = "";

  for (let start = 0; start < text.length; start = scanner.getPosition()) {
    scanner.scan();

    const token = text.slice(start, scanner.getPosition());
    if (/^\/[/*]/.test(token)) comments += `${token}\n`;
  }

  return comments;
}
