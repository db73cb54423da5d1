import { describeProblem } from "../model/problem.ts";
import { reasonText } from "../model/reason.ts";
import { isActive, type Server } from "../model/server.ts";
import { problemIn } from "../model/state.ts";
import { shorten } from "../model/text.ts";
import { untrustedNote } from "../report/status.ts";
import { noticesOf } from "../store/notices.ts";
import type { ManagerState } from "../store/store.ts";
import { toolRows } from "../store/tools.ts";

function linesOf(server: Server): string[] {
  const problem = problemIn(server.state);
  const demoted = toolRows(server).filter(({ isDemoted }) => isDemoted);
  const lesser = [
    ...server.warnings.filter(({ minor }) => !minor).map(describeProblem),
    ...(demoted.length > 0
      ? [
          `${shorten(demoted.map(({ tool }) => tool.name).join(", "), 120)} can't be direct, as ${reasonText({ kind: "undeclarable" })}`,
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
