import { stem } from "porter2";
import { eng } from "stopword";

const UNSPACED = String.raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}`;
const STARTS_UNSPACED = new RegExp(`^[${UNSPACED}]`, "u");
const RUN = new RegExp(
  String.raw`[[\p{L}\p{M}]&&[${UNSPACED}]]+|[[\p{L}\p{M}]--[${UNSPACED}]]+|\p{N}+`,
  "gv",
);
/** Anything longer is encoded data, which nobody searches for. */
const LONGEST_WORD = 40;
const STOP_TERMS = new Set(eng.map(stem));

/** Whether it is in a script that doesn't set each word apart with spaces. */
export const isUnspaced = (term: string): boolean => STARTS_UNSPACED.test(term);

export const isStopTerm = (term: string): boolean => STOP_TERMS.has(term);

/** A dictionary can cut a word one way alone and another in a sentence. Its pairs are always the same. */
function pairsOf(run: string): string[] {
  const letters = [...run];
  return letters.length === 1 ? letters : letters.slice(1).map((next, at) => letters[at] + next);
}

/** The stems of the words in prose or identifiers: `listHTTPServers` gives `list`, `http`, `server`. */
export function termsOf(text: string): string[] {
  const runs = text
    .normalize("NFKC")
    .replace(/(?<=\p{L})['’](?:s|t|m|d|re|ve|ll)\b/gu, "")
    // Two small letters must follow an acronym, or `URLs` would be cut in two.
    .replace(/(\p{Ll}(?=\p{Lu})|\p{Lu}(?=\p{Lu}\p{Ll}{2}))/gu, "$1 ")
    .toLowerCase()
    .match(RUN);
  return (runs ?? []).flatMap((run) => {
    if (isUnspaced(run)) return pairsOf(run);
    return run.length > LONGEST_WORD ? [] : stem(run);
  });
}
