import type { ReactElement } from "react";
import { diffLines } from "../../src/commands/details.ts";
import { clock, day, tildePath, toned } from "../../src/model/text.ts";
import { changeList } from "../../src/store/lists.ts";
import type { Change } from "../../src/store/store.ts";
import { useHome, useManagerState, useUi } from "../context.ts";
import { Notice } from "../parts/Notice.tsx";
import { type Area, Split } from "../parts/Split.tsx";
import { type Column, Table } from "../parts/Table.tsx";

const COLUMNS: Column<Change>[] = [
  {
    title: "WHEN",
    width: 15,
    dropOrder: 1,
    cell: ({ at }) => [toned("dim", `${day(at)} ${clock(at)}`)],
  },
  {
    title: "CHANGE",
    width: 30,
    growsTo: Infinity,
    cell: ({ summary, undone }) => (undone ? [toned("dim", `(undone) ${summary}`)] : summary),
  },
];

export function ChangesView(area: Area): ReactElement {
  const [state, ui, home] = [useManagerState(), useUi(), useHome()];
  const list = changeList(state, ui);
  const { selected } = list;
  if (!selected)
    return (
      <Notice
        {...area}
        lines={[
          "No changes to show. Each edit is listed here with its diff; u undoes the last, and U redoes it.",
        ]}
      />
    );
  return (
    <Split
      {...area}
      listRows={list.total + 1}
      list={(part) => <Table {...part} list={list} columns={COLUMNS} />}
      title={tildePath(selected.path, home)}
      preview={diffLines(selected.diff)}
      more="⏎ shows all"
    />
  );
}
