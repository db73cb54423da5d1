import type { ReactElement } from "react";
import { describeSource } from "../../src/config/describe.ts";
import type { Server } from "../../src/config/server.ts";
import { STATE_LOOKS } from "../../src/config/state.ts";
import type { Scene } from "../../src/hosts/tui/context.ts";
import { serverList } from "../../src/hosts/tui/store/lists.ts";
import type { UiState } from "../../src/hosts/tui/store/ui.ts";
import { keyFor } from "../../src/hosts/tui/table.ts";
import { findServerExposure, isAllowList } from "../../src/policy/exposure.ts";
import type { ManagerState } from "../../src/runtime/store/store.ts";
import { costOf, hasExceptions, type ToolRow, toolRows } from "../../src/runtime/store/tools.ts";
import { serverTally } from "../../src/runtime/store/usage.ts";
import { clipMiddle, pad, widthOf, wrap } from "../../src/shared/layout.ts";
import { formatTokens, type Line, plural, type Span, toned } from "../../src/shared/text.ts";
import { useHome, useScene } from "../context.ts";
import type { Area } from "../parts/area.ts";
import { Notice } from "../parts/Notice.tsx";
import { type Preview, Split } from "../parts/Split.tsx";
import { bar } from "../parts/spans.ts";
import type { Column } from "../parts/Table.tsx";
import { secondsSince, serverDetails } from "./details.ts";
import { columnOfUse } from "./use-column.ts";

const BAR_WIDTH = 10;
const LONGEST_NAME = 40;

const looks = ({ state }: Server): (typeof STATE_LOOKS)["idle"] => STATE_LOOKS[state.kind];
const stateWord = (server: Server): string =>
  server.state.kind === "disabled" && (server.override || server.config?.policy.turnedOffBy?.file)
    ? "off here"
    : looks(server).word;
const tokens = (server: Server, which: "now" | "ifDirect"): string =>
  server.catalog ? formatTokens(costOf(server)[which]) : "-";

function exposure(server: Server): string {
  const { config } = server;
  if (!config) return "-";
  return isAllowList(config.policy)
    ? "allow-list"
    : findServerExposure(config.policy) + (hasExceptions(server) ? " +" : "");
}

/** While it connects, the time that this has taken stands in for the count. */
function toolCount({ state, catalog }: Server, ui: UiState): Line {
  const seconds = state.kind === "connecting" ? secondsSince(state.since, ui) : 0;
  return seconds > 0 ? [toned("accent", `${seconds} s`)] : String(catalog?.tools.length ?? "-");
}

function columns({ state, ui }: Scene): Column<Server>[] {
  const servers = [...state.servers.values()];
  const most = (least: number, measure: (server: Server) => number): number =>
    servers.reduce((max, server) => Math.max(max, measure(server)), least);
  const nameWidth = most(8, ({ name }) => widthOf(name)) + 2;
  const largest = most(0, (server) => costOf(server).ifDirect);
  return [
    {
      title: "  SERVER",
      width: Math.min(nameWidth, LONGEST_NAME),
      growsTo: nameWidth,
      cell: (server, width) => [
        toned(looks(server).tone, looks(server).symbol),
        toned("accent", ui.marks.has(server.name) ? "*" : " "),
        ...clipMiddle(server.name, width - 2),
      ],
    },
    { title: "STATE", width: 10, cell: (server) => [toned(looks(server).tone, stateWord(server))] },
    {
      title: "TOOLS",
      width: 5,
      alignRight: true,
      dropOrder: 2,
      cell: (server) => toolCount(server, ui),
    },
    { title: "EXPOSURE", width: 10, dropOrder: 3, cell: exposure },
    {
      title: "NOW",
      width: 5,
      alignRight: true,
      dropOrder: 1,
      cell: (server) => tokens(server, "now"),
    },
    {
      title: "IF DIRECT",
      width: 9,
      alignRight: true,
      dropOrder: 4,
      cell: (server) => tokens(server, "ifDirect"),
    },
    ...columnOfUse(state, ui.serverSort, 3.5, (server: Server) => serverTally(state, server)),
    {
      title: "FROM",
      width: most(4, (server) => describeSource(server).length),
      dropOrder: 5,
      cell: (server) => [toned("dim", describeSource(server))],
    },
    {
      title: "COST",
      width: BAR_WIDTH,
      dropOrder: 6,
      cell: (server, width) => bar(costOf(server).now, costOf(server).ifDirect, largest, width),
    },
  ];
}

