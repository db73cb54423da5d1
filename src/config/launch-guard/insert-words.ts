// Adds words to a command line, also inside its scripts.
import { joinCommandLine, SHELL_SPECIAL_CHARACTER } from "../../shared/shell-quote.ts";

/** Where a word starts: in which word of the command line and, if that is a script, at which character. */
export interface Position {
  index: number;
  offset?: number;
}

export interface Insertion {
  position: Position;
  words: string[];
}

/** Gives the command line with each insertion's words before the word at its position. */
export function insertWords(line: string[], insertions: Insertion[]): string[] {
  return line.flatMap((text, index) => {
    // A word can be seen twice: as a script's argument, and where that script uses `"$@"`.
    const wordsByOffset = new Map(
      insertions
        .filter(({ position }) => position.index === index)
        .map(({ position, words }) => [position.offset, words]),
    );
    const offsets = [...wordsByOffset.keys()].filter((offset) => offset !== undefined);
    let script = text;

    // From the end, so that one insertion doesn't move the next.
    for (const offset of offsets.sort((a, b) => b - a)) {
      const inserted = joinCommandLine(wordsByOffset.get(offset) ?? [], SHELL_SPECIAL_CHARACTER);

      script = `${script.slice(0, offset)}${inserted} ${script.slice(offset)}`;
    }

    return [...(wordsByOffset.get(undefined) ?? []), script];
  });
}
