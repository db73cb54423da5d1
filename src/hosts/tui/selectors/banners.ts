import { listConfigNotices } from "../../../runtime/store/notices.ts";
import type { ManagerState } from "../../../runtime/store/store.ts";
import { getUnusedToolsAdvice } from "../../../runtime/store/usage.ts";
import { describeProblem, type Problem } from "../../../shared/problem.ts";
import { abbreviateHome, type Line, withTone } from "../../../shared/text.ts";
import { getCommandKey } from "../commands.ts";
import { keyHints } from "./line-parts.ts";

const UNTRUSTED_PROJECT = "? This project's MCP settings are not in use. ";

/** An untrusted override has no row of its own, as an untrusted server has. */
function hasUnlistedUntrustedEntry({ trust, projectEntries, servers }: ManagerState): boolean {
  return !trust.trusted && projectEntries.some(({ name }) => servers.get(name)?.trusted !== false);
}

/** The lines above the server list: errors, warnings and advice that belong to no one server. */
export function selectBanners(state: ManagerState, home: string): Line[] {
  const describe = (problem: Problem): string => abbreviateHome(describeProblem(problem), home);
  const lines: Line[] = [];

  for (const problem of state.errors) {
    const isProfileChoice = problem === state.profile.problem && !problem.file;
    const hint = keyHints(isProfileChoice ? ["profiles", "switch"] : ["edit-file", "edit"]);

    lines.push([withTone("bad", `✗ ${describe(problem)} `), ...hint]);
  }

  if (hasUnlistedUntrustedEntry(state))
    lines.push([
      withTone("warn", UNTRUSTED_PROJECT),
      withTone("accent", getCommandKey("trust")),
      " review",
    ]);

  const toReview = [...state.servers.values()].flatMap(({ name, review }) => (review ? name : []));
  if (toReview.length > 0)
    lines.push([
      withTone("warn", `? Changes to ${toReview.join(", ")} wait for you. `),
      ...keyHints(["review", "review"]),
    ]);

  for (const problem of listConfigNotices(state))
    lines.push([withTone("warn", `! ${describe(problem)}`)]);

  const advice = getUnusedToolsAdvice(state);
  if (advice) lines.push([`${advice.text}: `, ...keyHints(["advice", "make them codemode"])]);

  return lines;
}
