import type { ReactElement } from "react";
import type { Area } from "../../src/hosts/tui/selectors/shapes.ts";
import { wrapAll } from "../../src/shared/layout.ts";
import type { Line } from "../../src/shared/text.ts";
import { Lines } from "./Lines.tsx";
import { indentLines } from "./spans.ts";

/** Fills a view that has no rows, saying why and what to do. */
export function Notice({ lines, width, height }: Area & { lines: Line[] }): ReactElement {
  const rows = indentLines(wrapAll(["", ...lines], width - 2));

  return <Lines lines={rows} width={width} height={height} />;
}
