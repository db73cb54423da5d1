import { Box } from "ink";
import type { ReactElement } from "react";
import { wrap } from "../../src/model/layout.ts";
import { type Line, spansOf, toned } from "../../src/model/text.ts";
import { Lines } from "./Lines.tsx";
import { indented, rule } from "./spans.ts";

export interface Area {
  width: number;
  height: number;
}

interface Props extends Area {
  /** The rows that the list would like. */
  listRows: number;
  list(area: Area): ReactElement;
  title: string;
  preview: Line[];
  /** How to see a preview that doesn't fit. */
  more: string;
}

const SIDE_BY_SIDE = 120;

function fitted(lines: Line[], width: number, height: number, more: string): Line[] {
  const rows = lines.slice(0, height + 1).flatMap((line) => wrap(line, width));
  return rows.length <= height || height < 3
    ? rows
    : [...rows.slice(0, height - 1), [toned("dim", `… ${more}`)]];
}

/** A list with the selected item's preview below it, or beside it on a wide screen. */
export function Split({
  width,
  height,
  listRows,
  list,
  title,
  preview,
  more,
}: Props): ReactElement {
  if (width >= SIDE_BY_SIDE) {
    const left = Math.max(76, Math.floor(width * 0.55));
    const text = [[toned("bold", title)], ...fitted(preview, width - left - 4, height - 1, more)];
    const lines = Array.from({ length: height }, (_, at) => [
      toned("dim", " │ "),
      ...spansOf(text[at] ?? ""),
    ]);
    return (
      <Box flexShrink={0}>
        {list({ width: left, height })}
        <Lines lines={lines} width={width - left} />
      </Box>
    );
  }
  const above = Math.max(2, Math.min(listRows, Math.ceil(height * 0.55)));
  const lines = [
    rule(title, width),
    ...indented(fitted(preview, width - 2, height - above - 1, more)),
  ];
  return (
    <>
      {list({ width, height: above })}
      <Lines lines={lines} width={width} height={height - above} />
    </>
  );
}
