import MiniSearch, { type SearchOptions } from "minisearch";
import { isStopTerm, isUnspaced, listSearchTerms } from "./search-terms.ts";

export interface SearchDocument {
  text: string;
  /** Text that it shares with other documents, such as its server's description. A match here counts less. */
  context: string;
}

/** Plain BM25, with the usual constants. `d` is 0, since the library's minimum score for a match favours long texts. */
const SCORING: SearchOptions = { bm25: { k: 1.2, b: 0.75, d: 0 }, boost: { context: 0.5 } };
/** The weight of a common word such as "up". It isn't zero, since only that word tells `scroll_up` from `scroll_down`. */
const STOP_WEIGHT = 0.1;
const INEXACT_WEIGHT = 0.5;
const MAX_QUERY_TERMS = 64;
const MAX_QUERY_LENGTH = 4000;

/** Whether one is the start of the other, or the wanted term is inside a compound such as `websearch`. */
function isRelatedTerm(wanted: string, known: string): boolean {
  if (isUnspaced(wanted) || wanted.length >= 4) {
    // A stem keeps the last `e` of a short word, but not of a compound: `file`, `readfil`.
    if (known.includes(wanted) || `${known}e`.endsWith(wanted)) return true;

    return known.length >= 4 && wanted.startsWith(known);
  }

  return wanted.length === 3 && known.startsWith(wanted);
}

/** Indexes the documents. A query gives the positions of those that match, best first. */
export function indexDocuments(documents: SearchDocument[]): (query: string) => number[] {
  const vocabulary = new Set<string>();
  const index = new MiniSearch({
    fields: ["text", "context"],
    tokenize: listSearchTerms,
    processTerm: (term) => {
      vocabulary.add(term);
      return term;
    },
    searchOptions: { ...SCORING, tokenize: (term) => [term], processTerm: (term) => term },
  });

  index.addAll(documents.map((document, id) => ({ id, ...document })));

  /** Scores each document by its best form of the term, so that many similar words don't beat the exact one. */
  function scoreTerm(term: string): Map<number, number> {
    const exact = index.search(term);
    const scores = new Map<number, number>(exact.map(({ id, score }) => [id, score]));
    if (isStopTerm(term)) return scores;

    const forms = [...vocabulary].filter((known) => known !== term && isRelatedTerm(term, known));
    // Only a word that no document has can be a typo. A number never is: 2025 doesn't mean 2026.
    const mayBeTypo = exact.length === 0 && /^\p{L}{4}/u.test(term);
    const inexact = [
      ...forms.flatMap((form) => index.search(form)),
      ...(mayBeTypo ? index.search(term, { fuzzy: 0.2 }) : []),
    ];

    // A rare form would otherwise outscore the common word that was asked for.
    const ceiling = exact[0]?.score ?? Number.POSITIVE_INFINITY;
    for (const { id, score } of inexact)
      scores.set(id, Math.max(scores.get(id) ?? 0, INEXACT_WEIGHT * Math.min(score, ceiling)));

    return scores;
  }

  // Search for one term at a time. The library multiplies a score by the number of terms that matched,
  // so a sentence's common words would beat its one important word.
  return (query) => {
    const totals = new Map<number, number>();
    const terms = [...new Set(listSearchTerms(query.slice(0, MAX_QUERY_LENGTH)))];

    for (const term of terms.slice(0, MAX_QUERY_TERMS)) {
      const weight = isStopTerm(term) ? STOP_WEIGHT : 1;
      for (const [id, score] of scoreTerm(term))
        totals.set(id, (totals.get(id) ?? 0) + weight * score);
    }

    return [...totals]
      .sort(([a, scoreA], [b, scoreB]) => scoreB - scoreA || a - b)
      .map(([id]) => id);
  };
}
