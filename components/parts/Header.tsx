import type { ReactElement } from "react";
import { goTo } from "../../src/hosts/tui/navigation.ts";
import { selectTabs, selectTotals } from "../../src/hosts/tui/selectors/header.ts";
import type { View } from "../../src/hosts/tui/store/ui.ts";
import { VIEW_IDS } from "../../src/hosts/tui/store/views.ts";
import { widthOf } from "../../src/shared/layout.ts";
import { plain, type Span, toned } from "../../src/shared/text.ts";
import { useScene, useSurroundings } from "../context.ts";
import { Lines } from "./Lines.tsx";
import { alignToEdges } from "./spans.ts";

const APP_NAME = toned("bold", " MCP");

function findViewAtColumn(tabs: Span[], column: number): View | undefined {
  const measureTabs = (count: number): number =>
    widthOf(plain([APP_NAME, ...tabs.slice(0, count)]));

  return VIEW_IDS.find(
    (_, index) => column >= measureTabs(index) && column < measureTabs(index + 1),
  );
}

export function Header({ width }: { width: number }): ReactElement {
  const { controller } = useSurroundings();
  const tabs = useScene(selectTabs);
  const line = useScene((scene) => alignToEdges([APP_NAME, ...tabs], selectTotals(scene), width));

  const onClick = (_row: number, column: number): void => {
    const view = findViewAtColumn(tabs, column);
    if (view) controller.click((context) => goTo(context, view));
  };

  return <Lines lines={[line]} width={width} onClick={onClick} />;
}
