import type { ReactElement } from "react";
import { selectToolList } from "../../src/hosts/tui/selectors/lists.ts";
import type { Area } from "../../src/hosts/tui/selectors/shapes.ts";
import { selectToolPreview } from "../../src/hosts/tui/selectors/tool-details.ts";
import { selectNoToolsText, selectToolColumns } from "../../src/hosts/tui/selectors/tool-table.ts";
import { useSelector } from "../context.ts";
import { Notice } from "../parts/Notice.tsx";
import { Split } from "../parts/Split.tsx";

export function ToolsView(area: Area): ReactElement {
  const notice = useSelector(selectNoToolsText);
  if (notice) return <Notice {...area} lines={[notice]} />;

  return (
    <Split
      {...area}
      list={selectToolList}
      columns={selectToolColumns}
      preview={selectToolPreview}
    />
  );
}
