import type { ReactElement } from "react";
import { clock, toned } from "../../src/model/text.ts";
import { logList } from "../../src/store/lists.ts";
import type { LogLine } from "../../src/store/store.ts";
import { useManagerState, useUi } from "../context.ts";
import { Notice } from "../parts/Notice.tsx";
import type { Area } from "../parts/Split.tsx";
import { type Column, Table } from "../parts/Table.tsx";

const COLUMNS: Column<LogLine>[] = [
  { title: "TIME", width: 8, dropOrder: 1, cell: ({ at }) => [toned("dim", clock(at))] },
  { title: "LINE", width: 40, growsTo: Infinity, cell: ({ text }) => text },
];

export function LogsView(area: Area): ReactElement {
  const [state, ui] = [useManagerState(), useUi()];
  const list = logList(state, ui);
  if (list.selected) return <Table {...area} list={list} columns={COLUMNS} />;
  return (
    <Notice
      {...area}
      lines={[
        list.total > 0
          ? "No line matches. Esc clears the filter."
          : `Nothing in ${ui.channel} yet. Press v for the next log.`,
      ]}
    />
  );
}
