import type { ExtensionUIContext } from "@earendil-works/pi-coding-agent";
import { type Answer, type Dialog, isPlainTextForm } from "../../shared/dialog.ts";
import { type Field, splitPickedOptions, type Values, validateField } from "../../shared/form.ts";
import { toPlainText, toPrintable } from "../../shared/text.ts";

type Options = NonNullable<Field["options"]>;

/** The dialogs of Pi's RPC client, and the signal that closes them. */
interface RpcDialogs {
  ui: ExtensionUIContext;
  signal: AbortSignal | undefined;
}

// Each function below returns undefined if the user cancels.

async function pickItem<Item extends { label: string }>(
  { ui, signal }: RpcDialogs,
  title: string,
  items: readonly Item[],
): Promise<Item | undefined> {
  const labels = items.map(({ label }) => toPrintable(label));
  const picked = await ui.select(toPrintable(title), labels, { signal });

  return items.find((_item, index) => labels[index] === picked);
}

/** Shows the list again after each pick, until the user picks "Done". The value has one option on each line. */
async function pickSeveral(
  dialogs: RpcDialogs,
  title: string,
  options: Options,
  value: string,
): Promise<string | undefined> {
  const picked = new Set(splitPickedOptions(value));
  const checkboxes = options.map((option) => ({
    label: `[${picked.has(option.value) ? "x" : " "}] ${option.label}`,
    value: option.value,
  }));
  const done = { label: "Done", value };

  const item = await pickItem(dialogs, title, [...checkboxes, done]);
  if (!item) return undefined;
  if (item === done) return value;

  const toggled = picked.symmetricDifference(new Set([item.value]));

  return pickSeveral(dialogs, title, options, [...toggled].join("\n"));
}

async function askForValue(
  dialogs: RpcDialogs,
  title: string,
  { options, kind, required }: Field,
  value: string,
): Promise<string | undefined> {
  if (!options) {
    const { ui, signal } = dialogs;
    const typed = await ui.input(toPrintable(title), toPrintable(value), { signal });
    return typed === "" ? value : typed;
  }

  if (kind === "multi") return pickSeveral(dialogs, title, options, value);

  const items = required ? options : [...options, { label: "Skip", value }];
  const item = await pickItem(dialogs, title, items);

  return item?.value;
}

/** Asks again until the value is valid. */
async function askField(
  dialogs: RpcDialogs,
  heading: string,
  field: Field,
): Promise<string | undefined> {
  const { label, help } = field;
  const title = help ? `${heading}\n${label}: ${help}` : `${heading}\n${label}`;
  let startValue = field.initial ?? "";

  while (true) {
    const value = await askForValue(dialogs, title, field, startValue);
    if (value === undefined) return undefined;

    const error = validateField(field, value);
    if (!error) return value;

    dialogs.ui.notify(toPrintable(`${label} ${error}`), "warning");
    // The boxes that the user ticked stay ticked.
    if (field.kind === "multi" && field.options) startValue = value;
  }
}

/** In RPC mode, Pi's client has only select and input dialogs. So a form is asked one field at a time. */
export async function askThroughRpc(
  ui: ExtensionUIContext,
  dialog: Dialog,
  signal?: AbortSignal,
): Promise<Answer | undefined> {
  const dialogs = { ui, signal };
  const heading = [dialog.title, ...(dialog.body ?? []).map(toPlainText)].join("\n");

  if (dialog.kind === "menu") {
    const options = dialog.options.filter(({ unavailable }) => !unavailable);
    const option = await pickItem(dialogs, heading, options);
    return option && { key: "enter", value: option.value, values: {} };
  }

  const otherActions = Object.entries(dialog.keys ?? {}).map(([key, label]) => ({ key, label }));
  const actions = [{ key: "enter", label: "Answer" }, ...otherActions];

  // The user has just chosen to fill in such a form, so they are not asked whether they want to.
  const action =
    dialog.isInvited && isPlainTextForm(dialog)
      ? actions[0]
      : await pickItem(dialogs, heading, actions);
  if (!action) return undefined;
  if (action.key !== "enter") return { key: action.key, value: "", values: {} };

  const values: Values = {};
  for (const field of dialog.fields) {
    const value = await askField(dialogs, dialog.title, field);
    if (value === undefined) return undefined;
    values[field.name] = value;
  }

  return { key: "enter", value: "", values };
}
