// Finds the JSON, TOML and command lines in what was copied from a README.
import { createScanner } from "jsonc-parser";
import { parseClientConfig } from "../../../config/text/parse-client-config.ts";
import type { JsonObject } from "../../../shared/json.ts";
import { Failure } from "../../../shared/problem.ts";
import { findInstallLinks } from "./install-link.ts";

/** Messages have this where they would have a file's path. */
export const SNIPPET_LABEL = "The snippet";

/** An example's line of `...` becomes this key, so that the JSON parses. */
export const ELLIPSIS_KEY = "…";

/** A comment, or a sentence such as "Add this to your file:". */
const PROSE_LINE = /^[ \t]*(?:#.*|\/\/.*|<!--.*-->|[A-Z][a-z]*[ ,].*:|[A-Z][a-z]+:)[ \t]*$/gm;
const ELLIPSIS_LINE = /(\S?)(\s{0,200}\n[ \t]*)(?:\.\.\.|…),?(?=[ \t]*\n)/g;
const FENCE_LINE = /^[ \t]*(?:```|~~~)[^`\n]*$/m;

const TOML_TABLE = /^[ \t]*\[{1,2}mcp_servers\b/m;
const JSON_START = /^\s*(?:[{“]|"[^"\n]*"\s*:|\/\*)/;
const YAML_FIELD = /^[ \t]*(?:- )?(?:command|cmd|url|uri): /m;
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
  /** The blocks of JSON and TOML, parsed. */
  files: JsonObject[];
  /** All the other blocks, joined, because a later one may use an earlier one's variables. */
  script: string;
}

export function splitDocuments(pasted: string): Documents {
  const normalized = pasted.replace(/\r\n?/g, "\n").replace(/[\u00a0\ufeff]/g, " ");
  const files: JsonObject[] = [];
  const scriptBlocks: string[] = [];

  for (const block of findCodeBlocks(normalized)) {
    // These lines are emptied and not removed, so that line numbers in messages stay right.
    const text = block.text.replace(PROSE_LINE, "");

    if (TOML_TABLE.test(text)) {
      files.push(parseClientConfig(text, SNIPPET_LABEL, true));
    } else if (JSON_START.test(text)) {
      files.push(...splitObjects({ ...block, text }).map(parseJsonBlock));
    } else if (YAML_FIELD.test(text)) {
      throw new Failure(
        "The snippet is YAML, which mcp-manager doesn't read",
        "Paste the README's JSON, or only the server's command or address.",
      );
    } else {
      const links = MARKUP_START.test(text) ? findInstallLinks(text) : [];

      scriptBlocks.push(links.length > 0 ? links.join("\n") : text);
    }
  }

  return { files, script: scriptBlocks.join("\n").trimEnd() };
}
