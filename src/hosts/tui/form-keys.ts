import { isBareAddress } from "../../features/add/link.ts";
import { type Field, splitPickedOptions, type Values, validateField } from "../../shared/form.ts";
import { getOwn } from "../../shared/json.ts";
import {
  clampIndex,
  type FormControls,
  type InputResult,
  NO_CHANGE,
  selectFormState,
} from "./controls.ts";
import type { OpenScreen } from "./store/routes.ts";
import type { TextInput } from "./store/ui.ts";
import { editLine, insertText, type Key } from "./typing.ts";

const OPTION_STEPS: Record<Key, number> = { left: -1, right: 1, space: 1 };

export function focusField(field: Field | undefined): { change: Partial<OpenScreen> } {
  return { change: { cursor: field?.name, caret: undefined } };
}

function setFieldText(open: OpenScreen, field: Field, { text, caret }: TextInput): InputResult {
  const { name, initial = "" } = field;

  // Moving the caret is not an edit, so the field goes on following the file.
  const isUntouched = !Object.hasOwn(open.typed, name) && text === initial;
  if (isUntouched) return { change: { cursor: name, caret } };

  const typed = { ...open.typed, [name]: text };
  const typedOver = { [name]: initial, ...open.valuesBeforeTyping };

  return { change: { cursor: name, caret, typed, valuesBeforeTyping: typedOver } };
}

/** The text holds the ticked values, one on each line. The caret is the index of an option. */
function editCheckboxes(values: string[], { text, caret }: TextInput, key: Key): TextInput {
  if (key !== "space") {
    const step = getOwn(OPTION_STEPS, key) ?? 0;

    return { text, caret: clampIndex(caret + step, values.length - 1) };
  }

  const ticked = new Set(splitPickedOptions(text)).symmetricDifference(new Set([values[caret]]));

  return { text: values.filter((value) => ticked.has(value)).join("\n"), caret };
}

function editChoice(values: string[], { text, caret }: TextInput, key: Key): TextInput | undefined {
  const step = getOwn(OPTION_STEPS, key);
  if (!step) return undefined;

  return { text: values.at((values.indexOf(text) + step) % values.length) ?? "", caret };
}

/** Undefined when the key does nothing in this field. */
function editField(
  { kind, options, required }: Field,
  typing: TextInput,
  key: Key,
): TextInput | undefined {
  if (!options) return editLine(typing, key);

  const values = options.map(({ value }) => value);
  if (kind === "multi") return editCheckboxes(values, typing, key);

  return editChoice(required ? values : ["", ...values], typing, key);
}

/** Stops at the first field that is invalid, and puts the cursor on it. */
function submitForm(open: OpenScreen, form: FormControls, values: Values): InputResult {
  for (const field of form.fields) {
    const error = validateField(field, values[field.name] ?? "");
    if (error) return { change: { ...focusField(field).change, error: `${field.label} ${error}` } };
  }

  const stale = form.fields.filter(
    ({ name, initial = "" }) => (getOwn(open.valuesBeforeTyping, name) ?? initial) !== initial,
  );

  return { action: (context) => form.onSubmit(context, values, stale) };
}

export function handleFormKey(open: OpenScreen, form: FormControls, key: Key): InputResult {
  const { fields } = form;
  const { values, index, field, caret } = selectFormState(open, fields);

  const screenKey = getOwn(form.keys ?? {}, key);
  if (screenKey) return { action: (context) => screenKey.run(context, values) };

  if (key === "enter") return submitForm(open, form, values);
  if (key === "down" || key === "tab") return focusField(fields[(index + 1) % fields.length]);
  if (key === "up" || key === "shift+tab") return focusField(fields[Math.max(0, index - 1)]);
  if (!field) return NO_CHANGE;

  const edited = editField(field, { text: values[field.name] ?? "", caret }, key);

  return edited ? setFieldText(open, field, edited) : NO_CHANGE;
}

export function handleFormPaste(open: OpenScreen, form: FormControls, pasted: string): InputResult {
  const { fields, onSnippet } = form;
  const { values, index, field, caret } = selectFormState(open, fields);
  const isEmpty = fields.every(({ name, kind }) => kind !== "text" || values[name] === "");

  // A bare address is not treated as a snippet. It goes into the form, where headers can be added.
  if (onSnippet && index === 0 && isEmpty && !isBareAddress(pasted.trim()))
    return { action: (context) => onSnippet(context, pasted) };

  if (!field || field.options) return NO_CHANGE;

  return setFieldText(open, field, insertText({ text: values[field.name] ?? "", caret }, pasted));
}
