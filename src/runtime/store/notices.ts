import { matchAnySpelling } from "../../policy/spelling.ts";
import type { Problem } from "../../shared/problem.ts";
import type { ManagerState } from "./store.ts";

/** A server that hasn't listed its tools yet may still turn out to have a match. */
function mayMatchTool({ servers }: ManagerState, server: string, pattern: string): boolean {
  const tools = servers.get(server)?.catalog?.tools;
  if (pattern === "*" || !tools) return true;

  const findRule = matchAnySpelling(server, [pattern]);

  return tools.some(({ name }) => findRule(name) !== undefined);
}

/** The warnings about whole files, and one for each item of the profile that matches nothing. */
export function listConfigNotices(state: ManagerState): Problem[] {
  const { notices, profile } = state;
  const unmatched = profile.itemMatches.filter(
    ({ servers }) => !servers.some(({ server, tools }) => mayMatchTool(state, server, tools)),
  );

  const warnings = unmatched.map(({ item, servers }) => ({
    summary: `"${item}" in the profile ${profile.name} matches no ${servers.length > 0 ? "tool" : "server"}`,
    next: "Correct it, unless it is for another project.",
  }));

  return [...notices, ...warnings];
}
