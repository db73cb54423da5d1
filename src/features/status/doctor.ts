import { describeTarget } from "../../config/describe.ts";
import { formatOrigin, type Server } from "../../config/server.ts";
import { UNREADABLE_CHOICES } from "../../config/skill-choices.ts";
import { getStateProblem } from "../../config/state.ts";
import { listConfigNotices } from "../../runtime/store/notices.ts";
import { type ManagerState, STDOUT_LABEL } from "../../runtime/store/store.ts";
import { findEarlierFailure } from "../../runtime/store/usage.ts";
import { DAY_MS } from "../../shared/limits.ts";
import type { Problem } from "../../shared/problem.ts";
import { quoteShellWord } from "../../shared/shell-quote.ts";
import { plural, shorten } from "../../shared/text.ts";
import { listIdleRules, listIdleSettings } from "./idle-rules.ts";
import { describeUntrustedProject, describeWaitingReview } from "./status.ts";

export interface Finding {
  level: "error" | "warning";
  server?: string;
  summary: string;
  cause?: string | undefined;
  next: string;
  /** What `F` does about it in the manager. */
  fix?: string | undefined;
  /** The command or address of the server. */
  runs?: string;
  /** The file and line of the entry. */
  from?: string;
}

export function toFinding(
  level: Finding["level"],
  { summary, cause, next, fix }: Problem,
  server?: Server,
): Finding {
  const serverFields = server && {
    server: server.name,
    runs: describeTarget(server),
    from: formatOrigin(server.origin),
  };

  return { level, summary, cause, next, fix: fix?.label, ...serverFields };
}

const RECENT_MS = 7 * DAY_MS;

/** A server may work here and now, but have failed lately in another host or folder. */
function findRecentFailure(state: ManagerState, server: Server): Finding[] {
  const failure = findEarlierFailure(state, server);
  if (!failure || failure.isOutdated || Date.now() - failure.at > RECENT_MS) return [];

  const { when, summary, cause, stderr } = failure;
  const next =
    stderr.length > 0
      ? `\`mcp-manager logs ${quoteShellWord(server.name)}\` has its stderr from then.`
      : failure.next;

  const lead = server.state.kind === "connected" ? "It works now, but failed" : "Failed";

  return [toFinding("warning", { summary: `${lead} ${when}: ${summary}`, cause, next }, server)];
}

function findStrayOutput({ logs }: ManagerState, server: Server): Finding[] {
  const line = logs.get(server.name)?.stderr?.find(({ text }) => text.startsWith(STDOUT_LABEL));
  if (!line) return [];

  const problem = {
    summary: "It prints text on stdout, where only MCP messages belong",
    cause: shorten(line.text.slice(STDOUT_LABEL.length), 200),
    next: "Other clients may fail on that. The server should print it on stderr.",
  };

  return [toFinding("warning", problem, server)];
}

function findServerError(server: Server): Finding[] {
  const problem = getStateProblem(server.state);

  return problem ? [toFinding("error", problem, server)] : [];
}

function listServerWarnings(server: Server): Finding[] {
  const catalogProblems = (server.catalog?.warnings ?? []).map((summary) => ({
    summary,
    next: "Tell the server's authors.",
  }));
  const problems = [...server.warnings, ...catalogProblems];

  return problems.map((problem) => toFinding("warning", problem, server));
}

function listRuleWarnings(server: Server): Finding[] {
  const problems = [...listIdleRules(server), ...describeWaitingReview(server)];

  if (server.listed?.skills && !server.skillChoices) problems.push(UNREADABLE_CHOICES);

  return problems.map((problem) => toFinding("warning", problem, server));
}

/** Everything that needs the user's attention, with errors first. A caller that checks the rules itself can leave those out. */
export function listFindings(state: ManagerState, checksRules: boolean = true): Finding[] {
  const servers = [...state.servers.values()];
  const configProblems: Problem[] = [
    ...listConfigNotices(state),
    ...(checksRules ? listIdleSettings(servers) : []),
  ];

  const trustNote = describeUntrustedProject(state);
  if (trustNote && checksRules)
    configProblems.push({ summary: "The project is not trusted", next: trustNote });

  return [
    ...state.errors.map((problem) => toFinding("error", problem)),
    ...servers.flatMap(findServerError),
    ...servers.flatMap(listServerWarnings),
    ...(checksRules ? servers.flatMap(listRuleWarnings) : []),
    ...servers.flatMap((server) => findStrayOutput(state, server)),
    ...servers.flatMap((server) => findRecentFailure(state, server)),
    ...configProblems.map((problem) => toFinding("warning", problem)),
  ];
}

function formatFinding({ level, server, summary, cause, next, fix, runs, from }: Finding): string {
  const sign = level === "error" ? "✗" : "!";
  const lines = [server ? `${sign} ${server}: ${summary}` : `${sign} ${summary}`];

  if (cause) lines.push(`  ${cause}`);
  lines.push(`  Try   ${next}`);
  if (fix) lines.push(`  Fix   F in the manager will ${fix}`);
  if (runs) lines.push(`  Runs  ${runs}`);
  if (from) lines.push(`  From  ${from}`);

  return lines.join("\n");
}

export function formatDoctorReport(
  state: ManagerState,
  allFindings: Finding[] = listFindings(state),
): string {
  const { error = [], warning = [] } = Object.groupBy(allFindings, ({ level }) => level);
  const connected = [...state.servers.values()].filter(
    (server) => server.state.kind === "connected",
  );

  const totals = `${plural(connected.length, "server")} connected, ${plural(error.length, "error")}, ${plural(warning.length, "warning")}.`;

  return [...allFindings.map(formatFinding), totals].join("\n\n");
}
