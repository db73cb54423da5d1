import { setImmediate } from "node:timers/promises";
import type { Ask, Option } from "../../shared/dialog.ts";
import { plain } from "../../shared/text.ts";
import { prompt, warn } from "./output.ts";

/** What was typed before a question appeared was meant for something else. */
async function dropTypeAhead(): Promise<void> {
  const { stdin } = process;
  stdin.setRawMode(true).resume();
  for (let turn = 0; turn < 3; turn++) await setImmediate();
  stdin.pause().setRawMode(false);
}

/** Only "yes" has a short form, so that no slip of a finger gives a lasting answer. */
const isTyped = (typed: string, { value }: Option): boolean =>
  typed === value || (typed === "y" && value === "yes");

/** Asks a menu's question on a line. Each option is picked by typing its word, Enter alone picks the first, and anything else backs out. */
export const askOnTerminal: Ask = async (dialog, signal) => {
  if (dialog.kind !== "menu") return undefined;
  const options = dialog.options.filter(({ unavailable }) => !unavailable);
  const width = Math.max(...options.map(({ value }) => value.length));
  await dropTypeAhead();
  warn(
    [
      dialog.title,
      ...(dialog.body ?? []).map((line) => `  ${plain(line)}`.trimEnd()),
      "",
      ...options.map(
        ({ value, label, detail }) =>
          `  ${value.padEnd(width)}  ${label}${detail ? ` (${detail})` : ""}`,
      ),
    ].join("\n"),
  );
  const typed = await prompt(`Your answer [${options[0]?.value}]: `, signal);
  if (typed === undefined) return undefined;
  const option =
    options.find((each) => isTyped(typed.trim().toLowerCase(), each)) ??
    (typed.trim() === "" ? options[0] : undefined);
  return option && { key: "enter", value: option.value, values: {} };
};
