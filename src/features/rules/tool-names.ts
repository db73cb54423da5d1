// Checks typed names against a server's tools, so that a slip is never saved as a rule that holds nothing.

import { isActive, type Server } from "../../config/server.ts";
import { getStateProblem } from "../../config/state.ts";
import { filterNamedTools, removeServerPrefix } from "../../policy/spelling.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { isPattern } from "../../shared/patterns.ts";
import { describeProblem, Failure } from "../../shared/problem.ts";
import { quoteShellWord } from "../../shared/shell-quote.ts";
import { didYouMean, plural } from "../../shared/text.ts";

export interface ResolvedNames {
  /** Patterns as they were typed, and names as the server spells them. */
  keys: string[];
  /** Follows the edit's summary, when the names could not be checked. */
  caveat: string;
  notes: string[];
}

export const describeKeys = (server: string, keys: string[]): string =>
  keys.length === 1 ? `${server}/${keys[0]}` : `${plural(keys.length, "tool")} of ${server}`;

const listToolNames = ({ listed }: Server): string[] => listed?.tools.map(({ name }) => name) ?? [];

/** The tools that each key matches, in any spelling. A tool's real name means that tool alone. */
function matchKeys(server: Server, keys: string[]): Map<string, string[]> {
  const tools = listToolNames(server);
  const real = new Set(tools);

  return new Map(
    keys.map((key) => [
      key,
      real.has(key) && !isPattern(key) ? [key] : filterNamedTools(server.name, key, tools),
    ]),
  );
}

function leaveUnchecked(server: Server, keys: string[]): ResolvedNames {
  const problem = getStateProblem(server.state);

  return {
    keys,
    caveat: ", unchecked, as its tools aren't known",
    notes: problem ? [`Its tools could not be listed: ${describeProblem(problem)}`] : [],
  };
}

function createUnknownToolFailure(server: Server, key: string): Failure {
  const tools = listToolNames(server);
  const hint = didYouMean(key, tools) ?? didYouMean(removeServerPrefix(server.name, key), tools);

  return new Failure(
    `${server.name} has no tool "${key}"`,
    hint ?? `\`mcp-manager tools ${quoteShellWord(server.name)}\` lists them.`,
  );
}

/** Asks the server if it can run. `existingKeys` are those of rules that exist, which need match no tool. */
export async function resolveToolNames(
  context: ConfigContext,
  name: string,
  keys: string[],
  existingKeys: string[] = [],
): Promise<ResolvedNames> {
  const existing = new Set(existingKeys);
  const listUnmatched = (matches: Map<string, string[]>): string[] =>
    keys.filter((key) => matches.get(key)?.length === 0 && !existing.has(key));

  const cached = context.server(name);
  if (isActive(cached) && listUnmatched(matchKeys(cached, keys)).length > 0)
    await context.refresh(name).catch(() => {});

  const server = context.server(name);
  const matches = matchKeys(server, keys);
  const unmatched = listUnmatched(matches);

  if (!server.catalog && unmatched.length > 0) return leaveUnchecked(server, keys);

  const unknown = unmatched.find((key) => !isPattern(key));
  if (unknown !== undefined) throw createUnknownToolFailure(server, unknown);

  const resolved = keys.flatMap((key) =>
    isPattern(key) || existing.has(key) ? key : (matches.get(key) ?? []),
  );

  return {
    keys: [...new Set(resolved)],
    caveat: "",
    notes: unmatched.map((key) => `"${key}" matches none of the tools that ${name} has now.`),
  };
}
