import type { ReactElement } from "react";
import { keyLabel } from "../../src/hosts/tui/context.ts";
import { isQuestionWaiting, type UiState } from "../../src/hosts/tui/store/ui.ts";
import { widthOf, wrap } from "../../src/shared/layout.ts";
import { type Line, spansOf, toned } from "../../src/shared/text.ts";
import { Lines } from "./Lines.tsx";
import { indented } from "./spans.ts";

export type Hint = [key: string, label: string];

/** Drops hints from the middle until the line fits: the first and the last show the way on and out. */
function fitting(hints: Hint[], width: number): Hint[] {
  const length = hints.reduce(
    (sum, [key, label]) => sum + widthOf(`${keyLabel(key)} ${label}  `),
    -1,
  );
  return length <= width || hints.length <= 2
    ? hints
    : fitting(hints.toSpliced(Math.max(1, hints.length - 3), 1), width);
}

/** The message, in at most `room` rows, under a word on any question that is waiting. */
export function messageLines(ui: UiState, message: UiState["message"], room: number): Line[] {
  const said = wrap([toned(message?.tone, message?.text ?? "")], ui.size.columns - 2);
  const route = ui.question?.route;
  if (route?.kind !== "question" || !isQuestionWaiting(ui))
    return said.length <= room
      ? said
      : [
          ...said.slice(0, room - 1),
          said.slice(room - 1).flatMap((line) => [...spansOf(line), " "]),
        ];
  const waiting = [toned("warn", `A question is waiting: ${route.dialog.title}`)];
  return (message ? [...said.slice(0, Math.max(1, room - 1)), waiting] : [waiting]).slice(0, room);
}

/** The message and the key line. */
export function Footer({
  message,
  hints,
  width,
}: {
  message: Line[];
  hints: Hint[];
  width: number;
}): ReactElement {
  const keys = fitting(hints, width).flatMap(([key, label], at) => [
    toned("accent", `${at === 0 ? "" : "  "}${keyLabel(key)}`),
    toned("dim", ` ${label}`),
  ]);
  return <Lines lines={indented([...message, keys])} width={width} />;
}
