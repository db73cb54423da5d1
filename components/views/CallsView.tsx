import type { ReactElement } from "react";
import {
  CALL_COLUMNS,
  selectCallPreview,
  selectNoCallsText,
} from "../../src/hosts/tui/selectors/calls.ts";
import type { Area } from "../../src/hosts/tui/selectors/shapes.ts";
import { callList } from "../../src/hosts/tui/store/lists.ts";
import { useScene } from "../context.ts";
import { Notice } from "../parts/Notice.tsx";
import { Split } from "../parts/Split.tsx";

export function CallsView(area: Area): ReactElement {
  const notice = useScene(selectNoCallsText);
  if (notice) return <Notice {...area} lines={[notice]} />;

  return (
    <Split {...area} list={callList} columns={() => CALL_COLUMNS} preview={selectCallPreview} />
  );
}
