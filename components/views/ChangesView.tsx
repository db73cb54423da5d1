import type { ReactElement } from "react";
import {
  CHANGE_COLUMNS,
  selectChangePreview,
  selectNoChangesText,
} from "../../src/hosts/tui/selectors/changes.ts";
import { selectChangeList } from "../../src/hosts/tui/selectors/lists.ts";
import type { Area } from "../../src/hosts/tui/selectors/shapes.ts";
import { useSelector } from "../context.ts";
import { Notice } from "../parts/Notice.tsx";
import { Split } from "../parts/Split.tsx";

export function ChangesView(area: Area): ReactElement {
  const notice = useSelector(selectNoChangesText);
  if (notice) return <Notice {...area} lines={[notice]} />;

  return (
    <Split
      {...area}
      list={selectChangeList}
      columns={() => CHANGE_COLUMNS}
      preview={selectChangePreview}
    />
  );
}
