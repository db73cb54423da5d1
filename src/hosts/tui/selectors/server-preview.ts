import type { Server } from "../../../config/server.ts";
import type { ManagerState } from "../../../runtime/store/store.ts";
import { getToolRows, type ToolRow } from "../../../runtime/store/tools.ts";
import { measureWidth, pad, wrap } from "../../../shared/layout.ts";
import { formatTokens, type Line, plural, withTone } from "../../../shared/text.ts";
import { getCommandKey } from "../commands.ts";
import type { AppState } from "../context.ts";
import { COST_BAR_WIDTH, formatCostBar } from "./line-parts.ts";
import { selectToolRule } from "./rules.ts";
import { selectServerDetails } from "./server-details.ts";
import { selectStateWord } from "./server-state.ts";
import type { Area, ItemPreview } from "./shapes.ts";

const HEADING_ROWS = 2;
const MOST_LOG_ROWS = 14;

const formatHeading = (text: string): Line[] => ["", [withTone("bold", text)]];

/** Each list is sorted once, so that a frame doesn't sort thousands of tools. */
const sortedByCost = new WeakMap<ToolRow[], ToolRow[]>();

function sortByCost(rows: ToolRow[]): ToolRow[] {
  const sorted = sortedByCost.get(rows) ?? rows.toSorted((a, b) => b.tool.tokens - a.tool.tokens);
  sortedByCost.set(rows, sorted);

  return sorted;
}

function formatToolCost(row: ToolRow, nameWidth: number, largestCost: number): Line {
  const { name, tokens } = row.tool;
  const { access, exposure } = selectToolRule(row);
  const status = access === "ask" ? withTone("warn", "asks") : withTone("dim", exposure);

  return [
    ...pad([withTone(access === "refuse" ? "dim" : undefined, name)], nameWidth + 2),
    ...pad([status], 8),
    ...pad(formatTokens(tokens), 7, true),
    "  ",
    ...formatCostBar(exposure === "direct" ? tokens : 0, tokens, largestCost),
  ];
}

function listCostliestTools(server: Server, { width, height }: Area): Line[] {
  const rows = getToolRows(server);
  if (height < HEADING_ROWS + 2 || rows.length === 0) return [];

  const shown = sortByCost(rows).slice(0, height - HEADING_ROWS);
  const longestName = Math.max(...shown.map(({ tool }) => measureWidth(tool.name)));
  const nameWidth = Math.min(width - COST_BAR_WIDTH - 20, longestName);
  const largestCost = shown[0]?.tool.tokens ?? 0;
  const title =
    shown.length < rows.length
      ? `Costliest ${shown.length} of ${plural(rows.length, "tool")}`
      : "Tools, by cost";

  return [
    ...formatHeading(title),
    ...shown.map((row) => formatToolCost(row, nameWidth, largestCost)),
  ];
}

function listLastLogLines({ logs }: ManagerState, name: string, { width, height }: Area): Line[] {
  const { stderr = [], "server log": messages = [] } = logs.get(name) ?? {};
  const maxRows = height - HEADING_ROWS;
  const latest = [...stderr.slice(-height), ...messages.slice(-height)].sort((a, b) => a.at - b.at);

  if (maxRows < 1 || latest.length === 0) return [];

  const rows = latest.slice(-maxRows).flatMap(({ text }) => wrap([withTone("dim", text)], width));

  return [...formatHeading("Last log lines"), ...rows.slice(-maxRows)];
}

/** The tools get the spare rows, except for up to a third that is kept for the log. */
function fillSpareRows(server: Server, state: ManagerState, { width, height }: Area): Line[] {
  const listLog = (rows: number): Line[] =>
    listLastLogLines(state, server.name, { width, height: rows });

  const reservedRows = listLog(Math.floor(height / 3)).length;
  const tools = listCostliestTools(server, { width, height: height - reservedRows });

  return [...tools, ...listLog(Math.min(MOST_LOG_ROWS, height - tools.length))];
}

export function selectServerPreview(server: Server, scene: AppState, home: string): ItemPreview {
  return {
    title: `${server.name} · ${selectStateWord(server)}`,
    lines: selectServerDetails(server, scene, home),
    overflowHint: `${getCommandKey("details")} shows all`,
    extras: (area) => fillSpareRows(server, scene.state, area),
  };
}
