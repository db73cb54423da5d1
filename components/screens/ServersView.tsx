import type { ReactElement } from "react";
import { serverDetails } from "../../src/commands/details.ts";
import { describeSource } from "../../src/model/describe.ts";
import { serverExposure } from "../../src/model/exposure.ts";
import { clipMiddle, widthOf } from "../../src/model/layout.ts";
import { isAllowList } from "../../src/model/rules.ts";
import type { Server } from "../../src/model/server.ts";
import { STATE_LOOKS } from "../../src/model/state.ts";
import { formatTokens, type Line, toned } from "../../src/model/text.ts";
import { serverList } from "../../src/store/lists.ts";
import { costOf, hasExceptions } from "../../src/store/tools.ts";
import { useHome, useManagerState, useUi } from "../context.ts";
import { Notice } from "../parts/Notice.tsx";
import { type Area, Split } from "../parts/Split.tsx";
import { type Column, Table } from "../parts/Table.tsx";

const looks = ({ state }: Server): (typeof STATE_LOOKS)["idle"] => STATE_LOOKS[state.kind];
const stateWord = (server: Server): string =>
  server.state.kind === "disabled" && (server.override || server.config?.turnedOffBy)
    ? "off here"
    : looks(server).word;
const tokens = (server: Server, which: "now" | "ifDirect"): string =>
  server.catalog ? formatTokens(costOf(server)[which]) : "-";
function exposure(server: Server): string {
  const { config } = server;
  if (!config) return "-";
  return isAllowList(config)
    ? "allow-list"
    : serverExposure(config) + (hasExceptions(server) ? " +" : "");
}

const columnsFor = (nameWidth: number): Column<Server>[] => [
  {
    title: "  SERVER",
    width: Math.min(14, nameWidth),
    growsTo: nameWidth,
    cell: (server, width) => [
      toned(looks(server).tone, looks(server).symbol),
      " ",
      ...clipMiddle(server.name, width - 2),
    ],
  },
  { title: "STATE", width: 10, cell: (server) => [toned(looks(server).tone, stateWord(server))] },
  {
    title: "TOOLS",
    width: 5,
    alignRight: true,
    dropOrder: 2,
    cell: ({ catalog }) => String(catalog?.tools.length ?? "-"),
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
  {
    title: "FROM",
    width: 12,
    dropOrder: 5,
    cell: (server) => [toned("dim", describeSource(server))],
  },
];

function welcome(importable: string[]): Line[] {
  return [
    [toned("bold", "No MCP servers yet.")],
    "",
    [toned("accent", "Paste  "), "what a server's README gives: JSON, a URL or an npx line"],
    [toned("accent", "a      "), "add one with a form"],
    [
      toned("accent", "i      "),
      importable.length > 0
        ? "import the ones found in your other clients:"
        : "import from Cursor, Claude, Codex, VS Code and others",
    ],
    ...importable.map((line) => `       ${line}`),
  ];
}

export function ServersView(area: Area): ReactElement {
  const [state, ui, home] = [useManagerState(), useUi(), useHome()];
  const list = serverList(state, ui);
  const { selected } = list;
  if (!selected)
    return (
      <Notice
        {...area}
        lines={
          list.total === 0 ? welcome(ui.importable) : ["No server matches. Esc clears the filter."]
        }
      />
    );
  const columns = columnsFor(
    list.items.reduce((widest, { name }) => Math.max(widest, widthOf(name) + 2), 10),
  );
  return (
    <Split
      {...area}
      listRows={list.total + 1}
      list={(part) => <Table {...part} list={list} columns={columns} />}
      title={`${selected.name} · ${stateWord(selected)}`}
      preview={serverDetails(selected, state, home)}
      more="v shows all"
    />
  );
}
