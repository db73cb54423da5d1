import { type ReactElement, useRef } from "react";
import { type FormControls, selectFormState } from "../../src/hosts/tui/controls.ts";
import type { Hint } from "../../src/hosts/tui/selectors/footer.ts";
import type { Area } from "../../src/hosts/tui/selectors/shapes.ts";
import type { OpenScreen } from "../../src/hosts/tui/store/routes.ts";
import type { Field, Values } from "../../src/shared/form.ts";
import { measureWidth, pad, wrap } from "../../src/shared/layout.ts";
import { type Line, type Span, withTone } from "../../src/shared/text.ts";
import { useAppEnvironment, useOpenScreen } from "../context.ts";
import { listKeyHints } from "./Footer.tsx";
import { drawFieldValue } from "./field-value.ts";
import { Lines } from "./Lines.tsx";
import { Panel, type PanelContent } from "./Panel.tsx";
import { scrollToCursor } from "./scroll.ts";
import { indentLines } from "./spans.ts";

interface Props extends PanelContent, Omit<FormControls, "kind" | "body"> {
  /** What Enter does, for the key line. */
  enter: string;
  /** By default, the form needs a row for each field. */
  minimumFieldRows?: number;
  /** Drawn under the fields as the user types. */
  preview?(values: Values): Line[];
  /** Drawn above the fields, in at most this area. */
  above?(area: Area): Line[];
}

/** The rows for a gap above and below the fields, and for the help. */
const EXTRA_ROWS = 4;
const PREVIEW_ROWS = 3;

const KIND_HELP: Partial<Record<Field["kind"], string>> = {
  choice: "← → change it",
  multi: "← → move, space ticks",
  json: "JSON",
  list: "a list: put spaces between items, and quotes around an item with spaces",
  number: "a number",
  integer: "a whole number",
};

function measureLabels(fields: Field[], width: number): number {
  const widest = Math.max(0, ...fields.map(({ label }) => measureWidth(label) + 2));

  return Math.min(widest, Math.floor(width * 0.4));
}

function drawLabel({ label, required }: Field, isFocused: boolean, width: number): Span[] {
  const spans = [
    withTone(isFocused ? "accent" : undefined, label),
    withTone("dim", required ? " *" : ""),
  ];

  return [isFocused ? "> " : "  ", ...pad(spans, width), "  "];
}

function drawHelp(field: Field | undefined, position: string | undefined): Line {
  const parts = [position, field?.help, field && KIND_HELP[field.kind]];

  return [withTone("dim", parts.filter(Boolean).join(" · "))];
}

function Fields({ form, width, height }: Area & { form: Props }): ReactElement {
  const { controller } = useAppEnvironment();
  const open = useOpenScreen();
  const firstShown = useRef(0);

  const { fields } = form;
  const { index, values, field: current, caret } = selectFormState(open, fields);
  const above = form.above?.({ width, height: height - 2 }) ?? [];

  const maxRows = Math.max(1, Math.min(fields.length, height - above.length - 3));
  firstShown.current = scrollToCursor(firstShown.current, fields.length, index, maxRows);
  const shown = fields.slice(firstShown.current, firstShown.current + maxRows);

  const labelWidth = measureLabels(fields, width);
  const valueWidth = width - labelWidth - 5;
  const rows = shown.map((field): Line => {
    const isFocused = field === current && !open.guard;
    const value = values[field.name] ?? "";

    return [
      ...drawLabel(field, isFocused, labelWidth),
      ...drawFieldValue(field, value, isFocused ? caret : undefined, valueWidth),
    ];
  });

  const position = maxRows < fields.length ? `field ${index + 1} of ${fields.length}` : undefined;
  const notes = [drawHelp(current, position), ...(form.preview?.(values) ?? [])];
  const below = indentLines(notes.flatMap((line) => wrap(line, width - 2)));
  const gap = height - above.length >= rows.length + EXTRA_ROWS ? [""] : [];

  const onClick = (row: number): void => {
    const clicked = shown[row - above.length - gap.length];
    if (clicked) controller.clickScreen(open.id, clicked.name);
  };

  return (
    <Lines
      lines={[...above, ...gap, ...rows, ...gap, ...below]}
      width={width}
      height={height}
      onClick={onClick}
    />
  );
}

function listFormHints({ guard }: OpenScreen, { fields, enter, keys, copy }: Props): Hint[] {
  const hints: Hint[] = [guard ? ["tab", "start answering"] : ["enter", enter]];

  if (!guard && fields.length > 1) hints.push(["tab", "next field"]);
  hints.push(...listKeyHints(keys));
  if (copy) hints.push(["ctrl+x", "copy"]);
  hints.push(["escape", "cancel"]);

  return hints;
}

export function FormPanel(form: Props): ReactElement {
  const { title, body, isFull, fields, preview, minimumFieldRows = fields.length } = form;
  const open = useOpenScreen();
  const rows = fields.length + EXTRA_ROWS + (preview ? PREVIEW_ROWS : 0);

  return (
    <Panel
      {...{ title, body, isFull }}
      controlRows={{
        preferred: rows,
        minimum: rows - Math.max(0, fields.length - minimumFieldRows),
      }}
      hints={listFormHints(open, form)}
      controls={(bodyRows) => ({ ...form, kind: "form", body: bodyRows })}
    >
      {(area) => <Fields {...area} form={form} />}
    </Panel>
  );
}
