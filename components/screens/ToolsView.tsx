import type { ReactElement } from "react";
import { toolDetails } from "../../src/commands/details.ts";
import { effectOf } from "../../src/model/catalog.ts";
import { describeProblem } from "../../src/model/problem.ts";
import type { Server } from "../../src/model/server.ts";
import { problemIn, STATE_LOOKS } from "../../src/model/state.ts";
import { formatTokens, type Tone, toned } from "../../src/model/text.ts";
import { noveltyOf, serverList, toolLabel, toolList } from "../../src/store/lists.ts";
import type { ManagerState } from "../../src/store/store.ts";
import type { ToolRow } from "../../src/store/tools.ts";
import type { UiState } from "../../src/store/ui.ts";
import { useManagerState, useUi } from "../context.ts";
import { Notice } from "../parts/Notice.tsx";
import { type Area, Split } from "../parts/Split.tsx";
import { type Column, Table } from "../parts/Table.tsx";

const TONES: Record<string, Tone | undefined> = {
  destructive: "warn",
  unlabelled: "dim",
  direct: "good",
  hidden: "dim",
};

function columnsFor(state: ManagerState, { marks, allServers }: UiState): Column<ToolRow>[] {
  const name: Column<ToolRow>["cell"] = (row) => {
    const novelty = noveltyOf(state, row);
    return [
      toned("accent", marks.has(row.key) ? "* " : "  "),
      toned("warn", novelty ? `${novelty} ` : ""),
      toolLabel(row, allServers),
    ];
  };
  return [
    { title: "  TOOL", width: 22, growsTo: 56, cell: name },
    {
      title: "SERVER SAYS",
      width: 11,
      dropOrder: 2,
      cell: ({ tool }) => [toned(TONES[effectOf(tool)], effectOf(tool))],
    },
    { title: "EXPOSURE", width: 8, cell: ({ exposure }) => [toned(TONES[exposure], exposure)] },
    { title: "BECAUSE", width: 14, dropOrder: 3, cell: ({ because }) => [toned("dim", because)] },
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
  const [state, ui] = [useManagerState(), useUi()];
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
      list={(part) => <Table {...part} list={list} columns={columnsFor(state, ui)} />}
      title={toolLabel(selected, true)}
      preview={toolDetails(selected, state)}
      more="v shows all"
    />
  );
}
