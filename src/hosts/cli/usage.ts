import { isActive, type Server } from "../../config/server.ts";
import type { Manager } from "../../runtime/manager.ts";
import type { ManagerState } from "../../runtime/store/store.ts";
import { getToolRows, type ToolRow } from "../../runtime/store/tools.ts";
import { getServerTally, getUnusedToolsAdvice } from "../../runtime/store/usage.ts";
import { clearUsage } from "../../runtime/usage/record.ts";
import {
  createEmptyTally,
  describeTally,
  estimateMedian,
  getUsageKey,
  type Tally,
} from "../../runtime/usage/tallies.ts";
import type { JsonObject } from "../../shared/json.ts";
import { UsageFailure } from "../../shared/problem.ts";
import { joinCommandLine, SHELL_SPECIAL_CHARACTER } from "../../shared/shell-quote.ts";
import { plural } from "../../shared/text.ts";
import { print, printJson, warn } from "./output.ts";

interface ToolUsage {
  tool: string;
  /** Undefined for a tool that the server no longer lists. */
  row: ToolRow | undefined;
  tally: Tally;
}

/** Every known tool of a server, most used first. */
function listToolUsage({ usage }: ManagerState, server: Server): ToolUsage[] {
  const rows = new Map(getToolRows(server).map((row) => [row.tool.name, row]));
  const tallies = usage.get(getUsageKey(server))?.tools;
  const names = new Set([...rows.keys(), ...(tallies?.keys() ?? [])]);

  return [...names]
    .map((tool) => ({ tool, row: rows.get(tool), tally: tallies?.get(tool) ?? createEmptyTally() }))
    .sort((a, b) => b.tally.calls - a.tally.calls);
}

function formatServerUsage(
  state: ManagerState,
  server: Server,
  listsUnusedTools: boolean,
): string[] {
  const { used = [], unused = [] } = Object.groupBy(listToolUsage(state, server), ({ tally }) =>
    tally.calls > 0 ? "used" : "unused",
  );
  const names = listsUnusedTools ? `: ${unused.map(({ tool }) => tool).join(", ")}` : "";

  return [
    `${server.name}: ${describeTally(getServerTally(state, server))}`,
    ...used.map(({ tool, tally }) => `  ${tool}: ${describeTally(tally)}`),
    ...(unused.length > 0 ? [`  ${plural(unused.length, "unused tool")}${names}`] : []),
  ];
}

function formatAdvice(state: ManagerState): string[] {
  const advice = getUnusedToolsAdvice(state);
  if (!advice) return [];

  const commands = [...Map.groupBy(advice.rows, ({ server }) => server)].map(([server, rows]) =>
    joinCommandLine(
      ["mcp-manager", "expose", server, "codemode", ...rows.map(({ tool }) => tool.name)],
      SHELL_SPECIAL_CHARACTER,
    ),
  );

  return [
    "",
    `${advice.text}. To save those tokens, let the model find the tools when it needs them (codemode):`,
    ...commands.map((line) => `  ${line}`),
  ];
}

function toUsageJson(state: ManagerState, server: Server): JsonObject[] {
  return listToolUsage(state, server).map(({ tool, row, tally }) => ({
    server: server.name,
    tool,
    calls: tally.calls,
    errors: tally.errors,
    lastUsed: tally.calls > 0 ? new Date(tally.lastUsed).toISOString() : null,
    typicalMs: estimateMedian(tally.ms) ?? null,
    typicalBytes: estimateMedian(tally.bytes) ?? null,
    exposure: row?.exposure ?? null,
    tokens: row?.tool.tokens ?? null,
  }));
}

function formatUsage(state: ManagerState, servers: Server[], listsUnusedTools: boolean): string {
  const countCalls = (server: Server): number => getServerTally(state, server)?.calls ?? 0;
  const lines = servers
    .toSorted((a, b) => countCalls(b) - countCalls(a))
    .flatMap((server) => formatServerUsage(state, server, listsUnusedTools));

  return [...lines, ...formatAdvice(state)].join("\n") || "No MCP servers configured.";
}

/** Starts only the servers whose tools aren't cached. */
export async function runUsageCommand(
  manager: Manager,
  name: string | undefined,
  { json, clear }: { json?: boolean; clear?: boolean },
): Promise<void> {
  if (clear && name)
    throw new UsageFailure("--clear empties the whole record", "Leave out the server.");

  if (clear) {
    await clearUsage(manager.places);

    return print("Cleared the usage record.");
  }

  const listServers = (): Server[] => (name ? [manager.server(name)] : manager.servers());
  const uncached = listServers().filter((server) => isActive(server) && !server.catalog);

  await Promise.all([manager.records.load(), manager.connectAll(uncached)]);

  const state = manager.store.getState();
  if (state.settings.usage === false)
    warn(`Calls are not being recorded, since "settings.usage" is false.`);

  if (json) return printJson(listServers().flatMap((server) => toUsageJson(state, server)));

  print(formatUsage(state, listServers(), name !== undefined));
}
