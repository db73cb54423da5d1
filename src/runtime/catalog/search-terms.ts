import { stem } from "porter2";
import { eng } from "stopword";

/** The scripts that don't put spaces between words. */
const UNSPACED = String.raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}`;
const STARTS_UNSPACED = new RegExp(`^[${UNSPACED}]`, "u");
const WORD = new RegExp(
  String.raw`[[\p{L}\p{M}]&&[${UNSPACED}]]+|[[\p{L}\p{M}]--[${UNSPACED}]]+|\p{N}+`,
  "gv",
);
/** Anything longer is encoded data, which nobody searches for. */
const MAX_WORD_LENGTH = 40;
const STOP_TERMS = new Set(eng.map(stem));

export const isUnspaced = (term: string): boolean => STARTS_UNSPACED.test(term);

export const isStopTerm = (term: string): boolean => STOP_TERMS.has(term);

/**
 * Text without spaces is indexed as overlapping pairs of letters.
 * A dictionary may split a word one way alone and another way in a sentence, but its pairs are always the same.
 */
function listLetterPairs(word: string): string[] {
  const letters = [...word];

  return letters.length === 1 ? letters : letters.slice(1).map((next, at) => letters[at] + next);
}

/** The stems of the words in prose or identifiers: `listHTTPServers` gives `list`, `http`, `server`. */
export function listSearchTerms(text: string): string[] {
  const words = text
    .normalize("NFKC")
    // Drop the endings of `it's` and `don't`.
    .replace(/(?<=\p{L})['’](?:s|t|m|d|re|ve|ll)\b/gu, "")
    // Split camelCase. Two small letters must follow an acronym, or `URLs` would be cut in two.
    .replace(/(\p{Ll}(?=\p{Lu})|\p{Lu}(?=\p{Lu}\p{Ll}{2}))/gu, "$1 ")
    .toLowerCase()
    .match(WORD);

  return (words ?? []).flatMap((word) => {
    if (isUnspaced(word)) return listLetterPairs(word);

    return word.length > MAX_WORD_LENGTH ? [] : stem(word);
  });
}
