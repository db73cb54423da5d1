import { Box } from "ink";
import type { ReactElement } from "react";
import type { Scene } from "../../src/hosts/tui/context.ts";
import { topScreen } from "../../src/hosts/tui/store/ui.ts";
import { wrap } from "../../src/shared/layout.ts";
import { type Line, spansOf, toned } from "../../src/shared/text.ts";
import { useScene } from "../context.ts";
import type { Area } from "./area.ts";
import { Lines } from "./Lines.tsx";
import { indented, rule } from "./spans.ts";
import { type Listing, naturalWidth, Table } from "./Table.tsx";

/** What there is to say about the selected item. */
export interface Preview {
  title: string;
  lines: Line[];
  /** How to see the lines that don't fit. */
  more: string;
  /** Fills the rows that are left over. */
  extras?(area: Area): Line[];
}

interface Props<T> extends Area, Listing<T> {
  preview(item: T, scene: Scene): Preview;
}

/** A preview goes beside the list only if the list loses no column by that, and this much is left. */
const NARROWEST_PREVIEW = 48;
const WIDEST_TEXT = 110;

function fitted({ lines, more, extras }: Preview, { width, height }: Area): Line[] {
  const rows = lines
    .slice(0, height + 1)
    .flatMap((line) => wrap(line, Math.min(width, WIDEST_TEXT)));
  if (rows.length > height && height >= 3)
    return [...rows.slice(0, height - 1), [toned("dim", `… ${more}`)]];
  return [
    ...rows,
    ...(extras?.({ width: Math.min(width, WIDEST_TEXT), height: height - rows.length }) ?? []),
  ];
}

function PreviewPane<T>({
  list,
  preview,
  isBeside,
  width,
  height,
}: Props<T> & { isBeside: boolean }): ReactElement {
  const lines = useScene((scene): Line[] => {
    const { selected } = list(scene.state, scene.ui);
    if (selected === undefined) return [];
    const shown = preview(selected, scene);
    if (!isBeside)
      return [
        rule(shown.title, width),
        ...indented(fitted(shown, { width: width - 2, height: height - 1 })),
      ];
    const text = [
      [toned("bold", shown.title)],
      ...fitted(shown, { width: width - 4, height: height - 1 }),
    ];
    return Array.from({ length: height }, (_, at) => [
      toned("dim", " │ "),
      ...spansOf(text[at] ?? ""),
    ]);
  });
  return <Lines lines={lines} width={width} height={height} />;
}

/** A list with the selected item's preview below it, or beside it on a wide screen. */
export function Split<T>(props: Props<T>): ReactElement {
  const { list, columns, width, height } = props;
  const { listRows, listWidth, isCovered } = useScene((scene) => ({
    listRows: list(scene.state, scene.ui).total + 1,
    listWidth: naturalWidth(columns(scene)),
    isCovered: topScreen(scene.ui) !== undefined,
  }));
  if (width - listWidth >= NARROWEST_PREVIEW) {
    return (
      <Box flexShrink={0}>
        <Table list={list} columns={columns} width={listWidth} height={height} />
        <PreviewPane {...props} isBeside width={width - listWidth} />
      </Box>
    );
  }
  const share = Math.max(2, Math.min(listRows, Math.ceil(height * 0.55)));
  // A panel leaves little room, and the list comes first.
  const above = isCovered && height - share < 6 ? height : share;
  return (
    <>
      <Table list={list} columns={columns} width={width} height={above} />
      <PreviewPane {...props} isBeside={false} height={height - above} />
    </>
  );
}
