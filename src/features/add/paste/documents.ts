// Finds the JSON, TOML, YAML and command lines in what was copied from a README.

import { createScanner } from "jsonc-parser";
import { parseClientConfig } from "../../../config/text/parse-client-config.ts";
import type { JsonObject } from "../../../shared/json.ts";
import { findInstallLinks } from "./install-link.ts";
import { readYamlConfig } from "./yaml-config.ts";

/** Messages have this where they would have a file's path. */
export const SNIPPET_LABEL = "The snippet";

/** An example's line of `...` becomes this key, so that the JSON parses. */
export const ELLIPSIS_KEY = "…";

/** A comment, or a sentence such as "Add this to your file:". */
const PROSE_LINE = /^[ \t]*(?:#.*|\/\/.*|<!--.*-->|[A-Z][a-z]*[ ,].*:|[A-Z][a-z]+:)[ \t]*$/gm;
/** In YAML, a single word before a colon is a key. */
const SENTENCE_LINE = /^[A-Z][a-z]*[ ,].*:[ \t]*$/gm;
const ELLIPSIS_LINE = /(\S?)(\s{0,200}\n[ \t]*)(?:\.\.\.|…),?(?=[ \t]*\n)/g;
const FENCE_LINE = /^[ \t]*(?:```|~~~)[^`\n]*$/m;

const TOML_TABLE = /^[ \t]*\[{1,2}mcp_servers\b/m;
const JSON_START = /^\s*(?:[{“]|"[^"\n]*"\s*:|\/\*)/;
const YAML_FIELD = /^[ \t]*(?:- )?(?:command|cmd|url|uri):(?: |$)/m;
const MARKUP_START = /^\s*[[<]/;

/** A part of the pasted text. */
interface Block {
  text: string;
  /** How many lines of the pasted text come before it. */
  linesBefore: number;
}

/** `pieces` follow one another, and have all the line breaks of the text that they were cut from. */
function numberBlocks(pieces: string[], linesBeforeFirst: number): Block[] {
  let linesBefore = linesBeforeFirst;

  return pieces.map((text) => {
    const block = { text, linesBefore };
    linesBefore += text.split("\n").length - 1;

    return block;
  });
}

/** Parses a whole object, or only its members, such as `"notes": {…}`. */
export function parseJsonFragment(fragment: string): JsonObject {
  const text = fragment.replace(ELLIPSIS_LINE, (_, previous: string, space: string) => {
    const comma = /[{,]|^$/.test(previous) ? "" : ",";

    return `${previous}${comma}${space}"${ELLIPSIS_KEY}": {},`;
  });
  const hasBraces = /^\s*(?:\/\*.*?\*\/\s*)?\{/s.test(text);

  return parseClientConfig(hasBraces ? text : `{${text}\n}`, SNIPPET_LABEL, false);
}

function parseJsonBlock({ text, linesBefore }: Block): JsonObject {
  try {
    return parseJsonFragment(text);
  } catch {
    // This throws again, now with the line numbers of the whole paste. Padding every block would be slow.
    return parseJsonFragment("\n".repeat(linesBefore) + text);
  }
}

/** Whole objects that follow one another are alternatives. */
function splitObjects({ text, linesBefore }: Block): Block[] {
  const scanner = createScanner(text, true);
  const starts = [0];
  let depth = 0;
  let previous = "";

  while (scanner.getPosition() < text.length) {
    scanner.scan();

    const char = text[scanner.getTokenOffset()] ?? "";
    if (char === "{" && depth === 0 && previous === "}") starts.push(scanner.getTokenOffset());
    if (char === "{") depth++;
    if (char === "}") depth--;

    previous = char;
  }

  const pieces = starts.map((start, index) => text.slice(start, starts[index + 1]));

  return numberBlocks(pieces, linesBefore);
}

/** The blocks between Markdown's fences. If the fences don't pair up, the whole text is one block. */
function findCodeBlocks(text: string): Block[] {
  const pieces = text.split(FENCE_LINE);
  const isFenced = pieces.length > 1 && pieces.length % 2 === 1;
  if (!isFenced) return [{ text: pieces.join(""), linesBefore: 0 }];

  // Each block begins with the line break that ends its opening fence.
  return numberBlocks(pieces, 0)
    .filter((_, index) => index % 2 === 1)
    .map((block) => ({ text: block.text.slice(1), linesBefore: block.linesBefore + 1 }));
}

interface Documents {
  /** The blocks of JSON, TOML and YAML, parsed. */
  files: JsonObject[];
  /** All the other blocks, joined, because a later one may use an earlier one's variables. */
  script: string;
}

/** Cuts a block before and after its JSON, if it has command lines too. */
function separateJson({ text, linesBefore }: Block): Block[] {
  const start = JSON_START.test(text) ? 0 : text.search(/^\{/m);
  const before = text.slice(0, start);

  // In `add-json notes '…'`, the JSON is a part of the command.
  const isQuoted = before.split("'").length % 2 === 0;
  if (start < 0 || isQuoted || TOML_TABLE.test(text)) return [{ text, linesBefore }];

  const lastClosing = [...text.matchAll(/^(?:\}|\{.*\})[ \t]*\n(?=\s*[\w$])/gm)].at(-1);
  const end = lastClosing ? lastClosing.index + lastClosing[0].length : text.length;
  const pieces = [before, text.slice(start, end), text.slice(Math.max(start, end))];

  return numberBlocks(pieces, linesBefore).filter((piece) => piece.text.trim() !== "");
}

const isYaml = (text: string): boolean =>
  YAML_FIELD.test(text) && !JSON_START.test(text.replace(PROSE_LINE, ""));

export function splitDocuments(pasted: string): Documents {
  const normalized = pasted.replace(/\r\n?/g, "\n").replace(/[\u00a0\ufeff]/g, " ");
  const files: JsonObject[] = [];
  const scriptBlocks: string[] = [];

  const readPiece = (piece: Block): void => {
    const { text } = piece;

    if (TOML_TABLE.test(text)) {
      files.push(parseClientConfig(text, SNIPPET_LABEL, true));
    } else if (JSON_START.test(text)) {
      files.push(...splitObjects(piece).map(parseJsonBlock));
    } else {
      const links = MARKUP_START.test(text) ? findInstallLinks(text) : [];

      scriptBlocks.push(links.length > 0 ? links.join("\n") : text);
    }
  };

  // Prose is emptied and not removed, so that line numbers in messages stay right.
  for (const { text, linesBefore } of findCodeBlocks(normalized)) {
    if (isYaml(text)) {
      const padded = "\n".repeat(linesBefore) + text.replace(SENTENCE_LINE, "");

      files.push(readYamlConfig(padded, SNIPPET_LABEL));
    } else {
      for (const piece of separateJson({ text: text.replace(PROSE_LINE, ""), linesBefore }))
        readPiece(piece);
    }
  }

  return { files, script: scriptBlocks.join("\n").trimEnd() };
}
