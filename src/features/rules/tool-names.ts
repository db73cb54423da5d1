import { shellWord } from "../../config/describe.ts";
import { isActive } from "../../config/server.ts";
import { toolsNamedBy, withoutServer } from "../../config/spelling.ts";
import { problemIn } from "../../config/state.ts";
import type { Files } from "../../runtime/interfaces.ts";
import { isPattern } from "../../shared/patterns.ts";
import { describeProblem, Failure } from "../../shared/problem.ts";
import { didYouMean } from "../../shared/text.ts";

export interface Resolved {
  /** Patterns as they were typed, and names as the server spells them. */
  keys: string[];
  /** Follows the edit's summary, when the names could not be checked. */
  caveat: string;
  notes: string[];
}

/** What a name or pattern matches in any spelling. A tool's real name means that tool alone. */
const matchesOf = (server: string, key: string, tools: string[], known: Set<string>): string[] =>
  known.has(key) && !isPattern(key) ? [key] : toolsNamedBy(server, key, tools);

/**
 * Checks typed names against the server's tools, asking the server if it can run, so that a slip is never saved as a
 * rule that holds nothing. `excusedKeys` are those that need match no tool, such as those of rules that exist.
 */
export async function resolveToolNames(
  manager: Files,
  name: string,
  keys: string[],
  excusedKeys: string[] = [],
): Promise<Resolved> {
  const excused = new Set(excusedKeys);
  const look = (): {
    tools: string[] | undefined;
    found: Map<string, string[]>;
    missing: string[];
  } => {
    const tools = manager.server(name).catalog?.tools.map((tool) => tool.name);
    const known = new Set(tools);
    const found = new Map(keys.map((key) => [key, matchesOf(name, key, tools ?? [], known)]));
    return {
      tools,
      found,
      missing: keys.filter((key) => found.get(key)?.length === 0 && !excused.has(key)),
    };
  };
  if (look().missing.length > 0 && isActive(manager.server(name)))
    await manager.refresh(name).catch(() => {});
  const { tools, found, missing } = look();
  if (!tools) {
    if (missing.length === 0) return { keys, caveat: "", notes: [] };
    const problem = problemIn(manager.server(name).state);
    return {
      keys,
      caveat: ", unchecked, as its tools aren't known",
      notes: problem ? [`Its tools could not be listed: ${describeProblem(problem)}`] : [],
    };
  }
  const unknown = missing.find((key) => !isPattern(key));
  if (unknown !== undefined) {
    const next = didYouMean(unknown, tools) ?? didYouMean(withoutServer(name, unknown), tools);
    throw new Failure(
      `${name} has no tool "${unknown}"`,
      next ?? `\`mcp-manager tools ${shellWord(name)}\` lists them.`,
    );
  }
  return {
    keys: [
      ...new Set(
        keys.flatMap((key) => (isPattern(key) || excused.has(key) ? key : (found.get(key) ?? []))),
      ),
    ],
    caveat: "",
    notes: missing.map((key) => `"${key}" matches none of the tools that ${name} has now.`),
  };
}
