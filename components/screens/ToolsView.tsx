import type { ReactElement } from "react";
import { toolDetails } from "../../src/commands/details.ts";
import { likelyEffect } from "../../src/model/guess.ts";
import { describeProblem } from "../../src/model/problem.ts";
import { reasonText } from "../../src/model/reason.ts";
import type { Server } from "../../src/model/server.ts";
import { problemIn, STATE_LOOKS } from "../../src/model/state.ts";
import { formatTokens, type Line, type Tone, toned } from "../../src/model/text.ts";
import { noveltyOf, serverList, toolLabel, toolList } from "../../src/store/lists.ts";
import type { ManagerState } from "../../src/store/store.ts";
import type { ToolRow } from "../../src/store/tools.ts";
import type { UiState } from "../../src/store/ui.ts";
import { useHome, useManagerState, useUi } from "../context.ts";
import { Notice } from "../parts/Notice.tsx";
import { type Area, Split } from "../parts/Split.tsx";
import { type Column, Table } from "../parts/Table.tsx";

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

function columnsFor(
  state: ManagerState,
  { marks, allServers }: UiState,
  isGuess: boolean,
): Column<ToolRow>[] {
  const name: Column<ToolRow>["cell"] = (row) => {
    const novelty = noveltyOf(state, row);
    return [
      toned("accent", marks.has(row.key) ? "* " : "  "),
      toned("warn", novelty ? `${novelty} ` : ""),
      toolLabel(row, allServers),
    ];
  };
  return [
    { title: "  TOOL", width: 20, growsTo: 56, cell: name },
    { title: "ACCESS", width: 6, cell: ({ access }) => [toned(TONES[access], access)] },
    { title: isGuess ? "OUR GUESS" : "SERVER SAYS", width: 11, dropOrder: 2, cell: effectCell },
    { title: "EXPOSURE", width: 8, cell: ({ exposure }) => [toned(TONES[exposure], exposure)] },
    {
      title: "BECAUSE",
      width: 14,
      dropOrder: 3,
      cell: ({ key, because }) => [
        state.granted.has(key)
          ? toned("warn", "okayed for now")
          : toned("dim", reasonText(because)),
      ],
    },
    {
      title: "TOKENS",
      width: 6,
      alignRight: true,
      dropOrder: 1,
      cell: ({ tool }) => formatTokens(tool.tokens),
    },
  ];
}

function whyEmpty(server: Server | undefined): string {
  if (!server) return "No server is selected. Press 1 to choose or add one.";
  const problem = problemIn(server.state);
  if (problem) return describeProblem(problem);
  return server.catalog
    ? `${server.name} offers no tools.`
    : `${server.name} is ${STATE_LOOKS[server.state.kind].word}; its tools show once it has connected.`;
}

export function ToolsView(area: Area): ReactElement {
  const [state, ui, home] = [useManagerState(), useUi(), useHome()];
  const list = toolList(state, ui);
  const { selected } = list;
  if (!selected)
    return (
      <Notice
        {...area}
        lines={[
          list.total > 0
            ? `No tool matches. Esc clears the filter${ui.allServers ? "" : "; Tab looks in every server"}.`
            : whyEmpty(serverList(state, ui).selected),
        ]}
      />
    );
  return (
    <Split
      {...area}
      listRows={list.total + 1}
      list={(part) => (
        <Table
          {...part}
          list={list}
          columns={columnsFor(state, ui, selected.isUnlabelled && !ui.allServers)}
        />
      )}
      title={toolLabel(selected, true)}
      preview={toolDetails(selected, state, home)}
      more="v shows all"
    />
  );
}
