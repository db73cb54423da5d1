import { text as readAll } from "node:stream/consumers";
import { isActive } from "../../config/server.ts";
import { problemIn } from "../../config/state.ts";
import { doctorText, findings } from "../../features/status/doctor.ts";
import { describeReason, summarizeReason } from "../../policy/reason.ts";
import { logPath } from "../../runtime/logbook.ts";
import type { Manager } from "../../runtime/manager.ts";
import { type ToolRow, toolRows } from "../../runtime/store/tools.ts";
import { earlierFailure } from "../../runtime/store/usage.ts";
import { resultText } from "../../runtime/tools/results.ts";
import { describeProgress, effectOf } from "../../shared/catalog.ts";
import { parseExactJson } from "../../shared/digits.ts";
import { glimpse } from "../../shared/files/read.ts";
import { isObject } from "../../shared/json.ts";
import { summaryOf } from "../../shared/naming.ts";
import { describeProblem, Failure, UsageFailure } from "../../shared/problem.ts";
import { firstLine, formatTokens, shorten } from "../../shared/text.ts";
import { askOnTerminal } from "./ask.ts";
import { canPrompt, print, printJson, warn } from "./output.ts";

interface Options {
  json?: boolean;
  search?: string;
}

export async function doctor(manager: Manager, { json }: Options): Promise<void> {
  // First, or a failure now would take the place of an earlier one.
  await manager.records.load();
  await manager.connectAll(manager.servers().filter(isActive));
  const state = manager.store.getState();
  if (json) printJson({ findings: findings(state) });
  else print(doctorText(state));
  if (findings(state).some(({ level }) => level === "error")) process.exitCode = 1;
}

async function matching(
  servers: ReturnType<Manager["servers"]>,
  query: string,
): Promise<ToolRow[]> {
  // The other commands here shouldn't pay for loading it.
  const { toolSearch } = await import("../../runtime/catalog/search.ts");
  const rows = servers.flatMap((server) => {
    const about = server.config && summaryOf(server.config, server.catalog);
    return toolRows(server).map((row) => ({ ...row, about }));
  });
  return toolSearch(rows)(query);
}

/** Starts only the servers whose tools aren't cached. */
export async function tools(
  manager: Manager,
  name: string | undefined,
  { json, search }: Options,
): Promise<void> {
  if (name) manager.checkRunnable(name);
  const chosen = (): ReturnType<Manager["servers"]> =>
    name ? [manager.server(name)] : manager.servers().filter(isActive);
  await manager.connectAll(chosen().filter(({ catalog }) => !catalog));
  const stopped = manager.store.getState().profile.problem;
  if (stopped) throw new Failure(stopped.summary, stopped.next);
  for (const server of chosen()) {
    const problem = problemIn(server.state);
    if (!problem) continue;
    warn(`${server.name}: ${describeProblem(problem)}`);
    process.exitCode = 1;
  }
  const rows = search ? await matching(chosen(), search) : chosen().flatMap(toolRows);
  if (json) {
    return printJson(
      rows.map(
        ({ server, access, exposure, because, tool: { fingerprint, declarable, ...tool } }) => ({
          server,
          access,
          exposure,
          because: summarizeReason(because),
          reason: because,
          ...tool,
        }),
      ),
    );
  }
  if (rows.length === 0) return warn(search ? "No tool matches." : "There are no tools to list.");
  const lines = rows.map(({ server, tool, access, exposure, because }) => {
    const why =
      access === "allow"
        ? ""
        : `\n  ${access === "ask" ? "Asks first" : "Refused"}: ${describeReason(because)}`;
    const about = shorten(firstLine(tool.description), 120);
    return `${server}/${tool.name} (${exposure}, ${effectOf(tool)}, ${formatTokens(tool.tokens)} tokens)${why}${about && `\n  ${about}`}`;
  });
  print(lines.join("\n"));
}

export async function call(
  manager: Manager,
  server: string,
  tool: string,
  given: string,
  { json }: Options,
): Promise<void> {
  const args = parseExactJson(given === "-" ? await readAll(process.stdin) : given);
  if (!isObject(args))
    throw new UsageFailure(
      "The arguments are not a JSON object",
      `Write them as '{"name": "value"}'.`,
    );
  // Agents run this command too, so it reaches no more than the model may.
  const result = await manager.calls.call(
    { server, name: tool, args },
    {
      kind: "shell",
      isOneOff: true,
      ask: canPrompt() ? askOnTerminal : undefined,
      onProgress: (progress) => warn(describeProgress(progress)),
      onNotice: warn,
    },
  );
  if (json) printJson(result);
  else print((await resultText(server, result)).replace(/\n$/, ""));
  if (result.isError) process.exitCode = 1;
}

const MOST_MESSAGES = 200;

export async function logs(manager: Manager, server: string | undefined): Promise<void> {
  const servers = server ? [manager.server(server)] : manager.servers();
  await manager.records.load();
  const failures = servers.flatMap((each) => {
    const failure = earlierFailure(manager.store.getState(), each);
    if (!failure) return [];
    const heading = `${new Date(failure.at).toISOString()} [${each.name}] failed ${failure.when}`;
    return [
      heading,
      describeProblem(failure),
      ...failure.stderr.map((line) => `stderr: ${line}`),
    ].join("\n    ");
  });
  const path = logPath(manager.places);
  const messages = (glimpse(path) ?? "")
    .split(/\n(?! )/)
    .filter((message) => (server ? message.split(" ", 2)[1] === `[${server}]` : message));
  const all = [...messages.slice(-MOST_MESSAGES), ...failures].map((text) => text.trimEnd());
  if (all.length > 0) print(all.join("\n"));
  else
    warn(`${path} has no messages${server ? ` from ${server}` : ""}, and no failure is on record.`);
}
