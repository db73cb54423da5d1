import { Box } from "ink";
import type { ReactElement } from "react";
import type { AppState } from "../../src/hosts/tui/context.ts";
import type { Area, ItemPreview } from "../../src/hosts/tui/selectors/shapes.ts";
import { topScreen } from "../../src/hosts/tui/store/ui.ts";
import { wrap } from "../../src/shared/layout.ts";
import { type Line, toSpans, withTone } from "../../src/shared/text.ts";
import { useHome, useSelector } from "../context.ts";
import { Lines } from "./Lines.tsx";
import { drawDivider, indentLines } from "./spans.ts";
import { measureColumns, Table, type TableSelectors } from "./Table.tsx";

interface Props<T> extends Area, TableSelectors<T> {
  preview(item: T, scene: AppState, home: string): ItemPreview;
}

/** A preview goes beside the list only if this many columns are left after the whole list. */
const NARROWEST_PREVIEW = 48;
const WIDEST_TEXT = 110;
/** The most of the height that a list takes from the preview under it. */
const LIST_SHARE = 0.55;
/** While a panel is open, a preview with fewer rows is left out. */
const SHORTEST_PREVIEW = 6;

function fitPreview({ lines, overflowHint, extras }: ItemPreview, area: Area): Line[] {
  const { height } = area;
  const width = Math.min(area.width, WIDEST_TEXT);
  const rows = lines.slice(0, height + 1).flatMap((line) => wrap(line, width));

  if (rows.length > height && height >= 3)
    return [...rows.slice(0, height - 1), [withTone("dim", `… ${overflowHint}`)]];

  return [...rows, ...(extras?.({ width, height: height - rows.length }) ?? [])];
}

function drawPreviewUnder(preview: ItemPreview, { width, height }: Area): Line[] {
  const text = fitPreview(preview, { width: width - 2, height: height - 1 });

  return [drawDivider(preview.title, width), ...indentLines(text)];
}

function drawPreviewBeside(preview: ItemPreview, { width, height }: Area): Line[] {
  const text = fitPreview(preview, { width: width - 4, height: height - 1 });
  const rows = [[withTone("bold", preview.title)], ...text];

  return Array.from({ length: height }, (_, row) => [
    withTone("dim", " │ "),
    ...toSpans(rows[row] ?? ""),
  ]);
}

function PreviewPane<T>({
  list,
  preview,
  draw,
  width,
  height,
}: Props<T> & { draw(preview: ItemPreview, area: Area): Line[] }): ReactElement {
  const home = useHome();
  const lines = useSelector((scene) => {
    const { selected } = list(scene.state, scene.ui);

    return selected === undefined ? [] : draw(preview(selected, scene, home), { width, height });
  });

  return <Lines lines={lines} width={width} height={height} />;
}

/** A list with the selected item's preview under it, or beside it on a wide screen. */
export function Split<T>(props: Props<T>): ReactElement {
  const { list, columns, width, height } = props;
  const { listRows, listWidth, isPanelOpen } = useSelector((scene) => ({
    listRows: list(scene.state, scene.ui).total + 1,
    listWidth: measureColumns(columns(scene)),
    isPanelOpen: topScreen(scene.ui) !== undefined,
  }));

  if (width - listWidth >= NARROWEST_PREVIEW) {
    return (
      <Box flexShrink={0}>
        <Table list={list} columns={columns} width={listWidth} height={height} />
        <PreviewPane {...props} draw={drawPreviewBeside} width={width - listWidth} />
      </Box>
    );
  }

  const usualHeight = Math.max(2, Math.min(listRows, Math.ceil(height * LIST_SHARE)));
  const listHeight = isPanelOpen && height - usualHeight < SHORTEST_PREVIEW ? height : usualHeight;

  return (
    <>
      <Table list={list} columns={columns} width={width} height={listHeight} />
      <PreviewPane {...props} draw={drawPreviewUnder} height={height - listHeight} />
    </>
  );
}
