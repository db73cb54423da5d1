import { setImmediate } from "node:timers/promises";
import type { Ask, Option } from "../../shared/dialog.ts";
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

/**
 * Asks a menu's question on the command line. The user types an option's word.
 * Enter alone picks the first option, and any other text cancels.
 */
export const askOnTerminal: Ask = async (dialog, signal) => {
  if (dialog.kind !== "menu") return undefined;

  const options = dialog.options.filter(({ unavailable }) => !unavailable);
  const body = (dialog.body ?? []).map((line) => `  ${toPlainText(line)}`.trimEnd());

  await dropTypeAhead();
  warn([dialog.title, ...body, "", ...formatOptions(options)].join("\n"));

  const typed = await prompt(`Your answer [${options[0]?.value}]: `, signal);
  if (typed === undefined) return undefined;

  const option = findOption(options, typed);

  return option && { key: "enter", value: option.value, values: {} };
};
