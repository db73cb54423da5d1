import type { ReactElement } from "react";
import { selectLogList } from "../../src/hosts/tui/selectors/lists.ts";
import { selectLogColumns, selectNoLogText } from "../../src/hosts/tui/selectors/logs.ts";
import type { Area } from "../../src/hosts/tui/selectors/shapes.ts";
import { useSelector } from "../context.ts";
import { Notice } from "../parts/Notice.tsx";
import { Table } from "../parts/Table.tsx";

export function LogsView(area: Area): ReactElement {
  const notice = useSelector(selectNoLogText);
  if (notice) return <Notice {...area} lines={[notice]} />;

  return <Table {...area} list={selectLogList} columns={selectLogColumns} />;
}
