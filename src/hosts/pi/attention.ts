import { isActive, type Server } from "../../config/server.ts";
import { problemIn } from "../../config/state.ts";
import { untrustedNote } from "../../features/status/status.ts";
import { summarizeReason } from "../../policy/reason.ts";
import { noticesOf } from "../../runtime/store/notices.ts";
import type { ManagerState } from "../../runtime/store/store.ts";
import { toolRows } from "../../runtime/store/tools.ts";
import { describeProblem } from "../../shared/problem.ts";
import { shorten } from "../../shared/text.ts";

function linesOf(server: Server): string[] {
  const problem = problemIn(server.state);
  const demoted = toolRows(server).filter(({ isDemoted }) => isDemoted);
  const lesser = [
    ...server.warnings.filter(({ minor }) => !minor).map(describeProblem),
    ...(demoted.length > 0
      ? [
          `${shorten(demoted.map(({ tool }) => tool.name).join(", "), 120)} can't be direct, as ${summarizeReason({ kind: "undeclarable" })}`,
        ]
      : []),
  ];
  return [...(problem ? [describeProblem(problem)] : []), ...(isActive(server) ? lesser : [])].map(
    (line) => `${server.name}: ${line}`,
  );
}

/** What needs the user, a line each. A project that they have refused needs nothing. */
export function attentionLines(state: ManagerState): string[] {
  const undecided = state.trust.by === "nobody" ? untrustedNote(state) : undefined;
  const ofFiles = [...state.errors, ...noticesOf(state)]
    .filter(({ minor }) => !minor)
    .map(describeProblem);
  return [
    ...state.saveNotices.map(({ text }) => text),
    ...ofFiles,
    ...[...state.servers.values()].flatMap(linesOf),
    ...(undecided ? [undecided] : []),
  ];
}
