import type { ReactElement } from "react";
import type { PastChange } from "../../src/changes/context.ts";
import { changeList } from "../../src/hosts/tui/store/lists.ts";
import { keyFor } from "../../src/hosts/tui/table.ts";
import { clock, day, tildePath, toned } from "../../src/shared/text.ts";
import { useHome, useScene } from "../context.ts";
import type { Area } from "../parts/area.ts";
import { Notice } from "../parts/Notice.tsx";
import { type Preview, Split } from "../parts/Split.tsx";
import type { Column } from "../parts/Table.tsx";
import { diffLines } from "./details.ts";

const COLUMNS: Column<PastChange>[] = [
  {
    title: "WHEN",
    width: 15,
    dropOrder: 1,
    cell: ({ at }) => [toned("dim", `${day(at)} ${clock(at)}`)],
  },
  {
    title: "CHANGE",
    width: 56,
    growsTo: Infinity,
    cell: ({ summary, undone }) => (undone ? [toned("dim", `(undone) ${summary}`)] : summary),
  },
];

export function ChangesView(area: Area): ReactElement {
  const home = useHome();
  const isEmpty = useScene(({ state, ui }) => changeList(state, ui).selected === undefined);
  const notice = `No changes to show. Each edit is listed here with its diff; ${keyFor("undo")} undoes the last, and ${keyFor("redo")} redoes it.`;
  if (isEmpty) return <Notice {...area} lines={[notice]} />;
  const preview = ({ path, diff }: PastChange): Preview => ({
    title: tildePath(path, home),
    lines: diffLines(diff),
    more: "⏎ shows all",
  });
  return <Split {...area} list={changeList} columns={() => COLUMNS} preview={preview} />;
}
