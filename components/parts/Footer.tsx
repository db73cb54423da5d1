import type { ReactElement } from "react";
import { keyLabel } from "../../src/hosts/tui/context.ts";
import type { Hint } from "../../src/hosts/tui/selectors/footer.ts";
import { measureWidth } from "../../src/shared/layout.ts";
import { type Line, withTone } from "../../src/shared/text.ts";
import { Lines } from "./Lines.tsx";
import { indentLines } from "./spans.ts";

/** Drops hints from the middle until the line fits. The first and last tell how to go on and leave. */
function fitHints(hints: Hint[], width: number): Hint[] {
  const lineWidth = hints.reduce(
    (sum, [key, label]) => sum + measureWidth(`${keyLabel(key)} ${label}  `),
    -1,
  );
  if (lineWidth <= width || hints.length <= 2) return hints;

  return fitHints(hints.toSpliced(Math.max(1, hints.length - 3), 1), width);
}

/** The hints for the keys that a screen adds. */
export const listKeyHints = (keys: Record<string, { label: string }> = {}): Hint[] =>
  Object.entries(keys).map(([key, { label }]) => [key, label]);

interface Props {
  message: Line[];
  hints: Hint[];
  width: number;
}

/** The message and the key line. */
export function Footer({ message, hints, width }: Props): ReactElement {
  const keyLine = fitHints(hints, width).flatMap(([key, label], index) => [
    withTone("accent", `${index === 0 ? "" : "  "}${keyLabel(key)}`),
    withTone("dim", ` ${label}`),
  ]);

  return <Lines lines={indentLines([...message, keyLine])} width={width} />;
}
