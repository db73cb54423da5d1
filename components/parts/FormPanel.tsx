import { type ReactElement, useRef } from "react";
import { type FormControls, formState } from "../../src/hosts/tui/controls.ts";
import { hideTypedSecrets } from "../../src/secrets/typed-secrets.ts";
import { type Field, pickedIn, type Values } from "../../src/shared/form.ts";
import { pad, widthOf, wrap } from "../../src/shared/layout.ts";
import { type Line, type Span, toned } from "../../src/shared/text.ts";
import { useOpenScreen, useSurroundings } from "../context.ts";
import { type Area, windowStart } from "./area.ts";
import type { Hint } from "./Footer.tsx";
import { Lines } from "./Lines.tsx";
import { type Framing, Panel } from "./Panel.tsx";
import { indented, typingSpans } from "./spans.ts";

interface Props extends Framing, Omit<FormControls, "kind" | "body"> {
  /** What Enter does, for the key line. */
  enter: string;
  /** Drawn under the fields as the user types. */
  preview?(values: Values): Line[];
  /** Drawn above the fields, in at most this area. */
  above?(area: Area): Line[];
}

/** A gap on each side of the fields, and the help. */
const AROUND_ROWS = 4;
const PREVIEW_ROWS = 3;

const KIND_HELP: Partial<Record<Field["kind"], string>> = {
  choice: "← → change it",
  multi: "← → move, space ticks",
  json: "JSON",
  number: "a number",
  integer: "a whole number",
};

/** `caret` is undefined for a field that the cursor is not on. */
function valueSpans(field: Field, value: string, caret: number | undefined, width: number): Span[] {
  const { kind, options = [] } = field;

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
  const text = hideTypedSecrets(field, value);
  return caret === undefined ? [text] : typingSpans(text, caret, width);
}

function Fields({ form, width, height }: Area & { form: Props }): ReactElement {
  const { controller } = useSurroundings();
  const open = useOpenScreen();
  const first = useRef(0);
  const { fields } = form;
  const { index, values, field, caret } = formState(open, fields);
  const above = form.above?.({ width, height: height - 2 }) ?? [];
  const room = Math.max(1, Math.min(fields.length, height - above.length - 3));
  first.current = windowStart(first.current, fields.length, index, room);
  const shown = fields.slice(first.current, first.current + room);
  const labelWidth = Math.min(
    Math.floor(width * 0.4),
    Math.max(0, ...fields.map(({ label }) => widthOf(label) + 2)),
  );
  const rows = shown.map((each): Line => {
    const isFocused = each === field && !open.guard;
    const label = pad(
      [
        toned(isFocused ? "accent" : undefined, each.label),
        toned("dim", each.required ? " *" : ""),
      ],
      labelWidth,
    );
    const value = valueSpans(
      each,
      values[each.name] ?? "",
      isFocused ? caret : undefined,
      width - labelWidth - 5,
    );
    return [isFocused ? "> " : "  ", ...label, "  ", ...value];
  });
  const position = room < fields.length && `field ${index + 1} of ${fields.length}`;
  const help = [position, field?.help, field && KIND_HELP[field.kind]].filter(Boolean).join(" · ");
  const below = [[toned("dim", help)], ...(form.preview?.(values) ?? [])].flatMap((line) =>
    wrap(line, width - 2),
  );
  const gap = height - above.length >= rows.length + AROUND_ROWS ? [""] : [];
  const onClick = (row: number): void => {
    const clicked = shown[row - above.length - gap.length];
    if (clicked) controller.clickIn(open.id, clicked.name);
  };
  return (
    <Lines
      lines={[...above, ...gap, ...rows, ...gap, ...indented(below)]}
      width={width}
      height={height}
      onClick={onClick}
    />
  );
}

export function FormPanel(form: Props): ReactElement {
  const { title, body, isFull, fields, enter, keys = {}, copy, preview } = form;
  const { guard } = useOpenScreen();
  const wanted = fields.length + AROUND_ROWS + (preview ? PREVIEW_ROWS : 0);
  const hints: (Hint | false)[] = [
    guard ? ["tab", "start answering"] : ["enter", enter],
    !guard && fields.length > 1 && ["tab", "next field"],
    ...Object.entries(keys).map(([key, { label }]): Hint => [key, label]),
    Boolean(copy) && ["ctrl+x", "copy"],
    ["escape", "cancel"],
  ];
  return (
    <Panel
      {...{ title, body, isFull }}
      controlRows={{ wanted, least: wanted }}
      hints={hints.filter((hint) => hint !== false)}
      controls={(shown) => ({ ...form, kind: "form", body: shown })}
    >
      {(area) => <Fields {...area} form={form} />}
    </Panel>
  );
}
