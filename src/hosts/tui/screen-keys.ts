import { getOwn } from "../../shared/json.ts";
import {
  type Controls,
  clampIndex,
  type InputResult,
  NO_CHANGE,
  type PageControls,
  treatsLettersAsCommands,
} from "./controls.ts";
import { focusField, handleFormKey, handleFormPaste } from "./form-keys.ts";
import { chooseOption, handleMenuKey, handleMenuPaste } from "./menu-keys.ts";
import type { OpenScreen } from "./store/routes.ts";
import type { Key } from "./typing.ts";

const CLOSE: InputResult = { action: ({ screen }) => screen?.close() };
const TYPING_IGNORED: InputResult = {
  change: { guard: "typed", error: "What you typed was ignored. Press Tab or an arrow to answer." },
};
const CURSOR_LOST: InputResult = {
  change: { error: "What the cursor was on has gone. Press an arrow to go on." },
};

/** Keys that nobody presses by accident while typing a message. */
const DELIBERATE_KEYS = ["tab", "shift+tab", "up", "down", "left", "right"];
const WHEEL_ROWS = 3;

/** Undefined when there is nothing to scroll. */
function scrollBody(
  open: OpenScreen,
  { body }: Controls,
  rows: number | undefined,
): InputResult | undefined {
  if (!rows || body.rows <= body.shown) return undefined;

  return { change: { scroll: clampIndex(open.scroll + rows, body.rows - body.shown + 1) } };
}

function handleScrollKey(open: OpenScreen, controls: Controls, key: Key): InputResult | undefined {
  const page = Math.max(1, controls.body.shown - 2);
  const all = controls.body.rows;
  const steps: Record<Key, number> = { pageup: -page, pagedown: page };

  // A page has no cursor, so the cursor keys scroll it too.
  if (controls.kind === "page")
    Object.assign(steps, {
      up: -1,
      k: -1,
      down: 1,
      j: 1,
      space: page,
      home: -all,
      end: all,
      G: all,
    });

  return scrollBody(open, controls, getOwn(steps, key));
}

function isRefusalKey({ guard }: OpenScreen, controls: Controls, key: Key): boolean {
  if (key === "ctrl+d") return Object.hasOwn(controls.keys ?? {}, key);
  // A consent's cursor starts on the no. After stray text, Enter was meant to send that text.
  if (key === "enter")
    return guard === "fresh" && controls.kind === "menu" && controls.isConsent === true;

  return key === "escape";
}

/**
 * A question may appear while the user is typing something else. So it is guarded: they can refuse,
 * copy or scroll it at once, but it takes no answer until they press a deliberate key.
 */
function handleGuardedKey(open: OpenScreen, controls: Controls, key: Key): InputResult {
  const unguarded = { ...open, guard: undefined };

  if (DELIBERATE_KEYS.includes(key)) {
    const result = controls.kind === "menu" ? handleMenuKey(unguarded, controls, key) : NO_CHANGE;
    const change = "change" in result ? result.change : {};

    return { change: { ...change, guard: undefined } };
  }

  if (isRefusalKey(open, controls, key) || key === "ctrl+x")
    return handleScreenKey(unguarded, controls, key);
  if (key === "pageup" || key === "pagedown")
    return handleScrollKey(open, controls, key) ?? NO_CHANGE;

  return TYPING_IGNORED;
}

/** True when the cursor's option or field has gone. Input meant for it must not land on another. */
function isCursorLost({ cursor }: OpenScreen, controls: Controls): boolean {
  if (cursor === undefined || controls.kind === "page") return false;

  const names =
    controls.kind === "form"
      ? controls.fields.map(({ name }) => name)
      : controls.options.map(({ value }) => value);

  return names.length > 0 && !names.includes(cursor);
}

function copyText(text: string): InputResult {
  return {
    action({ terminal, showMessage }) {
      terminal.copy(text);
      showMessage("Copied");
    },
  };
}

function handlePageKey(page: PageControls, key: Key): InputResult {
  const screenKey = getOwn(page.keys ?? {}, key);
  if (screenKey) return { action: (context) => screenKey.run(context, undefined) };

  return key === "enter" ? CLOSE : NO_CHANGE;
}

export function handleScreenKey(open: OpenScreen, controls: Controls, key: Key): InputResult {
  if (open.guard) return handleGuardedKey(open, controls, key);

  const takesLetters = treatsLettersAsCommands(open, controls);
  const isCopyKey = key === "ctrl+x" || (key === "y" && takesLetters);

  if (key === "escape" || (key === "q" && takesLetters)) return CLOSE;
  if (isCopyKey && controls.copy) return copyText(controls.copy);

  const scrolled = handleScrollKey(open, controls, key);
  if (scrolled) return scrolled;

  if (isCursorLost(open, controls))
    return DELIBERATE_KEYS.includes(key)
      ? { change: { cursor: undefined, caret: undefined } }
      : CURSOR_LOST;

  if (controls.kind === "menu") return handleMenuKey(open, controls, key);
  if (controls.kind === "form") return handleFormKey(open, controls, key);

  return handlePageKey(controls, key);
}

export function handleScreenPaste(
  open: OpenScreen,
  controls: Controls,
  pasted: string,
): InputResult {
  if (open.guard) return TYPING_IGNORED;
  if (isCursorLost(open, controls)) return CURSOR_LOST;

  if (controls.kind === "menu") return handleMenuPaste(open, controls, pasted);
  if (controls.kind === "form") return handleFormPaste(open, controls, pasted);

  return NO_CHANGE;
}

/** The wheel scrolls the text. If that all fits, it moves a menu's cursor, but never in a consent. */
export function handleScreenWheel(
  open: OpenScreen,
  controls: Controls,
  direction: -1 | 1,
): InputResult {
  const scrolled = scrollBody(open, controls, direction * WHEEL_ROWS);
  if (scrolled) return scrolled;

  if (controls.kind !== "menu" || controls.isConsent || open.guard) return NO_CHANGE;

  return handleMenuKey(open, controls, direction < 0 ? "up" : "down");
}

/** A click picks an option, or goes to a field. In a consent it only moves the cursor, and Enter answers. */
export function handleScreenClick(
  open: OpenScreen,
  controls: Controls,
  target: string,
): InputResult {
  if (open.guard || controls.kind === "page") return NO_CHANGE;
  if (controls.kind === "form")
    return focusField(controls.fields.find(({ name }) => name === target));
  if (controls.isConsent || controls.staysOpen) return { change: { cursor: target } };

  const option = controls.options.find(({ value }) => value === target);

  return chooseOption(open, controls, option);
}
