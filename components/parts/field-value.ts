import { selectFieldText } from "../../src/hosts/tui/selectors/field-text.ts";
import { type Field, splitPickedOptions } from "../../src/shared/form.ts";
import { type Span, withTone } from "../../src/shared/text.ts";
import { drawTextInput } from "./spans.ts";

function drawChoice({ options = [] }: Field, value: string, isFocused: boolean): Span[] {
  const label = options.find((option) => option.value === value)?.label ?? "not set";

  if (isFocused) return [withTone("selected", `‹ ${label} ›`)];

  return [withTone(value ? undefined : "dim", label)];
}

function drawCheckboxes({ options = [] }: Field, value: string, caret: number | undefined): Span[] {
  const picked = splitPickedOptions(value);

  if (caret === undefined) {
    const ticked = options.filter((option) => picked.includes(option.value));

    return [ticked.map(({ label }) => label).join(", ")];
  }

  const checkboxes = options.map((option, index) => {
    const tick = picked.includes(option.value) ? "x" : " ";

    return [withTone(index === caret ? "selected" : undefined, `[${tick}] ${option.label}`), "  "];
  });

  // Start just before the caret, so that it stays in view in a long list.
  return checkboxes.slice(Math.max(0, caret - 1)).flat();
}

/** `caret` is undefined for a field that the cursor is not on. */
export function drawFieldValue(
  field: Field,
  value: string,
  caret: number | undefined,
  width: number,
): Span[] {
  if (field.kind === "choice") return drawChoice(field, value, caret !== undefined);
  if (field.kind === "multi") return drawCheckboxes(field, value, caret);

  if (value === "" && field.placeholder) {
    const mark = withTone(field.required ? "warn" : "dim", field.placeholder);

    return caret === undefined ? [mark] : [withTone("caret", " "), mark];
  }

  const text = selectFieldText(field, value);

  return caret === undefined ? [text] : drawTextInput(text, caret, width);
}
