import type { Option } from "../../shared/dialog.ts";
import { find } from "../../shared/find.ts";
import type { Field, Values } from "../../shared/form.ts";
import { own } from "../../shared/json.ts";
import type { Action, Context } from "./context.ts";
import type { OpenScreen } from "./store/routes.ts";

/** One more key of a screen. It gets the option under the cursor, or what the form holds. */
export interface ScreenKey<T> {
  label: string;
  run(context: Context, current: T): unknown;
}

export interface Picked {
  /** The option under the cursor, or "" when there is none. */
  value: string;
  ticked: string[];
}

interface Common {
  /** The rows of text that there are, and how many are in view. */
  body: { rows: number; shown: number };
  /** What the copy key copies. */
  copy?: string | undefined;
}

export interface MenuControls extends Common {
  kind: "menu";
  options: readonly Option[];
  initial?: string | undefined;
  /** Typing filters the options. */
  searchable?: boolean | undefined;
  /** The options are already those that match what is typed. */
  isRanked?: boolean | undefined;
  /** Makes it a checklist, with these ticked until the user changes them. */
  ticked?: readonly string[] | undefined;
  /** It allows something, so no letter moves in it or answers it. Its first option allows nothing. */
  isConsent?: boolean | undefined;
  keys?: Record<string, ScreenKey<Picked>> | undefined;
  /** Whether a pick leaves the screen open. */
  staysOpen?: boolean | undefined;
  /** Without this, the pick is the answer of whoever opened the screen. */
  onPick?: ((context: Context, picked: Picked) => unknown) | undefined;
}

export interface FormControls extends Common {
  kind: "form";
  fields: Field[];
  keys?: Record<string, ScreenKey<Values>> | undefined;
  /** The form stays, with all that is typed, until this closes it. `stale` are fields that changed under the typing. */
  onSubmit(context: Context, values: Values, stale: Field[]): unknown;
  /** Takes a paste into the first field of the empty form. */
  onSnippet?: ((context: Context, text: string) => unknown) | undefined;
}

export interface PageControls extends Common {
  kind: "page";
  keys?: Record<string, ScreenKey<undefined>> | undefined;
}

/** What the screen on top has drawn, and what its keys do. Its component hands this over each time it draws. */
export type Controls = MenuControls | FormControls | PageControls;

/** A key changes the screen, or starts an action. */
export type Outcome = { change: Partial<OpenScreen> } | { action: Action };

/** The options that are in view, and the one under the cursor. The cursor follows its option. */
export function menuState(
  { cursor, query, ticks }: OpenScreen,
  menu: Pick<MenuControls, "options" | "initial" | "ticked" | "isRanked">,
): Picked & { options: readonly Option[]; index: number } {
  const options = find(
    menu.options,
    menu.isRanked ? "" : query,
    ({ label }) => label,
    ({ detail }) => detail ?? "",
  );
  const wanted = cursor ?? (query ? undefined : menu.initial);
  const index = Math.max(
    0,
    options.findIndex(({ value }) => value === wanted),
  );
  const preset = new Set(menu.ticked);
  const ticked = menu.ticked
    ? menu.options.filter(
        ({ value, unavailable }) => !unavailable && (own(ticks, value) ?? preset.has(value)),
      )
    : [];
  return {
    options,
    index,
    value: options[index]?.value ?? "",
    ticked: ticked.map(({ value }) => value),
  };
}

/** What each field holds, and where the cursor is. It starts on the first field that must be filled. */
export function formState(
  { cursor, typed, caret }: OpenScreen,
  fields: Field[],
): { values: Values; index: number; field: Field | undefined; caret: number } {
  const values = Object.fromEntries(
    fields.map(({ name, initial }) => [name, own(typed, name) ?? initial ?? ""]),
  );
  const at = fields.findIndex(({ name, required, initial }) =>
    cursor === undefined ? required && !initial : name === cursor,
  );
  const index = Math.max(0, at);
  const field = fields[index];
  const end = (field && values[field.name]?.length) ?? 0;
  return {
    values,
    index,
    field,
    caret: field?.options ? (caret ?? 0) : Math.min(caret ?? end, end),
  };
}
