import { glimpse } from "../files/read.ts";
import type { Problem } from "../model/problem.ts";
import type { Source } from "../model/server.ts";

/** A source that can't be read or parsed, and so may hold a restriction that we can't see. */
export interface BrokenFile {
  source: Source;
  problem: Problem;
  /** The entries of a file that is below the server's own count for nothing, but its settings do. */
  mayRestrict(server: string, isAbove: boolean): boolean;
}

const ASKS_FOR_ALL = /"settings"[^}]*approveTools/i;
/** Claude Code's rules can reach servers without naming them. */
const DENIES_ALL = /"mcp__\*|"(?:deny|ask)"[^\]]*"\*/;

/** The words of a text, between spaces. `mcp__db__drop` has `db` among them. */
const wordsOf = (text: string): string =>
  ` ${text.replaceAll("-", "_").replace(/mcp__(\w+?)(?:__|\b)|[^\p{L}\p{N}_]+/gu, " $1 ")} `.replace(
    / +/g,
    " ",
  );

function mentionsIn(text: string): BrokenFile["mayRestrict"] {
  const [asksForAll, deniesAll] = [ASKS_FOR_ALL.test(text), DENIES_ALL.test(text)];
  const words = wordsOf(text);
  return (server, isAbove) =>
    asksForAll || (isAbove && (deniesAll || words.includes(wordsOf(server))));
}

/** `lastGood` is the text that stays in use meanwhile, which still speaks for the servers that it mentions. */
export function brokenFile(source: Source, problem: Problem, lastGood: string): BrokenFile {
  const text = glimpse(source.path);
  const isMentioned =
    text === undefined ? (_: string, isAbove: boolean) => isAbove : mentionsIn(text);
  const wasMentioned = mentionsIn(lastGood);
  return {
    source,
    problem,
    mayRestrict: (...asked) => isMentioned(...asked) && !wasMentioned(...asked),
  };
}
