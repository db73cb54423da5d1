import { readTextLeniently } from "../shared/files/read.ts";
import type { Problem } from "../shared/problem.ts";
import type { Source } from "./server.ts";

/**
 * Which part of a file can restrict a given server: its settings and entries, its settings and the
 * `approveTools` and `argumentRules` of its entries, or only its settings.
 */
export type RestrictionScope = "entries" | "questions" | "settings";

/** A source that can't be read or parsed, and so may hold a restriction that we can't see. */
export interface BrokenFile {
  source: Source;
  problem: Problem;
  mayRestrict(server: string, reach: RestrictionScope): boolean;
  mayChooseProfile: boolean;
}

const CHOOSES_PROFILE = /"settings"[^}]*"profile"/i;
const ASKS_FOR_ALL = /"settings"[^}]*approveTools/i;
/** A rule of Claude Code's can match a server without naming it, as `mcp__*` does. */
const DENIES_ALL = /"mcp__(?:(?!__)[\w-])*\*|"(?:deny|ask)"[^\]]*"\*/;

/**
 * Reduces a text to its words, with one space on each side of every word, so that `includes` finds whole words.
 * A tool name such as `mcp__db__drop` gives the word `db`.
 */
function toSpacedWords(text: string): string {
  const words = text.replaceAll("-", "_").replace(/mcp__(\w+?)(?:__|\b)|[^\p{L}\p{N}_]+/gu, " $1 ");

  return ` ${words} `.replace(/ +/g, " ");
}

/** The text may not parse, so this guesses from its words. A file that can't be read at all may name any server. */
function createRestrictionTest(text: string | undefined): BrokenFile["mayRestrict"] {
  if (text === undefined) return (_server, reach) => reach !== "settings";

  const asksForAll = ASKS_FOR_ALL.test(text);
  const deniesAll = DENIES_ALL.test(text);
  const hasQuestionsOrRules = /approveTools|argumentRules/i.test(text);
  const words = toSpacedWords(text);

  return (server, reach) => {
    if (asksForAll) return true;
    if (reach === "settings") return false;

    const namesServer = words.includes(toSpacedWords(server));

    return reach === "entries" ? deniesAll || namesServer : hasQuestionsOrRules && namesServer;
  };
}

/**
 * `lastGood` is the last text that parsed. It stays in use while the file is broken, so a server that it already
 * mentions keeps those rules, and doesn't count as one with an unknown restriction.
 */
export function inspectBrokenFile(source: Source, problem: Problem, lastGood: string): BrokenFile {
  const text = readTextLeniently(source.path);
  const mayRestrictNow = createRestrictionTest(text);
  const mayRestrictBefore = createRestrictionTest(lastGood);

  return {
    source,
    problem,
    mayChooseProfile: CHOOSES_PROFILE.test(text ?? "") && !CHOOSES_PROFILE.test(lastGood),
    mayRestrict(server, reach) {
      // We write the private files, so a broken one was probably cut short. Its lost part could name any server.
      if (source.privateTo && lastGood === "") return true;

      return mayRestrictNow(server, reach) && !mayRestrictBefore(server, reach);
    },
  };
}
