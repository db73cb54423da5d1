// The values that a registry's entry asks for: from --set, or from the terminal.
import type { Blank } from "../../features/add/paste/placeholders.ts";
import { Failure, UsageFailure } from "../../shared/problem.ts";
import { didYouMean } from "../../shared/text.ts";
import { canPrompt, prompt, promptHidden, warn } from "./output.ts";

/** A flag's dashes would read as one of ours. */
const nameOf = ({ label }: Blank): string => label.replace(/^-+/, "");

function givenFor(blanks: Blank[], pairs: string[]): Map<Blank, string> {
  const names = blanks.map(nameOf);
  const given = new Map<Blank, string>();
  for (const pair of pairs) {
    const [, name = "", value = ""] = /^-*([^=]+)=(.*)$/s.exec(pair) ?? [];
    const blank = blanks.find((each) => nameOf(each) === name && !given.has(each));
    if (!blank)
      throw new UsageFailure(
        name ? `It asks for no "${name}"` : "--set takes NAME=VALUE",
        didYouMean(name, names) ?? `It asks for ${names.join(", ") || "nothing"}.`,
      );
    if (blank.choices && !blank.choices.includes(value))
      throw new UsageFailure(`${name} has no such choice`, `Use ${blank.choices.join(", ")}.`);
    given.set(blank, value);
  }
  return given;
}

async function askFor(blank: Blank): Promise<string> {
  const { description, choices, required, secret, default: preset } = blank;
  const hint = [choices?.join(", "), preset ? `Enter for ${preset}` : !required && "optional"];
  const about = hint.filter(Boolean).join("; ");
  if (description) warn(`  ${description}`);
  const question = `${nameOf(blank)}${about && ` (${about})`}: `;
  const typed = await (secret === true ? promptHidden : prompt)(question);
  if (typed === undefined) throw new Failure("Nothing was changed", "Run it again to go on.");
  const answer = typed.trim() || preset || "";
  const fits = answer ? !choices || choices.includes(answer) : !required;
  return fits ? answer : askFor(blank);
}

/** With `--yes`, or no terminal, only what has no default and is required stops it. */
export async function answersFor(
  blanks: Blank[],
  { set = [], yes }: { set?: string[]; yes?: boolean },
): Promise<(blank: Blank) => string> {
  const given = givenFor(blanks, set);
  const open = blanks.filter((blank) => !given.has(blank));
  const needed = open.filter((blank) => blank.required && !blank.default);
  if (!canPrompt() && needed[0])
    throw new Failure(
      `It needs ${needed.map(nameOf).join(", ")}`,
      `Run this in a terminal, or add --set ${nameOf(needed[0])}=VALUE. For a secret, give '\${VARIABLE}' as the value.`,
    );
  for (const blank of yes || !canPrompt() ? needed : open) given.set(blank, await askFor(blank));
  const byId = new Map([...given].map(([{ id }, value]) => [id, value]));
  return (blank) => byId.get(blank.id) ?? blank.default ?? "";
}
