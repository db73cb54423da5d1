import { matchAnySpelling } from "../../policy/spelling.ts";
import type { Problem } from "../../shared/problem.ts";
import type { ManagerState } from "./store.ts";

/** What is odd in the files, and the items of the profile that stand for nothing. */
export function noticesOf({ notices, profile, servers }: ManagerState): Problem[] {
  const hasTools = ({ server, tools }: { server: string; tools: string }): boolean => {
    const listed = servers.get(server)?.catalog?.tools;
    const finds = matchAnySpelling(server, [tools]);
    return tools === "*" || !listed || listed.some(({ name }) => finds(name) !== undefined);
  };
  const idle = profile.uses.filter((use) => !use.servers.some(hasTools));
  return [
    ...notices,
    ...idle.map(({ item, servers: matched }) => ({
      summary: `"${item}" in the profile ${profile.name} matches no ${matched.length > 0 ? "tool" : "server"}`,
      next: "Correct it, unless it is for another project.",
    })),
  ];
}
