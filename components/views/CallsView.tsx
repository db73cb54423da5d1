import type { ReactElement } from "react";
import {
  selectCallColumns,
  selectCallPreview,
  selectNoCallsText,
} from "../../src/hosts/tui/selectors/calls.ts";
import { selectCallList } from "../../src/hosts/tui/selectors/lists.ts";
import type { Area } from "../../src/hosts/tui/selectors/shapes.ts";
import { useHome, useSelector } from "../context.ts";
import { Notice } from "../parts/Notice.tsx";
import { Split } from "../parts/Split.tsx";

export function CallsView(area: Area): ReactElement {
  const home = useHome();
  const notice = useSelector(selectNoCallsText);
  if (notice) return <Notice {...area} lines={[notice]} />;

  return (
    <Split
      {...area}
      list={selectCallList}
      columns={(app) => selectCallColumns(app, home)}
      preview={selectCallPreview}
    />
  );
}
