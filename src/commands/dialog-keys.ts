import type { Answer, Dialog, Form, Menu } from "../model/dialog.ts";
import { type Field, fieldError, pickedIn } from "../model/form.ts";
import { isWebUrl } from "../model/url.ts";
import type { OpenDialog, UiState } from "../store/ui.ts";
import { dialogLayout, shownOptions } from "./dialog-layout.ts";
import { insert, type Key, type } from "./typing.ts";

/** A key either changes the dialog or ends it. */
export type Outcome = { change: Partial<OpenDialog> } | { answer: Answer | undefined };

const NOTHING: Outcome = { change: {} };
const clamp = (value: number, most: number): number => Math.max(0, Math.min(value, most));
const toggled = (list: string[], item: string): string[] =>
  list.includes(item) ? list.filter((each) => each !== item) : [...list, item];

export function opened(id: number, dialog: Dialog): OpenDialog {
  const base = { id, dialog, index: 0, scroll: 0, query: "", ticked: [], values: {}, caret: 0 };
  if (dialog.kind === "menu") {
    return {
      ...base,
      ticked: dialog.ticked ?? [],
      index: Math.max(
        0,
        dialog.options.findIndex(({ value }) => value === dialog.initial),
      ),
    };
  }
  const values = Object.fromEntries(
    dialog.fields.map(({ name, initial }) => [name, initial ?? ""]),
  );
  const firstGap = dialog.fields.findIndex(({ required, initial }) => required && !initial);
  return { ...base, values, ...focus(dialog, values, Math.max(0, firstGap)) };
}

function focus(
  { fields }: Form,
  values: OpenDialog["values"],
  wanted: number,
): Pick<OpenDialog, "index" | "caret"> {
  const index = clamp(wanted, fields.length - 1);
  const field = fields[index];
  return { index, caret: field && !field.options ? (values[field.name] ?? "").length : 0 };
}

/** Whether letters are commands in it. They aren't where they are text, nor where they could give consent. */
export const takesLetters = ({ dialog, guard }: OpenDialog): boolean =>
  dialog.kind === "menu" && !dialog.searchable && !dialog.isConsent && !guard;

/** Keys that nobody presses in the course of typing a message. */
const DELIBERATE = ["tab", "shift+tab", "up", "down", "left", "right"];
const SCROLLING = ["pageup", "pagedown"];
const STRAY: Outcome = {
  change: { guard: "typed", error: "What you typed was ignored. Press Tab or an arrow to answer." },
};

/** A question that came unasked can be refused at once, but takes nothing else before a deliberate key. */
function guardedKey(open: OpenDialog, key: Key, size: UiState["size"]): Outcome {
  const { dialog, guard } = open;
  const armed = { ...open, guard: undefined };
  if (DELIBERATE.includes(key)) {
    const outcome = dialog.kind === "menu" && key !== "tab" ? dialogKey(armed, key, size) : NOTHING;
    return { change: { ...("change" in outcome && outcome.change), guard: undefined } };
  }
  const refuses =
    key === "escape" ||
    (key === "ctrl+d" && Object.hasOwn(dialog.keys ?? {}, key)) ||
    (key === "enter" && guard === "fresh" && dialog.kind === "menu" && dialog.isConsent);
  if (refuses) return dialogKey(armed, key, size);
  if (!SCROLLING.includes(key)) return STRAY;
  const scrolled = dialogKey(armed, key, size);
  return "change" in scrolled && scrolled.change.scroll !== undefined ? scrolled : NOTHING;
}

export function dialogKey(open: OpenDialog, key: Key, size: UiState["size"]): Outcome {
  const { dialog, scroll } = open;
  if (open.guard) return guardedKey(open, key, size);
  if (key === "escape" || (key === "q" && takesLetters(open))) return { answer: undefined };
  const { body, bodyRows } = dialogLayout(open, size);
  const page = Math.max(1, bodyRows - 2);
  const isPage = dialog.kind === "menu" && dialog.options.length === 0;
  const lineSteps = {
    up: -1,
    k: -1,
    down: 1,
    j: 1,
    space: page,
    home: -body.length,
    end: body.length,
  };
  const steps: Record<string, number> = {
    pageup: -page,
    pagedown: page,
    ...(isPage ? lineSteps : {}),
  };
  if (steps[key] && body.length > bodyRows)
    return { change: { scroll: clamp(scroll + steps[key], body.length - bodyRows + 1) } };
  return dialog.kind === "menu" ? menuKey(open, dialog, key) : formKey(open, dialog, key);
}

