import { Box } from "ink";
import type { ReactElement } from "react";
import type { AppState } from "../../src/hosts/tui/context.ts";
import { selectBanners } from "../../src/hosts/tui/selectors/banners.ts";
import { selectListScope } from "../../src/hosts/tui/selectors/list-scope.ts";
import type { Area } from "../../src/hosts/tui/selectors/shapes.ts";
import type { UiState, View } from "../../src/hosts/tui/store/ui.ts";
import { wrap } from "../../src/shared/layout.ts";
import { type Line, type Span, withTone } from "../../src/shared/text.ts";
import { useHome, useSelector } from "../context.ts";
import { Lines } from "../parts/Lines.tsx";
import { alignToEdges, drawTextInput, indentLines } from "../parts/spans.ts";
import { CallsView } from "./CallsView.tsx";
import { ChangesView } from "./ChangesView.tsx";
import { LogsView } from "./LogsView.tsx";
import { ServersView } from "./ServersView.tsx";
import { ToolsView } from "./ToolsView.tsx";

const VIEW_COMPONENTS: Record<View, (area: Area) => ReactElement> = {
  servers: ServersView,
  tools: ToolsView,
  logs: LogsView,
  changes: ChangesView,
  calls: CallsView,
};

function drawFilter(
  { view, filters, filterCaret: caret }: UiState,
  prefix: string,
  width: number,
): Span[] {
  const text = filters[view] ?? "";

  if (caret !== undefined)
    return [withTone("accent", prefix), ...drawTextInput(text, caret, width)];

  return text ? [withTone("accent", prefix), text] : [];
}

function drawScope(scene: AppState, width: number): Line[] {
  const scope = selectListScope(scene);
  if (!scope) return [];

  const filter = drawFilter(scene.ui, scope.label ? "  / " : "/ ", Math.floor(width / 2));

  return [
    alignToEdges(
      [" ", withTone("bold", scope.label), ...filter],
      [[withTone("dim", scope.count)]],
      width,
    ),
  ];
}

function drawBanners({ state, ui }: AppState, home: string, { width, height }: Area): Line[] {
  if (ui.view !== "servers") return [];

  const maxRows = Math.max(1, Math.floor((height + 3) / 6));
  const banners = selectBanners(state, home).slice(0, maxRows);
  const rows = banners.flatMap((line) => wrap(line, width - 2));

  return indentLines(rows.slice(0, maxRows));
}

/** The view that the user is in, under any banners and the line that says how its list is filtered. */
export function CurrentView({ width, height }: Area): ReactElement {
  const home = useHome();
  const { view, above } = useSelector((scene) => ({
    view: scene.ui.view,
    above: [...drawBanners(scene, home, { width, height }), ...drawScope(scene, width)],
  }));
  const Component = VIEW_COMPONENTS[view];

  return (
    <Box flexDirection="column" flexShrink={0} width={width} height={height}>
      <Lines lines={above} width={width} />
      <Component width={width} height={height - above.length} />
    </Box>
  );
}
