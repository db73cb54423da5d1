import type { ReactElement } from "react";
import type { Area } from "../../src/hosts/tui/selectors/shapes.ts";
import { selectToolPreview } from "../../src/hosts/tui/selectors/tool-details.ts";
import { selectNoToolsText, selectToolColumns } from "../../src/hosts/tui/selectors/tool-table.ts";
import { toolList } from "../../src/hosts/tui/store/lists.ts";
import { useScene } from "../context.ts";
import { Notice } from "../parts/Notice.tsx";
import { Split } from "../parts/Split.tsx";

export function ToolsView(area: Area): ReactElement {
  const notice = useScene(selectNoToolsText);
  if (notice) return <Notice {...area} lines={[notice]} />;

  return (
    <Split {...area} list={toolList} columns={selectToolColumns} preview={selectToolPreview} />
  );
}
