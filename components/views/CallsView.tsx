import type { ReactElement } from "react";
import {
  CALL_COLUMNS,
  selectCallPreview,
  selectNoCallsText,
} from "../../src/hosts/tui/selectors/calls.ts";
import { selectCallList } from "../../src/hosts/tui/selectors/lists.ts";
import type { Area } from "../../src/hosts/tui/selectors/shapes.ts";
import { useSelector } from "../context.ts";
import { Notice } from "../parts/Notice.tsx";
import { Split } from "../parts/Split.tsx";

export function CallsView(area: Area): ReactElement {
  const notice = useSelector(selectNoCallsText);
  if (notice) return <Notice {...area} lines={[notice]} />;

  return (
    <Split
      {...area}
      list={selectCallList}
      columns={() => CALL_COLUMNS}
      preview={selectCallPreview}
    />
  );
}
