import type { ReactElement } from "react";
import { switchView } from "../../src/hosts/tui/navigation.ts";
import { selectTabs, selectTotals } from "../../src/hosts/tui/selectors/header.ts";
import { VIEW_IDS } from "../../src/hosts/tui/selectors/views.ts";
import type { View } from "../../src/hosts/tui/store/ui.ts";
import { measureWidth } from "../../src/shared/layout.ts";
import { type Span, toPlainText, withTone } from "../../src/shared/text.ts";
import { useAppEnvironment, useSelector } from "../context.ts";
import { Lines } from "./Lines.tsx";
import { alignToEdges } from "./spans.ts";

const APP_NAME = withTone("bold", " MCP");

function findViewAtColumn(tabs: Span[], column: number): View | undefined {
  const measureTabs = (count: number): number =>
    measureWidth(toPlainText([APP_NAME, ...tabs.slice(0, count)]));

  return VIEW_IDS.find(
    (_, index) => column >= measureTabs(index) && column < measureTabs(index + 1),
  );
}

export function Header({ width }: { width: number }): ReactElement {
  const { controller } = useAppEnvironment();
  const tabs = useSelector(selectTabs);
  const line = useSelector((scene) =>
    alignToEdges([APP_NAME, ...tabs], selectTotals(scene), width),
  );

  const onClick = (_row: number, column: number): void => {
    const view = findViewAtColumn(tabs, column);
    if (view) controller.click((context) => switchView(context, view));
  };

  return <Lines lines={[line]} width={width} onClick={onClick} />;
}
