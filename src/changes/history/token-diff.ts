// Compares two lists of tokens, in a time that stays near their length even when thousands of places differ.
import { diffArrays } from "diff";

export interface Run {
  value: string[];
  added: boolean;
  removed: boolean;
}

/** The time of an exact comparison grows with the square of the differences. Above this many, the whole part counts as replaced. */
const MAX_DIFFERENCES = 2000;

/** Up to this many tokens, an exact comparison is quick whatever differs. */
const FEW_TOKENS = 400;

const createUnchangedRun = (value: string[]): Run => ({ value, added: false, removed: false });

/** Compares only what lies between the start and the end that both sides share. */
function compareMiddle(
  before: string[],
  after: string[],
  compare: (before: string[], after: string[]) => Run[],
): Run[] {
  const shortest = Math.min(before.length, after.length);
  let start = 0;
  let end = 0;

  while (start < shortest && before[start] === after[start]) start++;
  while (end < shortest - start && before.at(-1 - end) === after.at(-1 - end)) end++;

  const middle = compare(
    before.slice(start, before.length - end),
    after.slice(start, after.length - end),
  );
  const runs = [
    createUnchangedRun(before.slice(0, start)),
    ...middle,
    createUnchangedRun(before.slice(before.length - end)),
  ];

  return runs.filter(({ value }) => value.length > 0);
}

function compareExactly(before: string[], after: string[]): Run[] {
  const hasBothSides = before.length > 0 && after.length > 0;
  const runs = hasBothSides
    ? diffArrays(before, after, { maxEditLength: MAX_DIFFERENCES })
    : undefined;
  if (runs) return runs;

  return [
    { value: before, removed: true, added: false },
    { value: after, removed: false, added: true },
  ];
}

/** The position of each token that occurs only once. */
function indexUnique(tokens: string[]): Map<string, number> {
  const positions = new Map<string, number>();

  for (const [at, token] of tokens.entries()) positions.set(token, positions.has(token) ? -1 : at);

  return new Map([...positions].filter(([, at]) => at >= 0));
}

/** A token that each side has only once, such as a server's name, splits the comparison into two smaller ones. */
function compareInParts(before: string[], after: string[]): Run[] {
  if (before.length + after.length <= FEW_TOKENS) return compareExactly(before, after);

  const inAfter = indexUnique(after);
  const parts: Run[][] = [];
  let doneBefore = 0;
  let doneAfter = 0;

  const compareUpTo = (atBefore: number, atAfter: number): void => {
    parts.push(
      compareMiddle(
        before.slice(doneBefore, atBefore),
        after.slice(doneAfter, atAfter),
        compareExactly,
      ),
    );
    doneBefore = atBefore;
    doneAfter = atAfter;
  };

  for (const [token, atBefore] of indexUnique(before)) {
    const atAfter = inAfter.get(token) ?? -1;
    if (atAfter >= doneAfter) compareUpTo(atBefore, atAfter);
  }

  compareUpTo(before.length, after.length);

  return parts.flat();
}

export const diffTokens = (before: string[], after: string[]): Run[] =>
  compareMiddle(before, after, compareInParts);
