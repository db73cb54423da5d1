import { setImmediate } from "node:timers/promises";
import {
  type Answer,
  type Ask,
  type Form,
  isPlainTextForm,
  type Menu,
  type Option,
} from "../../shared/dialog.ts";
import type { Values } from "../../shared/form.ts";
import { toPlainText } from "../../shared/text.ts";
import { prompt, warn } from "./output.ts";

/** Enough turns of the event loop to read all the input that is waiting. */
const TURNS_TO_DRAIN = 3;

/** What was typed before a question appeared was meant for something else. */
async function dropTypeAhead(): Promise<void> {
  const { stdin } = process;

  stdin.setRawMode(true).resume();
  for (let turn = 0; turn < TURNS_TO_DRAIN; turn++) await setImmediate();
  stdin.pause().setRawMode(false);
}

function formatOptions(options: Option[]): string[] {
  const width = Math.max(...options.map(({ value }) => value.length));

  return options.map(({ value, label, detail }) => {
    const line = `  ${value.padEnd(width)}  ${label}`;

    return detail ? `${line} (${detail})` : line;
  });
}

/** Only "yes" has a short form, so that a typo can't choose a lasting answer such as "always". */
function findOption(options: Option[], typed: string): Option | undefined {
  const word = typed.trim().toLowerCase();
  if (word === "") return options[0];

  return options.find(({ value }) => value === word || (value === "yes" && word === "y"));
}

/** The user types an option's word. Enter alone picks the first option, and any other text cancels. */
async function askMenu(menu: Menu, signal: AbortSignal | undefined): Promise<Answer | undefined> {
  const options = menu.options.filter(({ unavailable }) => !unavailable);

  warn(["", ...formatOptions(options)].join("\n"));

  const typed = await prompt(`Your answer [${options[0]?.value}]: `, signal);
  const option = typed === undefined ? undefined : findOption(options, typed);

  return option && { key: "enter", value: option.value, values: {} };
}

async function askForm(
  { fields }: Form,
  signal: AbortSignal | undefined,
): Promise<Answer | undefined> {
  const values: Values = {};

  for (const { name, label } of fields) {
    const typed = await prompt(`${label}: `, signal);
    if (typed === undefined) return undefined;

    values[name] = typed;
  }

  return { key: "enter", value: "", values };
}

/** Asks a question on the command line. Of forms, it takes only those of plain text. */
export const askOnTerminal: Ask = async (dialog, signal) => {
  if (dialog.kind === "form" && !isPlainTextForm(dialog)) return undefined;

  const body = (dialog.body ?? []).map((line) => `  ${toPlainText(line)}`.trimEnd());

  await dropTypeAhead();
  warn([dialog.title, ...body].join("\n"));

  return dialog.kind === "menu" ? askMenu(dialog, signal) : askForm(dialog, signal);
};
