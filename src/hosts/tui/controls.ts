import type { Option } from "../../shared/dialog.ts";
import { findMatchingItems } from "../../shared/find.ts";
import type { Field, Values } from "../../shared/form.ts";
import { getOwn } from "../../shared/json.ts";
import type { Action, CommandContext } from "./context.ts";
import type { OpenScreen } from "./store/routes.ts";

/** A key that a screen adds. `current` is the option under the cursor, or the form's values. */
export interface ScreenKey<T> {
  label: string;
  run(context: CommandContext, current: T): unknown;
}

export interface Picked {
  /** The option under the cursor, or "" when there is none. */
  value: string;
  ticked: string[];
}

interface CommonControls {
  /** How many rows of text the screen has, and how many of them are in view. */
  body: { rows: number; shown: number };
  /** What the copy key copies. */
  copy?: string | undefined;
}

export interface MenuControls extends CommonControls {
  kind: "menu";
  options: readonly Option[];
  initial?: string | undefined;
  /** Typing filters the options. */
  searchable?: boolean | undefined;
  /** The screen has filtered and sorted the options by the search text itself. */
  isRanked?: boolean | undefined;
  /** Makes it a checklist, with these ticked until the user changes them. */
  ticked?: readonly string[] | undefined;
  /**
   * The menu asks for permission, so no letter moves its cursor or answers it.
   * Its first option must be the one that refuses.
   */
  isConsent?: boolean | undefined;
  keys?: Record<string, ScreenKey<Picked>> | undefined;
  /** Whether a pick leaves the screen open. */
  staysOpen?: boolean | undefined;
  /** Without this, the pick only goes to the command that is waiting for the screen's answer. */
  onPick?: ((context: CommandContext, picked: Picked) => unknown) | undefined;
}

export interface FormControls extends CommonControls {
  kind: "form";
  fields: Field[];
  keys?: Record<string, ScreenKey<Values>> | undefined;
  /**
   * The form stays open, with all that was typed, until this function closes it.
   * `stale` lists the fields whose stored value changed while the user was typing in them.
   */
  onSubmit(context: CommandContext, values: Values, stale: Field[]): unknown;
  /** Gets a paste that is made into the first field while the form is empty. */
  onSnippet?: ((context: CommandContext, text: string) => unknown) | undefined;
}

export interface PageControls extends CommonControls {
  kind: "page";
  keys?: Record<string, ScreenKey<undefined>> | undefined;
}

/** What the screen on top has drawn, and what its keys do. Its component hands this over each time it draws. */
export type Controls = MenuControls | FormControls | PageControls;

/** Input either changes the screen, or starts an action. */
export type InputResult = { change: Partial<OpenScreen> } | { action: Action };

export const NO_CHANGE: InputResult = { change: {} };

/** Limits a value to the range from 0 to `max`. */
export const clampIndex = (value: number, max: number): number => Math.max(0, Math.min(value, max));

/** Letters are not commands where they are text, or where a stray one could give consent. */
export const treatsLettersAsCommands = (
  { guard }: OpenScreen,
  controls: Pick<MenuControls, "searchable" | "isConsent"> & Pick<Controls, "kind">,
): boolean => controls.kind !== "form" && !controls.searchable && !controls.isConsent && !guard;

/** The options that match the search, and the one under the cursor. The cursor follows its option. */
export function selectMenuState(
  { cursor, query, ticks }: OpenScreen,
  menu: Pick<MenuControls, "options" | "initial" | "ticked" | "isRanked">,
): Picked & { options: readonly Option[]; index: number } {
  const options = findMatchingItems(
    menu.options,
    menu.isRanked ? "" : query,
    ({ label }) => label,
    ({ detail }) => detail ?? "",
  );

  const cursorValue = cursor ?? (query ? undefined : menu.initial);
  const cursorIndex = options.findIndex(({ value }) => value === cursorValue);
  const index = Math.max(0, cursorIndex);

  const tickedAtFirst = new Set(menu.ticked);
  const isTicked = ({ value, unavailable }: Option): boolean =>
    !unavailable && (getOwn(ticks, value) ?? tickedAtFirst.has(value));
  const ticked = menu.ticked ? menu.options.filter(isTicked).map(({ value }) => value) : [];

  return { options, index, value: options[index]?.value ?? "", ticked };
}

/** What each field holds, and where the cursor is. It starts on the first field that must be filled. */
export function selectFormState(
  { cursor, typed, caret }: OpenScreen,
  fields: Field[],
): { values: Values; index: number; field: Field | undefined; caret: number } {
  const values = Object.fromEntries(
    fields.map(({ name, initial }) => [name, getOwn(typed, name) ?? initial ?? ""]),
  );

  const cursorIndex = fields.findIndex(({ name, required, initial }) =>
    cursor === undefined ? required && !initial : name === cursor,
  );
  const index = Math.max(0, cursorIndex);
  const field = fields[index];

  if (field?.options) return { values, index, field, caret: caret ?? 0 };

  const textEnd = (field && values[field.name]?.length) ?? 0;

  return { values, index, field, caret: Math.min(caret ?? textEnd, textEnd) };
}
