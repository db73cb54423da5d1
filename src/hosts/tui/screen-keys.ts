import { isBareAddress } from "../../features/add/link.ts";
import type { Option } from "../../shared/dialog.ts";
import { type Field, fieldError, pickedIn } from "../../shared/form.ts";
import { own } from "../../shared/json.ts";
import {
  type Controls,
  type FormControls,
  formState,
  type MenuControls,
  menuState,
  type Outcome,
} from "./controls.ts";
import type { OpenScreen } from "./store/routes.ts";
import type { Typing } from "./store/ui.ts";
import { insert, type Key, type } from "./typing.ts";

const NOTHING: Outcome = { change: {} };
const CLOSE: Outcome = { action: ({ screen }) => screen?.close() };
const STRAY: Outcome = {
  change: { guard: "typed", error: "What you typed was ignored. Press Tab or an arrow to answer." },
};
/** Keys that nobody presses in the course of typing a message. */
const DELIBERATE = ["tab", "shift+tab", "up", "down", "left", "right"];
const WHEEL_ROWS = 3;

const clamp = (value: number, most: number): number => Math.max(0, Math.min(value, most));

/** Whether letters are commands in it. They aren't where they are text, nor where they could give consent. */
export const takesLetters = (
  { guard }: OpenScreen,
  controls: Pick<MenuControls, "searchable" | "isConsent"> & Pick<Controls, "kind">,
): boolean => controls.kind !== "form" && !controls.searchable && !controls.isConsent && !guard;

/** Undefined when the whole body is in view. */
function scrolled(
  { scroll }: OpenScreen,
  { body }: Controls,
  rows: number | undefined,
): Outcome | undefined {
  if (!rows || body.rows <= body.shown) return undefined;
  return { change: { scroll: clamp(scroll + rows, body.rows - body.shown + 1) } };
}

function scrollKey(open: OpenScreen, controls: Controls, key: Key): Outcome | undefined {
  const [page, all] = [Math.max(1, controls.body.shown - 2), controls.body.rows];
  const ofPages = { up: -1, k: -1, down: 1, j: 1, space: page, home: -all, end: all, G: all };
  const steps = { pageup: -page, pagedown: page, ...(controls.kind === "page" && ofPages) };
  return scrolled(open, controls, own<number | undefined>(steps, key));
}

/** A question that came unasked can be refused at once, but takes nothing else before a deliberate key. */
function guardedKey(open: OpenScreen, controls: Controls, key: Key): Outcome {
  const armed = { ...open, guard: undefined };
  if (DELIBERATE.includes(key)) {
    const outcome = controls.kind === "menu" ? menuKey(armed, controls, key) : NOTHING;
    return { change: { ...("change" in outcome && outcome.change), guard: undefined } };
  }
  const refuses =
    key === "escape" ||
    (key === "ctrl+d" && Object.hasOwn(controls.keys ?? {}, key)) ||
    (key === "enter" && open.guard === "fresh" && controls.kind === "menu" && controls.isConsent);
  if (refuses || key === "ctrl+x") return screenKey(armed, controls, key);
  return key === "pageup" || key === "pagedown"
    ? (scrollKey(open, controls, key) ?? NOTHING)
    : STRAY;
}

/** What the cursor was on has gone, so input meant for that must not land on something else. */
function strayFrom({ cursor }: OpenScreen, controls: Controls): Outcome | undefined {
  if (cursor === undefined || controls.kind === "page") return undefined;
  const names =
    controls.kind === "form"
      ? controls.fields.map(({ name }) => name)
      : controls.options.map(({ value }) => value);
  if (names.length === 0 || names.includes(cursor)) return undefined;
  return { change: { error: "What the cursor was on has gone. Press an arrow to go on." } };
}

export function screenKey(open: OpenScreen, controls: Controls, key: Key): Outcome {
  if (open.guard) return guardedKey(open, controls, key);
  if (key === "escape" || (key === "q" && takesLetters(open, controls))) return CLOSE;
  const { copy } = controls;
  if (copy && (key === "ctrl+x" || (key === "y" && takesLetters(open, controls)))) {
    return {
      action({ terminal, say }) {
        terminal.copy(copy);
        say("Copied");
      },
    };
  }
  const scrolling = scrollKey(open, controls, key);
  if (scrolling) return scrolling;
  const stray = strayFrom(open, controls);
  if (stray)
    return DELIBERATE.includes(key) ? { change: { cursor: undefined, caret: undefined } } : stray;
  if (controls.kind === "menu") return menuKey(open, controls, key);
  if (controls.kind === "form") return formKey(open, controls, key);
  const bound = own(controls.keys ?? {}, key);
  if (bound) return { action: (context) => bound.run(context, undefined) };
  return key === "enter" ? CLOSE : NOTHING;
}

function pick(menu: MenuControls, value: string, ticked: string[]): Outcome {
  return {
    action(context) {
      if (!menu.staysOpen) context.screen?.close({ key: "enter", value, values: {}, ticked });
      return menu.onPick?.(context, { value, ticked });
    },
  };
}

/** Ticks the option in a checklist, and picks it in any other menu. */
function choose(open: OpenScreen, menu: MenuControls, option: Option | undefined): Outcome {
  if (!option) return NOTHING;
  const { value, unavailable } = option;
  if (unavailable) return { change: { cursor: value, error: unavailable } };
  const { ticked } = menuState(open, menu);
  if (!menu.ticked) return pick(menu, value, ticked);
  return { change: { cursor: value, ticks: { ...open.ticks, [value]: !ticked.includes(value) } } };
}

