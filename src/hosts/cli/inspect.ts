import { describeRule } from "../../config/describe-rules.ts";
import { isActive } from "../../config/server.ts";
import { getStateProblem } from "../../config/state.ts";
import { formatDoctorReport, listFindings } from "../../features/status/doctor.ts";
import { describeWaitingReview } from "../../features/status/status.ts";
import { describeReason, summarizeReason } from "../../policy/reason.ts";
import type { Manager } from "../../runtime/manager.ts";
import { logPath } from "../../runtime/server-logs.ts";
import { findToolRow, getToolRows, type ToolRow } from "../../runtime/store/tools.ts";
import { findEarlierFailure } from "../../runtime/store/usage.ts";
import { getToolEffect } from "../../shared/catalog.ts";
import { readTextLeniently } from "../../shared/files/read.ts";
import { summarizeServer } from "../../shared/naming.ts";
import { describeProblem, Failure } from "../../shared/problem.ts";
import { firstLine, formatTokens, plural, shorten } from "../../shared/text.ts";
import type { Subject } from "./argument-words.ts";
import { print, printJson, warn } from "./output.ts";
import { formatExampleCall, formatParameterHelp } from "./tool-help.ts";

interface Options {
  json?: boolean;
  search?: string;
  locked?: boolean;
}

export async function doctor(manager: Manager, { json, locked }: Options): Promise<void> {
  // The record is read before connecting, or a new failure would replace the earlier one.
  await manager.records.load();
  await manager.connectAll(manager.servers().filter(isActive));
  manager.connections.logs.flush();

  const state = manager.store.getState();
  const findings = locked
    ? await (await import("./review.ts")).listLockedFindings(manager)
    : listFindings(state);

  if (json) printJson({ findings });
  else print(formatDoctorReport(state, findings));

  if (findings.some(({ level }) => level === "error")) process.exitCode = 1;
}

async function searchTools(
  servers: ReturnType<Manager["servers"]>,
  query: string,
): Promise<ToolRow[]> {
  // Loaded here, so that the other commands in this file start faster.
  const { createToolSearch: toolSearch } = await import("../../runtime/catalog/search.ts");
  const rows = servers.flatMap((server) => {
    const about = server.config && summarizeServer(server.config, server.catalog);
    return getToolRows(server).map((row) => ({ ...row, about }));
  });

  return toolSearch(rows)(query);
}

function toToolJson({ server, access, exposure, because, tool }: ToolRow): object {
  const { fingerprint, declarable, ...publicFields } = tool;

  return {
    server,
    access,
    exposure,
    because: summarizeReason(because),
    reason: because,
    ...publicFields,
  };
}

/** In a list of tools, where a rule for a pattern shows under each of them. */
const MOST_LISTED_RULES = 3;

function describeTool(
  { server, tool, access, exposure, because, argumentRules }: ToolRow,
  description: string | undefined,
  mostRules: number = MOST_LISTED_RULES,
): string {
  const cost = `${formatTokens(tool.tokens)} tokens`;
  const lines = [`${server}/${tool.name} (${exposure}, ${getToolEffect(tool)}, ${cost})`];

  if (access !== "allow")
    lines.push(`${access === "ask" ? "Asks first" : "Refused"}: ${describeReason(because)}`);
  lines.push(...argumentRules.slice(0, mostRules).map(({ rule }) => `Rule: ${describeRule(rule)}`));
  if (argumentRules.length > mostRules)
    lines.push(
      `${plural(argumentRules.length - mostRules, "more rule")}: \`mcp-manager rule ${server}\` lists all`,
    );
  if (description) lines.push(description);

  return lines.join("\n  ");
}

export async function showTool(
  manager: Manager,
  { server, name }: Subject,
  { json }: Options,
): Promise<void> {
  const tool = await manager.calls.findTool(server, name);
  const row = findToolRow(manager.store.getState(), server, name) as ToolRow;

  if (json) printJson({ ...toToolJson(row), example: formatExampleCall(server, tool) });
  else
    print(
      `${describeTool(row, tool.description?.trim().replaceAll("\n", "\n  "), Infinity)}\n\n${formatParameterHelp(server, tool)}`,
    );
}

/** Starts only the servers whose tools aren't cached. */
export async function tools(
  manager: Manager,
  name: string | undefined,
  { json, search }: Options,
): Promise<void> {
  if (name) manager.checkRunnable(name);

  const selectServers = (): ReturnType<Manager["servers"]> =>
    name
      ? [manager.server(name)]
      : manager.servers().filter((server) => isActive(server) || "missing" in server.state);
  await manager.connectAll(selectServers().filter(({ catalog }) => !catalog));

  const profileProblem = manager.store.getState().profile.problem;
  if (profileProblem) throw new Failure(profileProblem.summary, profileProblem.next);

  for (const server of selectServers()) {
    for (const waiting of describeWaitingReview(server))
      warn(`${server.name}: ${describeProblem(waiting)}`);

    const problem = getStateProblem(server.state);
    if (!problem) continue;

    warn(`${server.name}: ${describeProblem(problem)}`);
    process.exitCode = 1;
  }

  const rows = search
    ? await searchTools(selectServers(), search)
    : selectServers().flatMap(getToolRows);

  if (json) printJson(rows.map(toToolJson));
  else if (rows.length > 0)
    print(
      rows
        .map((row) => describeTool(row, shorten(firstLine(row.tool.description), 120)))
        .join("\n"),
    );
  else warn(search ? "No tool matches." : "There are no tools to list.");
}

const MOST_MESSAGES = 200;

/** Each message starts with `TIME [server]`, and its later lines are indented. */
function readLogMessages(path: string, server: string | undefined): string[] {
  const messages = (readTextLeniently(path) ?? "").split(/\n(?! )/).filter(Boolean);
  if (!server) return messages;

  return messages.filter((message) => message.split(" ", 2)[1] === `[${server}]`);
}

export async function logs(manager: Manager, name: string | undefined): Promise<void> {
  const servers = name ? [manager.server(name)] : manager.servers();
  await manager.records.load();

  const failures = servers.flatMap((server) => {
    const failure = findEarlierFailure(manager.store.getState(), server);
    if (!failure) return [];

    const heading = `${new Date(failure.at).toISOString()} [${server.name}] failed ${failure.when}`;
    const stderr = failure.stderr.map((line) => `stderr: ${line}`);

    return [heading, describeProblem(failure), ...stderr].join("\n    ");
  });

  const path = logPath(manager.places);
  const messages = readLogMessages(path, name).slice(-MOST_MESSAGES);
  const entries = [...messages, ...failures].map((text) => text.trimEnd());

  if (entries.length > 0) print(entries.join("\n"));
  else warn(`${path} has no messages${name ? ` from ${name}` : ""}, and no failure is on record.`);
}
