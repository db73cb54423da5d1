// Answers that several commands give in the same way: from flags, or from the terminal.
import type { Blank } from "../../features/add/paste/placeholders.ts";
import type { SecretQuestion } from "../../features/add/project-secret.ts";
import { Failure, UsageFailure } from "../../shared/problem.ts";
import { didYouMean } from "../../shared/text.ts";
import { canPrompt, confirm, prompt, promptHidden, warn } from "./output.ts";
import { refuseProjectSecret } from "./project-secret.ts";

/** The blank for `--depth` is set with `--set depth=2`, since dashes would look like a flag of ours. */
const getSetName = ({ label }: Blank): string => label.replace(/^-+/, "");

function parseSetFlags(blanks: Blank[], pairs: string[]): Map<Blank, string> {
  const names = blanks.map(getSetName);
  const values = new Map<Blank, string>();

  for (const pair of pairs) {
    const [, name = "", value = ""] = /^-*([^=]+)=(.*)$/s.exec(pair) ?? [];
    const blank = blanks.find((blank) => getSetName(blank) === name && !values.has(blank));

    if (!blank)
      throw new UsageFailure(
        name ? `The server has no value named "${name}"` : "--set takes NAME=VALUE",
        didYouMean(name, names) ?? `It asks for ${names.join(", ") || "nothing"}.`,
      );
    if (blank.choices && !blank.choices.includes(value))
      throw new UsageFailure(
        `${name} has no such choice`,
        `Use one of: ${blank.choices.join(", ")}.`,
      );

    values.set(blank, value);
  }

  return values;
}

function formatQuestion(blank: Blank): string {
  const hints: string[] = [];

  if (blank.choices) hints.push(blank.choices.join(", "));
  if (blank.default) hints.push(`Enter for ${blank.default}`);
  else if (blank.serverDefault)
    hints.push(`optional; the server's default is ${blank.serverDefault}`);
  else if (!blank.required) hints.push("optional");

  const name = getSetName(blank);

  return hints.length > 0 ? `${name} (${hints.join("; ")}): ` : `${name}: `;
}

function isValidAnswer({ choices, required }: Blank, answer: string): boolean {
  if (answer === "") return !required;

  return !choices || choices.includes(answer);
}

async function promptValue(blank: Blank): Promise<string> {
  if (blank.description) warn(`  ${blank.description}`);

  const readLine = blank.secret === true ? promptHidden : prompt;
  const typed = await readLine(formatQuestion(blank));
  if (typed === undefined)
    throw new Failure("Nothing was changed", "Run the command again to start over.");

  const answer = typed.trim() || blank.default || "";

  return isValidAnswer(blank, answer) ? answer : promptValue(blank);
}

/**
 * Takes each value from `--set`, or asks for it.
 * With `--yes`, it asks only for those that are required and have no default.
 */
export async function collectValues(
  blanks: Blank[],
  { set = [], yes }: { set?: string[]; yes?: boolean },
): Promise<(blank: Blank) => string> {
  const values = parseSetFlags(blanks, set);
  const unset = blanks.filter((blank) => !values.has(blank));
  const required = unset.filter((blank) => blank.required && !blank.default);

  if (!canPrompt() && required[0])
    throw new Failure(
      `The server needs ${required.map(getSetName).join(", ")}`,
      `Run this in a terminal, or add --set ${getSetName(required[0])}=VALUE. For a secret, give '\${VARIABLE}' as the value.`,
    );

  const toAsk = yes || !canPrompt() ? required : unset;
  for (const blank of toAsk) values.set(blank, await promptValue(blank));

  const valuesById = new Map([...values].map(([{ id }, value]) => [id, value]));

  return (blank) => valuesById.get(blank.id) ?? blank.default ?? "";
}

/** Throws if the user declines, or if the value is certainly a secret and there is no terminal. */
export async function confirmProjectSecret(
  { server, isCertain }: SecretQuestion,
  { mayAsk }: { mayAsk: boolean },
): Promise<true> {
  if (isCertain && !canPrompt()) throw refuseProjectSecret(server);

  const what = isCertain ? "a literal secret" : "a value that may be a secret";
  warn(
    `This writes ${what} into the project's file, which is often shared. A '\${VARIABLE}' keeps it out.`,
  );

  if (mayAsk && canPrompt() && !(await confirm("Write it anyway?")))
    throw new Failure(
      "Nothing was saved",
      `Put a \${VARIABLE} in place of the secret of ${server}, and run the command again.`,
    );

  return true;
}