function menuKey(open: OpenScreen, menu: MenuControls, key: Key): Outcome {
  const { options, index, value, ticked } = menuState(open, menu);
  const letters = takesLetters(open, menu);
  const bound = own(menu.keys ?? {}, key);
  if (bound) return { action: (context) => bound.run(context, { value, ticked }) };
  if (key === "enter" && (menu.ticked || menu.options.length === 0))
    return pick(menu, value, ticked);
  const hotkey = letters ? options.find((option) => option.key === key) : undefined;
  if (hotkey || key === "enter" || (key === "space" && menu.ticked))
    return choose(open, menu, hotkey ?? options[index]);
  if (key === "*" && menu.ticked) {
    const all = options.filter(({ unavailable }) => !unavailable);
    return {
      change: {
        ticks: Object.fromEntries(all.map((each) => [each.value, ticked.length < all.length])),
      },
    };
  }
  const far = options.length;
  const steps = {
    up: -1,
    down: 1,
    home: -far,
    end: far,
    // In a consent these scroll what is to be read, and must not land on a yes when all of it fits.
    ...(!menu.isConsent && { pageup: -10, pagedown: 10 }),
    ...(letters && { k: -1, j: 1, G: far }),
  };
  const step = own<number | undefined>(steps, key);
  if (step) return { change: { cursor: options[clamp(index + step, far - 1)]?.value } };
  const typed = menu.searchable && type({ text: open.query, caret: open.query.length }, key);
  return typed ? { change: { query: typed.text, cursor: undefined } } : NOTHING;
}

const focus = (field: Field | undefined): Partial<OpenScreen> => ({
  cursor: field?.name,
  caret: undefined,
});

function typedInto(
  open: OpenScreen,
  { name, initial = "" }: Field,
  { text, caret }: Typing,
): Outcome {
  if (!Object.hasOwn(open.typed, name) && text === initial)
    return { change: { cursor: name, caret } };
  return {
    change: {
      cursor: name,
      caret,
      typed: { ...open.typed, [name]: text },
      typedOver: { [name]: initial, ...open.typedOver },
    },
  };
}

function formKey(open: OpenScreen, form: FormControls, key: Key): Outcome {
  const { fields } = form;
  const { values, index, field, caret } = formState(open, fields);
  const bound = own(form.keys ?? {}, key);
  if (bound) return { action: (context) => bound.run(context, values) };
  if (key === "enter") {
    for (const each of fields) {
      const error = fieldError(each, values[each.name] ?? "");
      if (error) return { change: { ...focus(each), error: `${each.label} ${error}` } };
    }
    const stale = fields.filter(
      ({ name, initial = "" }) => (own(open.typedOver, name) ?? initial) !== initial,
    );
    return { action: (context) => form.onSubmit(context, values, stale) };
  }
  if (key === "down" || key === "tab")
    return { change: focus(fields[(index + 1) % fields.length]) };
  if (key === "up" || key === "shift+tab") return { change: focus(fields[Math.max(0, index - 1)]) };
  const edited = field && editField(field, { text: values[field.name] ?? "", caret }, key);
  return edited ? typedInto(open, field, edited) : NOTHING;
}

function editField(
  { kind, options, required }: Field,
  typing: Typing,
  key: Key,
): Typing | undefined {
  if (!options) return type(typing, key);
  const { text, caret } = typing;
  const values = options.map(({ value }) => value);
  const step = own({ left: -1, right: 1, space: 1 }, key) ?? 0;
  if (kind === "multi") {
    if (key !== "space") return { text, caret: clamp(caret + step, values.length - 1) };
    const picked = new Set(pickedIn(text)).symmetricDifference(new Set([values[caret]]));
    return { text: values.filter((value) => picked.has(value)).join("\n"), caret };
  }
  const ring = required ? values : ["", ...values];
  return step === 0
    ? undefined
    : { text: ring.at((ring.indexOf(text) + step) % ring.length) ?? "", caret };
}

export function screenPaste(open: OpenScreen, controls: Controls, pasted: string): Outcome {
  const { guard, query } = open;
  const stray = guard ? STRAY : strayFrom(open, controls);
  if (stray) return stray;
  if (controls.kind === "menu" && controls.searchable)
    return {
      change: {
        query: insert({ text: query, caret: query.length }, pasted).text,
        cursor: undefined,
      },
    };
  if (controls.kind !== "form") return NOTHING;
  const { fields, onSnippet } = controls;
  const { values, index, field, caret } = formState(open, fields);
  const isEmpty =
    index === 0 && fields.every(({ name, kind }) => kind !== "text" || values[name] === "");
  // A server's address goes into the form instead, where headers can be added to it.
  if (onSnippet && isEmpty && !isBareAddress(pasted.trim()))
    return { action: (context) => onSnippet(context, pasted) };
  if (!field || field.options) return NOTHING;
  return typedInto(open, field, insert({ text: values[field.name] ?? "", caret }, pasted));
}

/** The wheel scrolls what is to be read. It never moves toward a consent. */
export function screenWheel(open: OpenScreen, controls: Controls, direction: -1 | 1): Outcome {
  const moves = controls.kind === "menu" && !controls.isConsent && !open.guard;
  return (
    scrolled(open, controls, direction * WHEEL_ROWS) ??
    (moves ? menuKey(open, controls, direction < 0 ? "up" : "down") : NOTHING)
  );
}

/** A click picks an option, or goes to a field. In a consent it only moves the cursor, and Enter answers. */
export function screenClick(open: OpenScreen, controls: Controls, target: string): Outcome {
  if (open.guard || controls.kind === "page") return NOTHING;
  if (controls.kind === "form")
    return { change: focus(controls.fields.find(({ name }) => name === target)) };
  if (controls.isConsent || controls.staysOpen) return { change: { cursor: target } };
  return choose(
    open,
    controls,
    controls.options.find(({ value }) => value === target),
  );
}
