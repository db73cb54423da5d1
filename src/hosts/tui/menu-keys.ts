import type { Option } from "../../shared/dialog.ts";
import { getOwn } from "../../shared/json.ts";
import {
  clampIndex,
  type InputResult,
  type MenuControls,
  NO_CHANGE,
  selectMenuState,
  treatsLettersAsCommands,
} from "./controls.ts";
import type { OpenScreen } from "./store/routes.ts";
import { editLine, insertText, type Key } from "./typing.ts";

const PAGE_STEP = 10;

function submitMenu(menu: MenuControls, value: string, ticked: string[]): InputResult {
  return {
    action(context) {
      if (!menu.staysOpen) context.screen?.close({ key: "enter", value, values: {}, ticked });

      return menu.onPick?.(context, { value, ticked });
    },
  };
}

/** Ticks the option in a checklist, and picks it in any other menu. */
export function chooseOption(
  open: OpenScreen,
  menu: MenuControls,
  option: Option | undefined,
): InputResult {
  if (!option) return NO_CHANGE;

  const { value, unavailable } = option;
  if (unavailable) return { change: { cursor: value, error: unavailable } };

  const { ticked } = selectMenuState(open, menu);
  if (!menu.ticked) return submitMenu(menu, value, ticked);

  return { change: { cursor: value, ticks: { ...open.ticks, [value]: !ticked.includes(value) } } };
}

/** Ticks every option, or none if all are ticked already. */
function toggleAllTicks(options: readonly Option[], ticked: string[]): InputResult {
  const available = options.filter(({ unavailable }) => !unavailable);
  const shouldTick = ticked.length < available.length;

  return {
    change: { ticks: Object.fromEntries(available.map(({ value }) => [value, shouldTick])) },
  };
}

/** How many options the key moves the cursor by. Undefined when it doesn't move it. */
function findCursorStep(open: OpenScreen, menu: MenuControls, key: Key): number | undefined {
  const steps: Record<Key, number> = { up: -1, down: 1, home: -Infinity, end: Infinity };

  // In a consent, the page keys scroll the text. When it all fits, they must not land on the yes.
  if (!menu.isConsent) Object.assign(steps, { pageup: -PAGE_STEP, pagedown: PAGE_STEP });
  if (treatsLettersAsCommands(open, menu)) Object.assign(steps, { k: -1, j: 1, G: Infinity });

  return getOwn(steps, key);
}

export function handleMenuKey(open: OpenScreen, menu: MenuControls, key: Key): InputResult {
  const { options, index, value, ticked } = selectMenuState(open, menu);
  const isChecklist = menu.ticked !== undefined;

  const screenKey = getOwn(menu.keys ?? {}, key);
  if (screenKey) return { action: (context) => screenKey.run(context, { value, ticked }) };

  if (key === "enter" && (isChecklist || menu.options.length === 0))
    return submitMenu(menu, value, ticked);

  const optionWithKey = options.find((option) => option.key === key);
  if (optionWithKey && treatsLettersAsCommands(open, menu))
    return chooseOption(open, menu, optionWithKey);

  if (key === "enter" || (key === "space" && isChecklist))
    return chooseOption(open, menu, options[index]);
  if (key === "*" && isChecklist) return toggleAllTicks(options, ticked);

  const step = findCursorStep(open, menu, key);
  if (step)
    return { change: { cursor: options[clampIndex(index + step, options.length - 1)]?.value } };

  if (!menu.searchable) return NO_CHANGE;

  const query = editLine({ text: open.query, caret: open.query.length }, key);

  return query ? { change: { query: query.text, cursor: undefined } } : NO_CHANGE;
}

export function handleMenuPaste(
  { query }: OpenScreen,
  menu: MenuControls,
  pasted: string,
): InputResult {
  if (!menu.searchable) return NO_CHANGE;

  const { text } = insertText({ text: query, caret: query.length }, pasted);

  return { change: { query: text, cursor: undefined } };
}
