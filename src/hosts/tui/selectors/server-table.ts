import { describeSource } from "../../../config/describe.ts";
import type { Server } from "../../../config/server.ts";
import { STATE_STYLES } from "../../../config/state.ts";
import { getServerCost } from "../../../runtime/store/tools.ts";
import { getServerTally } from "../../../runtime/store/usage.ts";
import { clipMiddle, measureWidth } from "../../../shared/layout.ts";
import { formatTokens, type Line, type Span, withTone } from "../../../shared/text.ts";
import { getCommandKey } from "../commands.ts";
import type { AppState } from "../context.ts";
import type { UiState } from "../store/ui.ts";
import { COST_BAR_WIDTH, formatCostBar } from "./line-parts.ts";
import { selectServerList } from "./lists.ts";
import { selectExposureWord } from "./rules.ts";
import { secondsSince, selectStateWord } from "./server-state.ts";
import type { Column } from "./shapes.ts";
import { selectUsageColumn } from "./usage-column.ts";

const LONGEST_NAME = 40;
/** The state's symbol and the mark come before the name. */
const NAME_PREFIX_WIDTH = 2;

function nameCell(server: Server, ui: UiState, width: number): Line {
  const { tone, symbol } = STATE_STYLES[server.state.kind];

  return [
    withTone(tone, symbol),
    ui.marks.has(server.name)
      ? withTone("accent", "*")
      : withTone("warn", server.review ? "?" : " "),
    ...clipMiddle(server.name, width - NAME_PREFIX_WIDTH),
  ];
}

/** While a server connects, the cell counts the seconds instead. */
function toolCountCell({ state, catalog }: Server, ui: UiState): Line {
  const seconds = state.kind === "connecting" ? secondsSince(state.since, ui) : 0;

  return seconds > 0 ? [withTone("accent", `${seconds} s`)] : String(catalog?.tools.length ?? "-");
}

function tokenColumn(title: string, cost: "now" | "ifDirect", dropOrder: number): Column<Server> {
  return {
    title,
    width: title.length,
    alignRight: true,
    dropOrder,
    cell: (server) => (server.catalog ? formatTokens(getServerCost(server)[cost]) : "-"),
  };
}

export function selectServerColumns({ state, ui }: AppState): Column<Server>[] {
  const servers = [...state.servers.values()];
  const findMax = (minimum: number, measure: (server: Server) => number): number =>
    servers.reduce((max, server) => Math.max(max, measure(server)), minimum);

  const nameWidth = findMax(8, ({ name }) => measureWidth(name)) + NAME_PREFIX_WIDTH;
  const largestCost = findMax(0, (server) => getServerCost(server).ifDirect);

  return [
    {
      title: "  SERVER",
      width: Math.min(nameWidth, LONGEST_NAME),
      growsTo: nameWidth,
      cell: (server, width) => nameCell(server, ui, width),
    },
    {
      title: "STATE",
      width: findMax("connecting".length, (server) => selectStateWord(server).length),
      cell: (server) => [withTone(STATE_STYLES[server.state.kind].tone, selectStateWord(server))],
    },
    {
      title: "TOOLS",
      width: 5,
      alignRight: true,
      dropOrder: 2,
      cell: (server) => toolCountCell(server, ui),
    },
    { title: "EXPOSURE", width: 10, dropOrder: 3, cell: selectExposureWord },
    tokenColumn("TOKENS", "now", 1),
    tokenColumn("TOKENS IF DIRECT", "ifDirect", 4),
    ...selectUsageColumn(state, ui.serverSort, (server: Server) => getServerTally(state, server)),
    {
      title: "FROM",
      width: findMax(4, (server) => describeSource(server).length),
      dropOrder: 5,
      cell: (server) => [withTone("dim", describeSource(server))],
    },
    {
      title: "COST",
      width: COST_BAR_WIDTH,
      dropOrder: 6,
      cell: (server) =>
        formatCostBar(getServerCost(server).now, getServerCost(server).ifDirect, largestCost),
    },
  ];
}

/** What to show instead of the table. Undefined when the table has rows. */
export function selectNoServersText({ state, ui }: AppState): Line[] | undefined {
  if (selectServerList(state, ui).selected) return undefined;
  if (state.servers.size > 0) return ["No server matches. Esc clears the filter."];

  const key = (text: string): Span => withTone("accent", text.padEnd(7));
  const importHint =
    ui.importable.length > 0
      ? "import the ones found in your other clients:"
      : "import from Cursor, Claude, Codex, VS Code and others";

  return [
    [withTone("bold", "No MCP servers yet.")],
    "",
    [key("Paste"), "what a server's README gives: JSON, a URL or an npx line"],
    [key(getCommandKey("add")), "add one with a form"],
    [key(getCommandKey("import")), importHint],
    ...ui.importable.map((line) => `       ${line}`),
  ];
}
