import type { ReactElement } from "react";
import { selectServerList } from "../../src/hosts/tui/selectors/lists.ts";
import { selectServerPreview } from "../../src/hosts/tui/selectors/server-preview.ts";
import {
  selectNoServersText,
  selectServerColumns,
} from "../../src/hosts/tui/selectors/server-table.ts";
import type { Area } from "../../src/hosts/tui/selectors/shapes.ts";
import { useSelector } from "../context.ts";
import { Notice } from "../parts/Notice.tsx";
import { Split } from "../parts/Split.tsx";

export function ServersView(area: Area): ReactElement {
  const notice = useSelector(selectNoServersText);
  if (notice) return <Notice {...area} lines={notice} />;

  return (
    <Split
      {...area}
      list={selectServerList}
      columns={selectServerColumns}
      preview={selectServerPreview}
    />
  );
}
