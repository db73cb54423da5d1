import type { ReactElement } from "react";
import type { Form } from "../../src/model/dialog.ts";
import { type Field, pickedIn } from "../../src/model/form.ts";
import { pad, widthOf, wrap } from "../../src/model/layout.ts";
import { type Line, type Span, toned } from "../../src/model/text.ts";
import type { OpenDialog } from "../../src/store/ui.ts";
import { Lines } from "../parts/Lines.tsx";
import type { Area } from "../parts/Split.tsx";
import { indented, typingSpans } from "../parts/spans.ts";
import { useWindow } from "../parts/useWindow.ts";

const KIND_HELP: Partial<Record<Field["kind"], string>> = {
  choice: "← → change it",
  multi: "← → move, space ticks",
  json: "JSON",
  number: "a number",
  integer: "a whole number",
};

/** `caret` is undefined for a field that the cursor is not on. */
function valueSpans(
  { kind, options = [], secret }: Field,
  value: string,
  caret: number | undefined,
  width: number,
): Span[] {
  if (kind === "choice") {
    const label = options.find((option) => option.value === value)?.label ?? "not set";
    return caret === undefined
      ? [toned(value ? undefined : "dim", label)]
      : [toned("selected", `‹ ${label} ›`)];
  }
  if (kind === "multi") {
    const picked = pickedIn(value);
    if (caret === undefined)
      return [
        options
          .filter((option) => picked.includes(option.value))
          .map(({ label }) => label)
          .join(", "),
      ];
    const boxes = options.map((option, at) => [
      toned(
        at === caret ? "selected" : undefined,
        `[${picked.includes(option.value) ? "x" : " "}] ${option.label}`,
      ),
      "  ",
    ]);
    return boxes.slice(Math.max(0, caret - 1)).flat();
  }
  return caret === undefined
    ? [secret ? "•".repeat(Math.min(value.length, width)) : value]
    : typingSpans(value, caret, width, secret);
}

export function FormFields({
  open,
  form,
  width,
  height,
}: Area & { open: OpenDialog; form: Form }): ReactElement {
  const { fields } = form;
  const { index, values, caret } = open;
  const room = Math.max(1, Math.min(fields.length, height - 3));
  const first = useWindow(fields.length, index, room);
  const labelWidth = Math.min(
    Math.floor(width * 0.4),
    Math.max(0, ...fields.map(({ label }) => widthOf(label) + 2)),
  );
  const rows = fields.slice(first, first + room).map((field, at): Line => {
    const isFocused = first + at === index && !open.guard;
    const label = pad(
      [
        toned(isFocused ? "accent" : undefined, field.label),
        toned("dim", field.required ? " *" : ""),
      ],
      labelWidth,
    );
    return [
      isFocused ? "> " : "  ",
      ...label,
      "  ",
      ...valueSpans(
        field,
        values[field.name] ?? "",
        isFocused ? caret : undefined,
        width - labelWidth - 5,
      ),
    ];
  });
  const field = fields[index];
  const position = room < fields.length && `field ${index + 1} of ${fields.length}`;
  const help = [position, field?.help, field && KIND_HELP[field.kind]].filter(Boolean).join(" · ");
  const below = [[toned("dim", help)], ...(form.preview?.(values) ?? [])].flatMap((line) =>
    wrap(line, width - 2),
  );
  const gap = height >= rows.length + 4 ? [""] : [];
  return (
    <Lines lines={[...gap, ...rows, ...gap, ...indented(below)]} width={width} height={height} />
  );
}
