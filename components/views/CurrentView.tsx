import { Box } from "ink";
import type { ReactElement } from "react";
import { serverList, toolList } from "../../src/hosts/tui/store/lists.ts";
import type { UiState, View } from "../../src/hosts/tui/store/ui.ts";
import { currentList } from "../../src/hosts/tui/store/views.ts";
import { keyFor } from "../../src/hosts/tui/table.ts";
import { noticesOf } from "../../src/runtime/store/notices.ts";
import type { ManagerState } from "../../src/runtime/store/store.ts";
import { adviceOf } from "../../src/runtime/store/usage.ts";
import { wrap } from "../../src/shared/layout.ts";
import { describeProblem } from "../../src/shared/problem.ts";
import { type Line, type Span, tildePath, toned } from "../../src/shared/text.ts";
import { useHome, useScene } from "../context.ts";
import type { Area } from "../parts/area.ts";
import { Lines } from "../parts/Lines.tsx";
import { indented, keyHints, spread, typingSpans } from "../parts/spans.ts";
import { CallsView } from "./CallsView.tsx";
import { ChangesView } from "./ChangesView.tsx";
import { LogsView } from "./LogsView.tsx";
import { ServersView } from "./ServersView.tsx";
import { ToolsView } from "./ToolsView.tsx";

const COMPONENTS: Record<View, (area: Area) => ReactElement> = {
  servers: ServersView,
  tools: ToolsView,
  logs: LogsView,
  changes: ChangesView,
  calls: CallsView,
};

/** What the list is showing: whose rows, through which filters, and how many. */
function scopeLine(state: ManagerState, ui: UiState, width: number): Line[] {
  const { view, finding, marks } = ui;
  const filter = ui.filters[view] ?? "";
  const server = serverList(state, ui).selected?.name ?? "";
  const scopes = {
    servers: [],
    changes: [],
    calls: [],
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
  const scope = [...scopes[view], ...(ui.onlyUnused ? ["unused only"] : [])].join(" · ");
  const typed: Span[] =
    finding === undefined ? [filter] : typingSpans(filter, finding, Math.floor(width / 2));
  const search =
    finding !== undefined || filter ? [toned("accent", scope ? "  / " : "/ "), ...typed] : [];
  if (!scope && search.length === 0 && marks.size === 0) return [];
  const { items, total } = currentList(state, ui);
  const count = `${items.length === total ? total : `${items.length} of ${total}`}${marks.size > 0 ? ` · ${marks.size} marked` : ""}`;
  return [spread([" ", toned("bold", scope), ...search], [[toned("dim", count)]], width)];
}

/** Faults of whole files, and advice, which no row can show. */
function fileProblems(state: ManagerState, home: string): Line[] {
  const { errors, trust, projectEntries, servers, profile } = state;
  const advice = adviceOf(state);
  const text = (problem: (typeof errors)[number]): string =>
    tildePath(describeProblem(problem), home);
  const isUnseen =
    !trust.trusted && projectEntries.some(({ name }) => servers.get(name)?.trusted !== false);
  return [
    ...errors.map((problem) => [
      toned("bad", `✗ ${text(problem)} `),
      ...(problem === profile.problem && !problem.file
        ? keyHints(["profiles", "switch"])
        : keyHints(["edit-file", "edit"])),
    ]),
    ...(isUnseen
      ? [
          [
            toned("warn", "? This project's MCP settings are not in use. "),
            toned("accent", keyFor("trust")),
            " review",
          ],
        ]
      : []),
    ...noticesOf(state).map((problem) => [toned("warn", `! ${text(problem)}`)]),
    ...(advice ? [[`${advice.text}: `, ...keyHints(["advice", "make them codemode"])]] : []),
  ];
}

/** The view that the user is in, under the faults of whole files and what its list is narrowed to. */
export function CurrentView({ width, height }: Area): ReactElement {
  const home = useHome();
  const { view, above } = useScene(({ state, ui }) => {
    const spare = Math.max(1, Math.floor((height + 3) / 6));
    const problems =
      ui.view === "servers"
        ? fileProblems(state, home)
            .slice(0, spare)
            .flatMap((line) => wrap(line, width - 2))
        : [];
    return {
      view: ui.view,
      above: [...indented(problems.slice(0, spare)), ...scopeLine(state, ui, width)],
    };
  });
  const Component = COMPONENTS[view];
  return (
    <Box flexDirection="column" flexShrink={0} width={width} height={height}>
      <Lines lines={above} width={width} />
      <Component width={width} height={height - above.length} />
    </Box>
  );
}
