// Cuts a shell script into words and separators. The words keep their quotes and variables.

export interface Token {
  source: string;
  offset: number;
}

export const SEPARATOR = /^[;&|()\n]$/;

const BLANKS_AND_COMMENT = /(?:[^\S\n]|\\\n)*(?:#.*)?/y;
const CLOSERS: Record<string, string> = { '"': '"', "`": "`", "(": ")", "${": "}", "$(": ")" };

/** What opens a nested part here, inside a part that `closer` ends. */
function readOpener(script: string, at: number, closer: string | undefined): string | undefined {
  const [opener] = /^(?:\$[({]|["'`(])/.exec(script.slice(at, at + 2)) ?? [];

  if (opener === "'" && closer === '"') return undefined;
  if (opener === "(" && closer !== ")") return undefined;

  return opener;
}

/**
 * Where the part that starts here ends: a quoted text, a `$(…)`, a `${…}`, an escape, or one character.
 * A part that is never closed runs to the end of the script.
 */
export function findPartEnd(script: string, start: number): number {
  const closers: string[] = [];
  let at = start;

  do {
    const character = script[at];
    const closer = closers.at(-1);
    const opener = readOpener(script, at, closer);

    if (character === closer) closers.pop();
    else if (closer !== "'" && character === "\\") at++;
    else if (closer !== "'" && opener) {
      closers.push(CLOSERS[opener] ?? opener);
      at += opener.length - 1;
    }

    at++;
  } while (closers.length > 0 && at < script.length);

  return Math.min(at, script.length);
}

function findWordEnd(script: string, start: number): number {
  // The `&` of `2>&1` separates nothing.
  const isWordCharacter = (at: number): boolean =>
    !/[\s;&|()]/.test(script.charAt(at)) || /^[<>]&$/.test(script.slice(at - 1, at + 1));

  let end = start;
  while (end < script.length && isWordCharacter(end)) end = findPartEnd(script, end);

  return end;
}

export function listTokens(script: string): Token[] {
  const tokens: Token[] = [];

  for (let offset = 0; ; ) {
    BLANKS_AND_COMMENT.lastIndex = offset;
    offset += BLANKS_AND_COMMENT.exec(script)?.[0].length ?? 0;
    if (offset >= script.length) return tokens;

    const end = Math.max(findWordEnd(script, offset), offset + 1);
    tokens.push({ source: script.slice(offset, end), offset });
    offset = end;
  }
}
