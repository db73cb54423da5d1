import type { ReactElement } from "react";
import { commandsIn } from "../../src/commands/table.ts";
import { wrap } from "../../src/model/layout.ts";
import { describeProblem } from "../../src/model/problem.ts";
import { type Line, type Span, tildePath, toned } from "../../src/model/text.ts";
import { currentList, serverList, toolList } from "../../src/store/lists.ts";
import type { ManagerState } from "../../src/store/store.ts";
import type { UiState } from "../../src/store/ui.ts";
import { useHome, useManagerState, useUi } from "../context.ts";
import { Footer, type Hint, messageLines } from "../parts/Footer.tsx";
import { Header } from "../parts/Header.tsx";
import { Lines } from "../parts/Lines.tsx";
import { indented, spread, typingSpans } from "../parts/spans.ts";
import { ChangesView } from "./ChangesView.tsx";
import { LogsView } from "./LogsView.tsx";
import { ServersView } from "./ServersView.tsx";
import { ToolsView } from "./ToolsView.tsx";

const VIEW_COMPONENTS = {
  servers: ServersView,
  tools: ToolsView,
  logs: LogsView,
  changes: ChangesView,
};

const FINDING_HINTS: Hint[] = [
  ["enter", "keep the filter"],
  ["escape", "clear it"],
];

/** What the list is showing: whose rows, through which filters, and how many. */
function scopeLine(state: ManagerState, ui: UiState): Line[] {
  const { view, finding, marks, size } = ui;
  const filter = ui.filters[view] ?? "";
  const server = serverList(state, ui).selected?.name ?? "";
  const scopes = {
    servers: [],
    changes: [],
    tools: [
      ui.allServers ? "all servers" : server,
      ...(ui.effect === "all"
        ? []
        : [
            `${ui.effect} only${toolList(state, ui).items.some((row) => row.isUnlabelled) ? ", by a guess from the names" : ""}`,
          ]),
    ],
    logs: [server, ui.channel, ui.cursors.logs ? "paused" : "following"],
  };
  const scope = scopes[view].join(" · ");
  const typed: Span[] =
    finding === undefined ? [filter] : typingSpans(filter, finding, Math.floor(size.columns / 2));
  const search =
    finding !== undefined || filter ? [toned("accent", scope ? "  / " : "/ "), ...typed] : [];
  if (!scope && search.length === 0) return [];
  const { items, total } = currentList(state, ui);
  const count = `${items.length === total ? total : `${items.length} of ${total}`}${marks.size > 0 ? ` · ${marks.size} marked` : ""}`;
  return [spread([" ", toned("bold", scope), ...search], [[toned("dim", count)]], size.columns)];
}

/** Faults of whole files, which no row can show. */
function fileProblems(
  { errors, notices, trust, projectEntries, servers }: ManagerState,
  home: string,
): Line[] {
  const text = (problem: (typeof errors)[number]): string =>
    tildePath(describeProblem(problem), home);
  const isUnseen =
    !trust.trusted && projectEntries.some(({ name }) => servers.get(name)?.trusted !== false);
  return [
    ...errors.map((problem) => [
      toned("bad", `✗ ${text(problem)} `),
      toned("accent", "E"),
      " edit",
    ]),
    ...(isUnseen
      ? [
          [
            toned("warn", "? This project's MCP settings are not in use. "),
            toned("accent", "T"),
            " review",
          ],
        ]
      : []),
    ...notices.map((problem) => [toned("warn", `! ${text(problem)}`)]),
  ];
}

export function ManagerScreen(): ReactElement {
  const [state, ui, home] = [useManagerState(), useUi(), useHome()];
  const { columns: width, rows } = ui.size;
  const spare = Math.max(1, Math.floor(rows / 6));
  const problems =
    ui.view === "servers"
      ? fileProblems(state, home)
          .slice(0, spare)
          .flatMap((line) => wrap(line, width - 2))
      : [];
  const above = [...indented(problems.slice(0, spare)), ...scopeLine(state, ui)];
  const message = messageLines(ui, ui.message, spare);
  const useful = commandsIn(ui.view).filter(
    ({ keys, isAction }) => state.servers.size > 0 || !(isAction || keys[0] === "enter"),
  );
  const hints = useful.flatMap(({ keys, hint }): Hint[] =>
    hint && keys[0] ? [[keys[0], hint]] : [],
  );
  const View = VIEW_COMPONENTS[ui.view];
  return (
    <>
      <Header />
      <Lines lines={above} width={width} />
      <View width={width} height={rows - above.length - message.length - 2} />
      <Footer
        message={message}
        hints={ui.finding === undefined ? hints : FINDING_HINTS}
        width={width}
      />
    </>
  );
}
