import { readTextLeniently } from "../shared/files/read.ts";
import type { Problem } from "../shared/problem.ts";
import type { Source } from "./server.ts";

/** How much of a file counts for a server: all of it, the questions in its entry, or only its settings. */
export type Reach = "entries" | "questions" | "settings";

/** A source that can't be read or parsed, and so may hold a restriction that we can't see. */
export interface BrokenFile {
  source: Source;
  problem: Problem;
  mayRestrict(server: string, reach: Reach): boolean;
  mayChooseProfile: boolean;
}

const CHOOSES_PROFILE = /"settings"[^}]*"profile"/i;
const ASKS_FOR_ALL = /"settings"[^}]*approveTools/i;
/** Claude Code's rules can reach servers without naming them. */
const DENIES_ALL = /"mcp__(?:(?!__)[\w-])*\*|"(?:deny|ask)"[^\]]*"\*/;

/** The words of a text, between spaces. `mcp__db__drop` has `db` among them. */
const wordsOf = (text: string): string =>
  ` ${text.replaceAll("-", "_").replace(/mcp__(\w+?)(?:__|\b)|[^\p{L}\p{N}_]+/gu, " $1 ")} `.replace(
    / +/g,
    " ",
  );

function mentionsIn(text: string): BrokenFile["mayRestrict"] {
  const [asksForAll, deniesAll] = [ASKS_FOR_ALL.test(text), DENIES_ALL.test(text)];
  const words = wordsOf(text);
  const asks = /approveTools/i.test(text);
  return (server, reach) => {
    if (asksForAll || (reach === "entries" && deniesAll)) return true;
    return (
      (reach === "entries" || (reach === "questions" && asks)) && words.includes(wordsOf(server))
    );
  };
}

/** `lastGood` is the text that stays in use meanwhile, which still speaks for the servers that it mentions. */
export function brokenFile(source: Source, problem: Problem, lastGood: string): BrokenFile {
  const text = readTextLeniently(source.path);
  const isMentioned =
    text === undefined ? (_: string, reach: Reach) => reach !== "settings" : mentionsIn(text);
  const wasMentioned = mentionsIn(lastGood);
  return {
    source,
    problem,
    mayChooseProfile: CHOOSES_PROFILE.test(text ?? "") && !CHOOSES_PROFILE.test(lastGood),
    mayRestrict: (...asked) => isMentioned(...asked) && !wasMentioned(...asked),
  };
}
