import type { ReactElement } from "react";
import { selectServerPreview } from "../../src/hosts/tui/selectors/server-preview.ts";
import {
  selectNoServersText,
  selectServerColumns,
} from "../../src/hosts/tui/selectors/server-table.ts";
import type { Area } from "../../src/hosts/tui/selectors/shapes.ts";
import { serverList } from "../../src/hosts/tui/store/lists.ts";
import { useScene } from "../context.ts";
import { Notice } from "../parts/Notice.tsx";
import { Split } from "../parts/Split.tsx";

export function ServersView(area: Area): ReactElement {
  const notice = useScene(selectNoServersText);
  if (notice) return <Notice {...area} lines={notice} />;

  return (
    <Split
      {...area}
      list={serverList}
      columns={selectServerColumns}
      preview={selectServerPreview}
    />
  );
}
