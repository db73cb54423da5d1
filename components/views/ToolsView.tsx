import type { ReactElement } from "react";
import { problemIn, STATE_LOOKS } from "../../src/config/state.ts";
import type { Scene } from "../../src/hosts/tui/context.ts";
import { noveltyOf, serverList, toolLabel, toolList } from "../../src/hosts/tui/store/lists.ts";
import { keyFor } from "../../src/hosts/tui/table.ts";
import { summarizeReason } from "../../src/policy/reason.ts";
import { type ToolRow, toolRows } from "../../src/runtime/store/tools.ts";
import { toolTally } from "../../src/runtime/store/usage.ts";
import { likelyEffect } from "../../src/shared/guess-effect.ts";
import { widthOf } from "../../src/shared/layout.ts";
import { describeProblem } from "../../src/shared/problem.ts";
import { formatTokens, type Line, type Tone, toned } from "../../src/shared/text.ts";
import { useHome, useScene } from "../context.ts";
import type { Area } from "../parts/area.ts";
import { Notice } from "../parts/Notice.tsx";
import { type Preview, Split } from "../parts/Split.tsx";
import { bar } from "../parts/spans.ts";
import type { Column } from "../parts/Table.tsx";
import { toolDetails } from "./details.ts";
import { columnOfUse } from "./use-column.ts";

const LONGEST_NAME = 48;

const TONES: Record<string, Tone | undefined> = {
  destructive: "warn",
  unlabelled: "dim",
  direct: "good",
  hidden: "dim",
  ask: "warn",
  refuse: "bad",
};

const GUESSES = {
  "read-only": "reads?",
  writes: "writes?",
  destructive: "destroys?",
  unlabelled: "unlabelled",
};

function effectCell(row: ToolRow): Line {
  const effect = likelyEffect(row);
  return [row.isUnlabelled ? toned("dim", GUESSES[effect]) : toned(TONES[effect], effect)];
}

const measured = new WeakMap<ToolRow[], { name: number; tokens: number }>();

/** The longest name and the largest cost, worked out once for each list. */
function extremesOf(rows: ToolRow[]): { name: number; tokens: number } {
  const known = measured.get(rows) ?? {
    name: rows.reduce((most, { tool }) => Math.max(most, widthOf(tool.name)), 0),
    tokens: rows.reduce((most, { tool }) => Math.max(most, tool.tokens), 0),
  };
  measured.set(rows, known);
  return known;
}

function columns({ state, ui, server }: Scene): Column<ToolRow>[] {
  const { marks, allServers } = ui;
  const servers = allServers ? [...state.servers.values()] : [server ?? []].flat();
  const extremes = servers.map((each) => ({
    ...extremesOf(toolRows(each)),
    lead: allServers ? widthOf(each.name) + 1 : 0,
  }));
  const nameWidth = Math.max(18, ...extremes.map(({ name, lead }) => lead + name)) + 2;
  const largest = Math.max(0, ...extremes.map(({ tokens }) => tokens));
  const isGuess = !allServers && toolList(state, ui).selected?.isUnlabelled;
  const name = (row: ToolRow): Line => {
    const novelty = noveltyOf(state, row);
    return [
      toned("accent", marks.has(row.key) ? "* " : "  "),
      toned("warn", novelty ? `${novelty} ` : ""),
      toolLabel(row, allServers),
    ];
  };
  const because = ({ key, because: reason }: ToolRow): Line => [
    state.granted.has(key)
      ? toned("warn", "okayed for now")
      : toned("dim", summarizeReason(reason)),
  ];
  return [
    {
      title: "  TOOL",
      width: Math.min(nameWidth, LONGEST_NAME),
      growsTo: nameWidth + "changed ".length,
      cell: name,
    },
    { title: "ACCESS", width: 6, cell: ({ access }) => [toned(TONES[access], access)] },
    { title: isGuess ? "OUR GUESS" : "SERVER SAYS", width: 11, dropOrder: 3, cell: effectCell },
    {
      title: "EXPOSURE",
      width: 8,
      dropOrder: 1,
      cell: ({ exposure }) => [toned(TONES[exposure], exposure)],
    },
    { title: "BECAUSE", width: 16, dropOrder: 4, cell: because },
    {
      title: "TOKENS",
      width: 6,
      alignRight: true,
      dropOrder: 2,
      cell: ({ tool }) => formatTokens(tool.tokens),
    },
    ...columnOfUse(state, ui.toolSort, 3.5, (row: ToolRow) => toolTally(state, row)),
    {
      title: "COST",
      width: 10,
      dropOrder: 5,
      cell: ({ tool, exposure }, width) =>
        bar(exposure === "direct" ? tool.tokens : 0, tool.tokens, largest, width),
    },
  ];
}

function whyEmpty({ state, ui }: Scene): string | undefined {
  const { selected, total } = toolList(state, ui);
  if (selected) return undefined;
  if (total > 0)
    return `No tool matches. Esc clears the filter${ui.allServers ? "" : "; Tab looks in every server"}.`;
  const server = serverList(state, ui).selected;
  if (!server) return `No server is selected. Press ${keyFor("servers")} to choose or add one.`;
  const problem = problemIn(server.state);
  if (problem) return describeProblem(problem);
  return server.catalog
    ? `${server.name} offers no tools.`
    : `${server.name} is ${STATE_LOOKS[server.state.kind].word}; its tools show once it has connected.`;
}

export function ToolsView(area: Area): ReactElement {
  const home = useHome();
  const notice = useScene(whyEmpty);
  if (notice) return <Notice {...area} lines={[notice]} />;
  const preview = (row: ToolRow, { state }: Scene): Preview => ({
    title: toolLabel(row, true),
    lines: toolDetails(row, state, home),
    more: `${keyFor("details")} shows all`,
  });
  return <Split {...area} list={toolList} columns={columns} preview={preview} />;
}
