/** The characters to quote in a line that a shell will run, where `$` and `*` would mean something. */
export const SHELL_SPECIAL_CHARACTER = /[^\w./:@=-]/;

function quoteWord(word: string, special: RegExp): string {
  if (word !== "" && !special.test(word)) return word;

  return `'${word.replaceAll("'", `'"'"'`)}'`;
}

/** Joins words so that they split the same way again. A word with a `special` character is quoted. */
export function joinCommandLine(words: string[], special: RegExp = /[\s"'\\]/): string {
  return words.map((word) => quoteWord(word, special)).join(" ");
}

/** Quotes a name, so that a hint which contains it is safe to paste into a shell. */
export const quoteShellWord = (name: string): string => quoteWord(name, SHELL_SPECIAL_CHARACTER);
