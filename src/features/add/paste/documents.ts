// Finds the JSON, TOML and command lines in what was copied from a README.
import { createScanner } from "jsonc-parser";
import { parseForeign } from "../../../config/text/parse-foreign.ts";
import type { JsonObject } from "../../../shared/json.ts";
import { Failure } from "../../../shared/problem.ts";
import { installLinksIn } from "./install-link.ts";

export const SNIPPET = "The snippet";

/** The key that stands where an example has a line of `...`. */
export const ELISION = "…";

/** A comment, or a sentence that introduces what follows. */
const REMARK = /^[ \t]*(?:#.*|\/\/.*|<!--.*-->|[A-Z][a-z]*[ ,].*:|[A-Z][a-z]+:)[ \t]*$/gm;

/** Lines are emptied rather than removed, so that an error's line number is the user's. */
const withoutRemarks = (text: string): string => text.replace(REMARK, "");

export function parseJsonPiece(piece: string): JsonObject {
  const text = piece.replace(
    /(\S?)(\s{0,200}\n[ \t]*)(?:\.\.\.|…),?(?=[ \t]*\n)/g,
    (_, before: string, space: string) =>
      `${before}${/[{,]|^$/.test(before) ? "" : ","}${space}"${ELISION}": {},`,
  );
  const isWhole = /^\s*(?:\/\*.*?\*\/\s*)?\{/s.test(text);
  return parseForeign(isWhole ? text : `{${text}\n}`, SNIPPET, false);
}

/** Whole objects that follow one another are alternatives. */
function splitObjects(text: string): string[] {
  const scanner = createScanner(text, true);
  const starts = [0];
  for (let depth = 0, previous = ""; scanner.getPosition() < text.length; ) {
    scanner.scan();
    const char = text[scanner.getTokenOffset()] ?? "";
    if (char === "{" && depth === 0 && previous === "}") starts.push(scanner.getTokenOffset());
    if (char === "{") depth++;
    if (char === "}") depth--;
    previous = char;
  }
  return starts.map((start, at) => text.slice(start, starts[at + 1]));
}

/** The blocks between fences, without the prose around them. */
function blocksOf(text: string): string[] {
  const pieces = text.split(/^[ \t]*(?:```|~~~)[^`\n]*$\n?/m);
  const isFenced = pieces.length > 1 && pieces.length % 2 === 1;
  return isFenced ? pieces.filter((_, at) => at % 2 === 1) : [pieces.join("")];
}

export interface Documents {
  files: JsonObject[];
  /** Every other block, as one: a later block may rely on an earlier one's variables. */
  script: string;
}

export function documentsIn(pasted: string): Documents {
  const files: JsonObject[] = [];
  const lines: string[] = [];
  for (const block of blocksOf(pasted.replace(/\r\n?/g, "\n").replace(/[\u00a0\ufeff]/g, " "))) {
    const text = withoutRemarks(block);
    const links = /^\s*[[<]/.test(text) ? installLinksIn(text) : [];
    if (/^[ \t]*\[{1,2}mcp_servers\b/m.test(text)) files.push(parseForeign(text, SNIPPET, true));
    else if (/^\s*(?:[{“]|"[^"\n]*"\s*:|\/\*)/.test(text))
      files.push(...splitObjects(text).map(parseJsonPiece));
    else if (/^[ \t]*(?:- )?(?:command|cmd|url|uri): /m.test(text))
      throw new Failure(
        "The snippet is YAML, which isn't read",
        "Paste the README's JSON, or only the server's command or address.",
      );
    else lines.push(links.length > 0 ? links.join("\n") : text);
  }
  return { files, script: lines.join("\n").trimEnd() };
}
