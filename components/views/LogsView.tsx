import type { ReactElement } from "react";
import { selectLogColumns, selectNoLogText } from "../../src/hosts/tui/selectors/logs.ts";
import type { Area } from "../../src/hosts/tui/selectors/shapes.ts";
import { logList } from "../../src/hosts/tui/store/lists.ts";
import { useScene } from "../context.ts";
import { Notice } from "../parts/Notice.tsx";
import { Table } from "../parts/Table.tsx";

export function LogsView(area: Area): ReactElement {
  const notice = useScene(selectNoLogText);
  if (notice) return <Notice {...area} lines={[notice]} />;

  return <Table {...area} list={logList} columns={selectLogColumns} />;
}
