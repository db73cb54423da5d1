import { describeTarget } from "../../config/describe.ts";
import { locate, type Server } from "../../config/server.ts";
import { getStateProblem } from "../../config/state.ts";
import { listConfigNotices } from "../../runtime/store/notices.ts";
import type { ManagerState } from "../../runtime/store/store.ts";
import { earlierFailure } from "../../runtime/store/usage.ts";
import { DAY_MS } from "../../shared/limits.ts";
import type { Problem } from "../../shared/problem.ts";
import { shellWord } from "../../shared/shell-quote.ts";
import { plural } from "../../shared/text.ts";
import { listIdleRules, listIdleSettings } from "./idle-rules.ts";
import { untrustedNote } from "./status.ts";

export interface Finding {
  level: "error" | "warning";
  server?: string;
  summary: string;
  cause?: string | undefined;
  next: string;
  /** What `F` does about it in the manager. */
  fix?: string | undefined;
  runs?: string;
  /** The file and line of the entry. */
  from?: string;
}

function finding(
  level: Finding["level"],
  { summary, cause, next, fix }: Problem,
  server?: Server,
): Finding {
  const about = server && {
    server: server.name,
    runs: describeTarget(server),
    from: locate(server.origin),
  };
  return { level, summary, cause, next, fix: fix?.label, ...about };
}

const RECENT_MS = 7 * DAY_MS;

/** It may work here and now, and have failed in another host or folder. */
function recentFailure(state: ManagerState, server: Server): Finding[] {
  const failure = earlierFailure(state, server);
  if (!failure || failure.isOutdated || Date.now() - failure.at > RECENT_MS) return [];
  const { when, summary, cause, stderr } = failure;
  const next =
    stderr.length > 0
      ? `\`mcp-manager logs ${shellWord(server.name)}\` has its stderr from then.`
      : failure.next;
  return [finding("warning", { summary: `Failed ${when}: ${summary}`, cause, next }, server)];
}

/** Everything that needs the user, errors first. */
export function findings(state: ManagerState): Finding[] {
  const servers = [...state.servers.values()];
  const untrusted = untrustedNote(state);
  return [
    ...state.errors.map((problem) => finding("error", problem)),
    ...servers.flatMap((server) =>
      [getStateProblem(server.state) ?? []]
        .flat()
        .map((problem) => finding("error", problem, server)),
    ),
    ...servers.flatMap((server) => {
      const listed = (server.catalog?.warnings ?? []).map((summary) => ({
        summary,
        next: "Tell the server's authors.",
      }));
      return [...server.warnings, ...listIdleRules(server), ...listed].map((problem) =>
        finding("warning", problem, server),
      );
    }),
    ...servers.flatMap((server) => recentFailure(state, server)),
    ...[...listConfigNotices(state), ...listIdleSettings(servers)].map((problem) =>
      finding("warning", problem),
    ),
    ...(untrusted
      ? [finding("warning", { summary: "The project is not trusted", next: untrusted })]
      : []),
  ];
}

export function doctorText(state: ManagerState): string {
  const found = findings(state);
  const blocks = found.map(({ level, server, summary, cause, next, fix, runs, from }) =>
    [
      `${level === "error" ? "✗" : "!"} ${server ? `${server}: ` : ""}${summary}`,
      cause && `  ${cause}`,
      `  Try   ${next}`,
      fix && `  Fix   F in the manager will ${fix}`,
      runs && `  Runs  ${runs}`,
      from && `  From  ${from}`,
    ]
      .filter(Boolean)
      .join("\n"),
  );
  const count = (level: Finding["level"]): string =>
    plural(found.filter((each) => each.level === level).length, level);
  const connected = [...state.servers.values()].filter(
    (server) => server.state.kind === "connected",
  ).length;
  return [
    ...blocks,
    `${plural(connected, "server")} connected, ${count("error")}, ${count("warning")}.`,
  ].join("\n\n");
}
