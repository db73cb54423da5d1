import type { ReactElement } from "react";
import { wrapAll } from "../../src/shared/layout.ts";
import type { Line } from "../../src/shared/text.ts";
import type { Area } from "./area.ts";
import { Lines } from "./Lines.tsx";
import { indented } from "./spans.ts";

/** Fills a view that has no rows, saying why and what to do. */
export function Notice({ lines, width, height }: Area & { lines: Line[] }): ReactElement {
  return (
    <Lines lines={indented(wrapAll(["", ...lines], width - 2))} width={width} height={height} />
  );
}
