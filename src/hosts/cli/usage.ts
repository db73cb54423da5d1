import { isActive, type Server } from "../../config/server.ts";
import type { Manager } from "../../runtime/manager.ts";
import type { ManagerState } from "../../runtime/store/store.ts";
import { type ToolRow, toolRows } from "../../runtime/store/tools.ts";
import { adviceOf, serverTally } from "../../runtime/store/usage.ts";
import { clearUsage } from "../../runtime/usage/record.ts";
import {
  createEmptyTally,
  describeTally,
  estimateMedian,
  getUsageKey,
  type Tally,
} from "../../runtime/usage/tallies.ts";
import { UsageFailure } from "../../shared/problem.ts";
import { commandLine, NOT_PLAIN } from "../../shared/shell-quote.ts";
import { plural } from "../../shared/text.ts";
import { print, printJson, warn } from "./output.ts";

interface Use {
  tool: string;
  /** Undefined for a tool that the server no longer lists. */
  row: ToolRow | undefined;
  tally: Tally;
}

/** Every known tool of a server, most used first. */
function usesOf({ usage }: ManagerState, server: Server): Use[] {
  const rows = new Map(toolRows(server).map((row) => [row.tool.name, row]));
  const tallies = usage.get(getUsageKey(server))?.tools;
  return [...new Set([...rows.keys(), ...(tallies?.keys() ?? [])])]
    .map((tool) => ({ tool, row: rows.get(tool), tally: tallies?.get(tool) ?? createEmptyTally() }))
    .sort((a, b) => b.tally.calls - a.tally.calls);
}

function serverText(state: ManagerState, server: Server, namesUnused: boolean): string[] {
  const { used = [], unused = [] } = Object.groupBy(usesOf(state, server), ({ tally }) =>
    tally.calls > 0 ? "used" : "unused",
  );
  const names = namesUnused ? `: ${unused.map(({ tool }) => tool).join(", ")}` : "";
  return [
    `${server.name}: ${describeTally(serverTally(state, server))}`,
    ...used.map(({ tool, tally }) => `  ${tool}: ${describeTally(tally)}`),
    ...(unused.length > 0 ? [`  ${plural(unused.length, "unused tool")}${names}`] : []),
  ];
}

function adviceText(state: ManagerState): string[] {
  const advice = adviceOf(state);
  if (!advice) return [];
  const commands = [...Map.groupBy(advice.rows, ({ server }) => server)].map(([server, rows]) =>
    commandLine(
      ["mcp-manager", "expose", server, "codemode", ...rows.map(({ tool }) => tool.name)],
      NOT_PLAIN,
    ),
  );
  return ["", `${advice.text}. To make them codemode:`, ...commands.map((line) => `  ${line}`)];
}

/** Starts only the servers whose tools aren't cached. */
export async function usage(
  manager: Manager,
  name: string | undefined,
  { json, clear }: { json?: boolean; clear?: boolean },
): Promise<void> {
  if (clear && name)
    throw new UsageFailure("--clear empties the whole record", "Leave out the server.");
  if (clear) return clearUsage(manager.places).then(() => print("Cleared the usage record."));
  const chosen = (): Server[] => (name ? [manager.server(name)] : manager.servers());
  const unlisted = chosen().filter((server) => isActive(server) && !server.catalog);
  await Promise.all([manager.records.load(), manager.connectAll(unlisted)]);
  const state = manager.store.getState();
  if (state.settings.usage === false)
    warn(`Calls are not being recorded, since "settings.usage" is false.`);
  if (json) {
    const rows = chosen().flatMap((server) =>
      usesOf(state, server).map(({ tool, row, tally }) => ({
        server: server.name,
        tool,
        calls: tally.calls,
        errors: tally.errors,
        lastUsed: tally.calls > 0 ? new Date(tally.lastUsed).toISOString() : null,
        typicalMs: estimateMedian(tally.ms) ?? null,
        typicalBytes: estimateMedian(tally.bytes) ?? null,
        exposure: row?.exposure ?? null,
        tokens: row?.tool.tokens ?? null,
      })),
    );
    return printJson(rows);
  }
  const calls = (server: Server): number => serverTally(state, server)?.calls ?? 0;
  const lines = chosen()
    .sort((a, b) => calls(b) - calls(a))
    .flatMap((server) => serverText(state, server, name !== undefined));
  print([...lines, ...adviceText(state)].join("\n") || "No MCP servers configured.");
}
