import { split } from "shlex";

const QUOTED_OR_BACKSLASHES = /'[^']*'|"(?:[^"\\]|\\.)*"|\\+["']?/gs;

/** Doubles the backslashes that don't escape a quote, since a POSIX shell would drop them. */
function keepBackslashes(piece: string): string {
  if (piece.startsWith("'")) return piece;

  return piece.replace(/(\\+)(["']?)/g, (run, backslashes: string, quote: string) =>
    quote ? run : backslashes.repeat(2),
  );
}

/** Splits a command line as a shell would, but keeps the backslashes of paths on Windows. Throws on an open quote. */
export function splitWords(line: string): string[] {
  const isWindows = process.platform === "win32";

  return split(isWindows ? line.replace(QUOTED_OR_BACKSLASHES, keepBackslashes) : line);
}