function menuKey(open: OpenDialog, menu: Menu, key: Key): Outcome {
  const { index, query, ticked } = open;
  const options = shownOptions(menu, query);
  const hotkey = takesLetters(open) ? options.find((option) => option.key === key) : undefined;
  const option = hotkey ?? options[index];
  const answer = (pressed: string): Outcome => ({
    answer: { key: pressed, value: option?.value ?? "", ticked, values: {} },
  });
  if (menu.keys && Object.hasOwn(menu.keys, key)) return answer(key);
  if (key === "enter" && (menu.ticked || menu.options.length === 0)) return answer(key);
  if (key === "enter" || hotkey || (key === "space" && menu.ticked)) {
    if (!option || option.unavailable) return { change: { error: option?.unavailable } };
    return menu.ticked ? { change: { ticked: toggled(ticked, option.value) } } : answer("enter");
  }
  if (key === "*" && menu.ticked) {
    const all = options.filter(({ unavailable }) => !unavailable).map(({ value }) => value);
    return { change: { ticked: ticked.length === all.length ? [] : all } };
  }
  const far = options.length;
  const steps: Record<string, number> = {
    up: -1,
    down: 1,
    home: -far,
    end: far,
    // In a consent these scroll what is to be read, and must not land on a yes when all of it fits.
    ...(menu.isConsent ? {} : { pageup: -10, pagedown: 10 }),
    ...(takesLetters(open) ? { k: -1, j: 1 } : {}),
  };
  if (steps[key]) return { change: { index: clamp(index + steps[key], options.length - 1) } };
  const typed = menu.searchable && type({ text: query, caret: query.length }, key);
  return typed ? { change: { query: typed.text, index: 0 } } : NOTHING;
}

function formKey(open: OpenDialog, form: Form, key: Key): Outcome {
  const { index, values } = open;
  const answer = { answer: { key, value: "", ticked: [], values } };
  if (form.keys && Object.hasOwn(form.keys, key)) return answer;
  if (key === "enter") {
    const errors = form.fields.map((field) => fieldError(field, values[field.name] ?? ""));
    const wrong = errors.findIndex(Boolean);
    if (wrong >= 0)
      return {
        change: {
          ...focus(form, values, wrong),
          error: `${form.fields[wrong]?.label} ${errors[wrong]}`,
        },
      };
    const error = form.check?.(values);
    return error ? { change: { error } } : answer;
  }
  if (key === "down" || key === "tab")
    return { change: focus(form, values, (index + 1) % form.fields.length || 0) };
  if (key === "up" || key === "shift+tab") return { change: focus(form, values, index - 1) };
  const field = form.fields[index];
  const edited = field && editField(field, values[field.name] ?? "", open.caret, key);
  return edited
    ? { change: { values: { ...values, [field.name]: edited.text }, caret: edited.caret } }
    : NOTHING;
}

function editField(
  { kind, options, required }: Field,
  text: string,
  caret: number,
  key: Key,
): ReturnType<typeof type> {
  if (!options) return type({ text, caret }, key);
  const values = options.map(({ value }) => value);
  const step = key === "left" ? -1 : key === "right" || key === "space" ? 1 : 0;
  if (kind === "multi") {
    const picked = toggled(pickedIn(text), values[caret] ?? "");
    if (key === "space")
      return { text: values.filter((value) => picked.includes(value)).join("\n"), caret };
    return { text, caret: clamp(caret + step, values.length - 1) };
  }
  const ring = required ? values : ["", ...values];
  return step === 0
    ? undefined
    : { text: ring.at((ring.indexOf(text) + step) % ring.length) ?? "", caret };
}

/** A URL goes into the form instead, where headers can be added to it. */
export function isSnippetFor({ dialog, index, values }: OpenDialog, pasted: string): boolean {
  if (dialog.kind !== "form" || !dialog.takesSnippet || index > 0 || isWebUrl(pasted.trim()))
    return false;
  return dialog.fields.every(({ name, kind }) => kind !== "text" || values[name] === "");
}

export function dialogPaste(
  { dialog, index, values, caret, query, guard }: OpenDialog,
  pasted: string,
): Outcome {
  if (guard) return STRAY;
  if (dialog.kind === "menu") {
    return dialog.searchable
      ? { change: { query: insert({ text: query, caret: query.length }, pasted).text, index: 0 } }
      : NOTHING;
  }
  const field = dialog.fields[index];
  if (!field || field.options) return NOTHING;
  const typed = insert({ text: values[field.name] ?? "", caret }, pasted);
  return { change: { values: { ...values, [field.name]: typed.text }, caret: typed.caret } };
}
