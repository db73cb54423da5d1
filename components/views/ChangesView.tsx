import type { ReactElement } from "react";
import {
  CHANGE_COLUMNS,
  selectChangePreview,
  selectNoChangesText,
} from "../../src/hosts/tui/selectors/changes.ts";
import type { Area } from "../../src/hosts/tui/selectors/shapes.ts";
import { changeList } from "../../src/hosts/tui/store/lists.ts";
import { useScene } from "../context.ts";
import { Notice } from "../parts/Notice.tsx";
import { Split } from "../parts/Split.tsx";

export function ChangesView(area: Area): ReactElement {
  const notice = useScene(selectNoChangesText);
  if (notice) return <Notice {...area} lines={[notice]} />;

  return (
    <Split
      {...area}
      list={changeList}
      columns={() => CHANGE_COLUMNS}
      preview={selectChangePreview}
    />
  );
}
