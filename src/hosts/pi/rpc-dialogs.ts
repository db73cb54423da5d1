import type { ExtensionUIContext } from "@earendil-works/pi-coding-agent";
import type { Answer, Dialog } from "../../shared/dialog.ts";
import { type Field, fieldError, pickedIn, type Values } from "../../shared/form.ts";
import { plain, printable } from "../../shared/text.ts";

const DONE = "Done";

/** Undefined when the user backs out. */
async function pick(
  ui: ExtensionUIContext,
  title: string,
  labels: string[],
  signal: AbortSignal | undefined,
): Promise<number | undefined> {
  const shown = labels.map(printable);
  const at = shown.indexOf((await ui.select(printable(title), shown, { signal })) ?? "\0");
  return at < 0 ? undefined : at;
}

async function askField(
  ui: ExtensionUIContext,
  heading: string,
  field: Field,
  signal: AbortSignal | undefined,
  value: string,
): Promise<string | undefined> {
  const { label, help, options, kind, required } = field;
  const title = `${heading}\n${label}${help ? `: ${help}` : ""}`;
  let next: string | undefined;
  if (!options) {
    const typed = await ui.input(printable(title), printable(value), { signal });
    next = typed === "" ? value : typed;
  } else if (kind === "multi") {
    const picked = new Set(pickedIn(value));
    const at = await pick(
      ui,
      title,
      [
        ...options.map((option) => `[${picked.has(option.value) ? "x" : " "}] ${option.label}`),
        DONE,
      ],
      signal,
    );
    const option = at === undefined ? undefined : options[at];
    if (option)
      return askField(
        ui,
        heading,
        field,
        signal,
        [...picked.symmetricDifference(new Set([option.value]))].join("\n"),
      );
    next = at === undefined ? undefined : value;
  } else {
    const at = await pick(
      ui,
      title,
      [...options.map((option) => option.label), ...(required ? [] : ["Skip"])],
      signal,
    );
    next = at === undefined ? undefined : (options[at]?.value ?? value);
  }
  const error = next === undefined ? undefined : fieldError(field, next);
  if (!error) return next;
  ui.notify(printable(`${label} ${error}`), "warning");
  return askField(ui, heading, field, signal, value);
}

/** In RPC mode Pi's client has only select and input dialogs, so a question is asked a piece at a time. */
export async function askThroughRpc(
  ui: ExtensionUIContext,
  dialog: Dialog,
  signal?: AbortSignal,
): Promise<Answer | undefined> {
  const heading = [dialog.title, ...(dialog.body ?? []).map(plain)].join("\n");
  if (dialog.kind === "menu") {
    const options = dialog.options.filter(({ unavailable }) => !unavailable);
    const labels = options.map(({ label }) => label);
    const option = options[(await pick(ui, heading, labels, signal)) ?? -1];
    return option && { key: "enter", value: option.value, values: {} };
  }
  const ways = [["enter", "Answer"], ...Object.entries(dialog.keys ?? {})];
  const key =
    ways[
      (await pick(
        ui,
        heading,
        ways.map(([, label = ""]) => label),
        signal,
      )) ?? -1
    ]?.[0];
  if (!key) return undefined;
  const values: Values = {};
  for (const field of key === "enter" ? dialog.fields : []) {
    const value = await askField(ui, dialog.title, field, signal, field.initial ?? "");
    if (value === undefined) return undefined;
    values[field.name] = value;
  }
  return { key, value: "", values };
}
