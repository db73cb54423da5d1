import { isActive, type Server } from "../../config/server.ts";
import { getStateProblem } from "../../config/state.ts";
import { describeUntrustedProject } from "../../features/status/status.ts";
import { summarizeReason } from "../../policy/reason.ts";
import { listConfigNotices } from "../../runtime/store/notices.ts";
import type { ManagerState } from "../../runtime/store/store.ts";
import { getToolRows } from "../../runtime/store/tools.ts";
import { describeProblem } from "../../shared/problem.ts";
import { shorten } from "../../shared/text.ts";

/** Names the tools that the config makes direct, but that can't be declared to a model. */
function describeDemotedTools(server: Server): string[] {
  const demoted = getToolRows(server).filter(({ isDemoted }) => isDemoted);
  if (demoted.length === 0) return [];

  const names = shorten(demoted.map(({ tool }) => tool.name).join(", "), 120);

  return [`${names} can't be direct, as ${summarizeReason({ kind: "undeclarable" })}`];
}

function describeServerProblems(server: Server): string[] {
  const problem = getStateProblem(server.state);
  const lines = problem ? [describeProblem(problem)] : [];

  // The line stays the same however many changes arrive, so that it is shown once.
  if (server.review && !server.leftOut)
    lines.push("A change from outside waits for your review. Open /mcp, and press I.");

  if (isActive(server)) {
    const warnings = server.warnings.filter(({ minor }) => !minor);
    lines.push(...warnings.map(describeProblem), ...describeDemotedTools(server));
  }

  return lines.map((line) => `${server.name}: ${line}`);
}

/** One line for each thing that needs the user's attention. A project that they chose not to trust gets no line. */
export function listAttentionLines(state: ManagerState): string[] {
  const trustNote = state.trust.by === "nobody" ? describeUntrustedProject(state) : undefined;
  const fileProblems = [...state.errors, ...listConfigNotices(state)].filter(({ minor }) => !minor);

  return [
    ...state.saveNotices.map(({ text }) => text),
    ...fileProblems.map(describeProblem),
    ...[...state.servers.values()].flatMap(describeServerProblems),
    ...(trustNote ? [trustNote] : []),
  ];
}