const heading = (text: string): Line[] => ["", [toned("bold", text)]];

/** The costliest tools of each list, so that thousands aren't sorted for each frame. */
const costliest = new WeakMap<ToolRow[], ToolRow[]>();

function toolLines(server: Server, { width, height }: Area): Line[] {
  const rows = toolRows(server);
  if (height < 4 || rows.length === 0) return [];
  const sorted = costliest.get(rows) ?? rows.toSorted((a, b) => b.tool.tokens - a.tool.tokens);
  costliest.set(rows, sorted);
  const shown = sorted.slice(0, height - 2);
  const nameWidth = Math.min(
    width - BAR_WIDTH - 20,
    Math.max(...shown.map(({ tool }) => widthOf(tool.name))),
  );
  const lines = shown.map(
    ({ tool, access, exposure: its }): Line => [
      ...pad([toned(access === "refuse" ? "dim" : undefined, tool.name)], nameWidth + 2),
      ...pad([toned(access === "ask" ? "warn" : "dim", access === "ask" ? "asks" : its)], 8),
      ...pad(formatTokens(tool.tokens), 7, true),
      "  ",
      ...bar(
        its === "direct" ? tool.tokens : 0,
        tool.tokens,
        shown[0]?.tool.tokens ?? 0,
        BAR_WIDTH,
      ),
    ],
  );
  return [
    ...heading(
      shown.length < rows.length
        ? `Costliest ${shown.length} of ${plural(rows.length, "tool")}`
        : "Tools, by cost",
    ),
    ...lines,
  ];
}

function logLines({ logs }: ManagerState, name: string, { width, height }: Area): Line[] {
  const { stderr = [], "server log": messages = [] } = logs.get(name) ?? {};
  const last = [...stderr.slice(-height), ...messages.slice(-height)].sort((a, b) => a.at - b.at);
  if (height < 3 || last.length === 0) return [];
  const lines = last.slice(2 - height).flatMap(({ text }) => wrap([toned("dim", text)], width));
  return [...heading("Last log lines"), ...lines.slice(2 - height)];
}

/** Spare room goes to the tools, less a third for the log if there is one. */
function extras(server: Server, state: ManagerState, { width, height }: Area): Line[] {
  const forLog = logLines(state, server.name, { width, height: Math.floor(height / 3) }).length;
  const tools = toolLines(server, { width, height: height - forLog });
  return [
    ...tools,
    ...logLines(state, server.name, { width, height: Math.min(14, height - tools.length) }),
  ];
}

function whyEmpty({ state, ui }: Scene): Line[] | undefined {
  if (serverList(state, ui).selected) return undefined;
  if (state.servers.size > 0) return ["No server matches. Esc clears the filter."];
  const { importable } = ui;
  const key = (text: string): Span => toned("accent", text.padEnd(7));
  return [
    [toned("bold", "No MCP servers yet.")],
    "",
    [key("Paste"), "what a server's README gives: JSON, a URL or an npx line"],
    [key(keyFor("add")), "add one with a form"],
    [
      key(keyFor("import")),
      importable.length > 0
        ? "import the ones found in your other clients:"
        : "import from Cursor, Claude, Codex, VS Code and others",
    ],
    ...importable.map((line) => `       ${line}`),
  ];
}

export function ServersView(area: Area): ReactElement {
  const home = useHome();
  const notice = useScene(whyEmpty);
  if (notice) return <Notice {...area} lines={notice} />;
  const preview = (server: Server, scene: Scene): Preview => ({
    title: `${server.name} · ${stateWord(server)}`,
    lines: serverDetails(server, scene, home),
    more: `${keyFor("details")} shows all`,
    extras: (spare) => extras(server, scene.state, spare),
  });
  return <Split {...area} list={serverList} columns={columns} preview={preview} />;
}
