import MiniSearch, { type SearchOptions } from "minisearch";
import { isStopTerm, isUnspaced, termsOf } from "./search-terms.ts";

export interface Entry {
  text: string;
  /** What it shares with its neighbours, and so says less about it. */
  context: string;
}

/** Plain BM25, with the usual constants. The library's floor for any match favours long texts. */
const SCORING: SearchOptions = { bm25: { k: 1.2, b: 0.75, d: 0 }, boost: { context: 0.5 } };
/** Not zero, since such a word is all that tells `scroll_up` from `scroll_down`. */
const STOP_WEIGHT = 0.1;
const INEXACT_WEIGHT = 0.5;
const MOST_QUERY_TERMS = 64;
const MOST_QUERY_LENGTH = 4000;

/** Whether one is the start of the other, or the wanted term is inside a compound such as `websearch`. */
function overlaps(wanted: string, known: string): boolean {
  if (isUnspaced(wanted) || wanted.length >= 4) {
    // A stem keeps the last `e` of a short word, but not of a compound: `file`, `readfil`.
    if (known.includes(wanted) || `${known}e`.endsWith(wanted)) return true;
    return known.length >= 4 && wanted.startsWith(known);
  }
  return wanted.length === 3 && known.startsWith(wanted);
}

/** Indexes the entries. A query gives the positions of those that match, best first. */
export function ranking(entries: Entry[]): (query: string) => number[] {
  const vocabulary = new Set<string>();
  const index = new MiniSearch({
    fields: ["text", "context"],
    tokenize: termsOf,
    processTerm: (term) => {
      vocabulary.add(term);
      return term;
    },
    searchOptions: { ...SCORING, tokenize: (term) => [term], processTerm: (term) => term },
  });
  index.addAll(entries.map((entry, id) => ({ id, ...entry })));

  /** An entry counts only its best form of the term, so that many near forms don't beat the real one. */
  function scoresOf(term: string): Map<number, number> {
    const exact = index.search(term);
    const scores = new Map<number, number>(exact.map(({ id, score }) => [id, score]));
    if (isStopTerm(term)) return scores;
    const forms = [...vocabulary].filter((known) => known !== term && overlaps(term, known));
    // Only a word that no entry has is taken for a slip. A number that is one off is another number.
    const maySlip = exact.length === 0 && /^\p{L}{4}/u.test(term);
    const inexact = [
      ...forms.flatMap((form) => index.search(form)),
      ...(maySlip ? index.search(term, { fuzzy: 0.2 }) : []),
    ];
    // A rare form would otherwise outscore the common word that was asked for.
    const ceiling = exact[0]?.score ?? Number.POSITIVE_INFINITY;
    for (const { id, score } of inexact)
      scores.set(id, Math.max(scores.get(id) ?? 0, INEXACT_WEIGHT * Math.min(score, ceiling)));
    return scores;
  }

  // Term by term, since the library multiplies a score by the number of terms matched,
  // which lets the filler of a sentence beat its one telling word.
  return (query) => {
    const totals = new Map<number, number>();
    const terms = [...new Set(termsOf(query.slice(0, MOST_QUERY_LENGTH)))];
    for (const term of terms.slice(0, MOST_QUERY_TERMS)) {
      const weight = isStopTerm(term) ? STOP_WEIGHT : 1;
      for (const [id, score] of scoresOf(term))
        totals.set(id, (totals.get(id) ?? 0) + weight * score);
    }
    return [...totals]
      .sort(([a, scoreA], [b, scoreB]) => scoreB - scoreA || a - b)
      .map(([id]) => id);
  };
}
