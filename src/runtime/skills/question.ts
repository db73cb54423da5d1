// Asks the user whether the model may follow a skill.
import type { Ask, Menu } from "../../shared/dialog.ts";
import { getErrorMessage } from "../../shared/problem.ts";
import { MAIN_FILE } from "../../shared/skills.ts";
import { escapeControls, type Line, withTone } from "../../shared/text.ts";
import type { ServerSkill } from "./access.ts";
import { COMMANDS_WARNING, describeSkillForUser, formatSkillName } from "./describe.ts";

interface SkillQuestion {
  source: ServerSkill;
  /** More that the user should know, such as that the skill has changed. */
  notes: string[];
  /** Fetches the skill's text. It is called only if the user wants to read that. */
  readText(): Promise<string>;
}

function createMenu({ source, notes }: SkillQuestion, text: Line[] | undefined): Menu {
  const isDynamic = source.skill.resources === "dynamic";

  return {
    kind: "menu",
    isConsent: true,
    isInvited: text !== undefined,
    title: `Let the model follow the skill ${formatSkillName(source)}?`,
    body: [
      [withTone("warn", COMMANDS_WARNING)],
      ...notes,
      ...describeSkillForUser(source),
      ...(text ? ["", ...text] : []),
    ],
    options: [
      { value: "no", label: "No" },
      ...(text ? [] : [{ value: "read", label: `Read its ${MAIN_FILE} first` }]),
      { value: "yes", label: "Yes, in this conversation" },
      {
        value: "always",
        label: "Always",
        detail: "until one of its files changes",
        unavailable: isDynamic ? "Its files can't be verified" : undefined,
      },
    ],
  };
}

/** The bar keeps the server's words apart from ours. */
const quoteText = (text: string): Line[] =>
  text.split(/\r?\n/).map((line) => `│ ${escapeControls(line)}`);

export async function askAboutSkill(
  question: SkillQuestion,
  ask: Ask,
  signal: AbortSignal | undefined,
): Promise<string | undefined> {
  const answer = await ask(createMenu(question, undefined), signal);
  if (answer?.value !== "read") return answer?.value;

  const text = await question
    .readText()
    .then(quoteText, (error: unknown) => [getErrorMessage(error)]);

  return (await ask(createMenu(question, text), signal))?.value;
}
