// The tests `under` and `glob`.
import {
  compileGlob,
  escapeGlob,
  expandBraces,
  type GlobMatcher,
  readLiteral,
} from "../../shared/glob.ts";
import type { JudgedCall } from "./call.ts";
import type { ExpandedPath } from "./folders.ts";
import {
  foldName,
  isAbsolutePath,
  type Names,
  splitNames,
  splitPath,
  startsWithNames,
} from "./paths.ts";
import { compileFolder } from "./rule-folder.ts";
import type { Outcome } from "./types.ts";

export type TextTest = (text: string, call: JudgedCall) => Outcome;

/** What one folder or glob matches. A reading that passes only a `possible` matcher can't be judged. */
interface Matchers {
  sure: GlobMatcher[];
  /** These take folded names. */
  possible: GlobMatcher[];
}

type MatcherFinder = (call: JudgedCall) => Matchers;

/** Most rules are about other places, so this is all that they cost. It is written to allocate nothing. */
function mayMatch(finders: MatcherFinder[], folded: Names[], call: JudgedCall): boolean {
  for (const findMatchers of finders)
    for (const matches of findMatchers(call).possible)
      for (const names of folded) if (matches(names)) return true;

  return false;
}

function surelyMatches(finders: MatcherFinder[], readings: Names[], call: JudgedCall): boolean {
  const matchers = finders.flatMap((findMatchers) => findMatchers(call).sure);

  return readings.every((names) => matchers.some((matches) => matches(names)));
}

const compileStart =
  (folder: Names): GlobMatcher =>
  (names) =>
    startsWithNames(names, folder) && !names.includes("..");

export function compileUnder(paths: ExpandedPath[]): TextTest {
  const finders = paths.map(({ path, project }) =>
    compileFolder(splitPath(path), project, ({ sure, doubtful }) => ({
      sure: sure.map(compileStart),
      possible: [...sure, ...doubtful].map((folder) => compileStart(folder.map(foldName))),
    })),
  );

  return (text, call) => {
    const { isAbsolute, places, folded } = call.readAsPath(text);

    if (!places) return isAbsolute ? "ambiguous" : "relative";
    if (!mayMatch(finders, folded, call)) return false;

    return surelyMatches(finders, places, call) || "ambiguous";
  };
}

const compileFolded = (parts: Names): GlobMatcher => compileGlob(parts.map(foldName));

/**
 * `*.key` doesn't match `/app/a.key`, since `*` stops at a slash. But whoever refuses it means that file too.
 * So such a pattern may match the end of a path, or a whole text with slashes in it.
 */
function compileRelativeGlob(parts: Names): MatcherFinder {
  const matchesEnd = compileFolded(parts[0] === "**" ? parts : ["**", ...parts]);
  const matchesOneName = compileFolded(parts);
  const matchesWholeText: GlobMatcher = (names) => matchesOneName([names.join("/")]);

  const matchers = {
    sure: [compileGlob(parts)],
    possible: parts.length === 1 ? [matchesEnd, matchesWholeText] : [matchesEnd],
  };

  return () => matchers;
}

/** The folder at its start is followed through links, as that of `under` is. */
function compileAbsoluteGlob(parts: Names, project: string | undefined): MatcherFinder {
  const firstWildcard = parts.findIndex((part) => readLiteral(part) === undefined);
  const rest = firstWildcard < 0 ? [] : parts.slice(firstWildcard);
  const start = parts
    .slice(0, parts.length - rest.length)
    .map((part) => readLiteral(part) as string);
  const toParts = (place: Names): Names => [...place.map(escapeGlob), ...rest];

  return compileFolder(start, project, ({ sure, doubtful }) => ({
    sure: sure.map(toParts).map(compileGlob),
    possible: [...sure, ...doubtful].map(toParts).map(compileFolded),
  }));
}

export function compileGlobs(patterns: ExpandedPath[]): TextTest {
  const globs = patterns.flatMap(({ path, project }) =>
    expandBraces(path).map((glob) => ({ glob, project })),
  );
  const namesFolder = globs.some(({ glob }) => isAbsolutePath(glob));
  const finders = globs.map(({ glob, project }) =>
    isAbsolutePath(glob)
      ? compileAbsoluteGlob(splitNames(glob), project)
      : compileRelativeGlob(splitNames(glob)),
  );

  return (text, call) => {
    const { isAbsolute, written, places, folded } = call.readAsPath(text);
    const outcome =
      mayMatch(finders, folded, call) &&
      (surelyMatches(finders, [...written, ...(places ?? [])], call) || "ambiguous");

    if (places || !namesFolder) return outcome;

    // Without its places, a path may be anywhere. Only a glob that names no folder can still have matched it.
    return isAbsolute ? "ambiguous" : outcome === true || "relative";
  };
}
