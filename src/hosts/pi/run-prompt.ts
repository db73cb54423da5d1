import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import type { ServerRequester, UserChannel } from "../../runtime/interfaces.ts";
import { toModelContent } from "../../runtime/tools/content.ts";
import { fetchPrompt, joinPromptMessages } from "../../runtime/tools/prompts.ts";
import type { Prompt } from "../../shared/catalog.ts";
import type { Values } from "../../shared/form.ts";
import { arrayOr, objectOr } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";
import { dropEmptyValues, listPromptFields } from "../../shared/prompt-form.ts";
import { toPrintable } from "../../shared/text.ts";

const COMPLETION_TIMEOUT_MS = 5000;
const TURN_START_TIMEOUT_MS = 15_000;
const TURN_START_POLL_MS = 5;

/** An apostrophe in prose is not a quote, so only double quotes group words. */
const splitWords = (typed: string): string[] =>
  (typed.match(/(?:"[^"]*"|\S)+/g) ?? []).map((word) => word.replace(/"([^"]*)"/g, "$1"));

/** Reads `name=value` words. The other words fill the remaining arguments in order, and the last takes the rest. */
export function parsePromptArguments({ arguments: declared }: Prompt, typed: string): Values {
  const names = declared.map(({ name }) => name);
  const { named = [], positional = [] } = Object.groupBy(splitWords(typed), (word) =>
    names.some((name) => word.startsWith(`${name}=`)) ? "named" : "positional",
  );

  const values: Values = Object.fromEntries(named.map((word) => word.split(/=(.*)/s, 2)));

  const unfilled = names.filter((name) => !Object.hasOwn(values, name));
  if (positional.length > 0 && unfilled.length === 0)
    throw new Failure(`The prompt has no argument for "${positional.join(" ")}"`, "Leave it out.");

  for (const [index, name] of unfilled.slice(0, positional.length).entries()) {
    const isLast = index === unfilled.length - 1;
    values[name] = positional.slice(index, isLast ? undefined : index + 1).join(" ");
  }

  return values;
}

interface Completion {
  /** Replaces the word that is being typed. */
  word: string;
  label: string;
  description?: string | undefined;
}

function completeArgumentName(prompt: Prompt, given: Values, prefix: string): Completion[] {
  return prompt.arguments
    .filter(({ name }) => !Object.hasOwn(given, name) && name.startsWith(prefix))
    .map(({ name, description }) => ({ word: `${name}=`, label: name, description }));
}

async function completeArgumentValue(
  manager: ServerRequester,
  server: string,
  prompt: Prompt,
  given: Values,
  argument: { name: string; value: string },
): Promise<Completion[]> {
  const params = {
    ref: { type: "ref/prompt", name: prompt.name },
    argument,
    context: { arguments: given },
  };
  const { completion } = await manager.request(server, "completion/complete", params, {
    signal: AbortSignal.timeout(COMPLETION_TIMEOUT_MS),
  });

  return arrayOr(objectOr(completion).values)
    .map(String)
    .map((value) => {
      const quoted = /\s/.test(value) ? `"${value}"` : value;
      return { word: `${argument.name}=${quoted}`, label: value };
    });
}

/** Completes an argument's name, and then its value if the server offers completions. */
export async function completePrompt(
  manager: ServerRequester & UserChannel,
  server: string,
  prompt: Prompt,
  typed: string,
): Promise<AutocompleteItem[] | null> {
  const [, before = "", word = ""] = /^(.*\s)?(\S*)$/s.exec(typed) ?? [];
  const given = parsePromptArguments(prompt, before);
  const argument = prompt.arguments.find(({ name }) => word.startsWith(`${name}=`));

  let completions = completeArgumentName(prompt, given, word);
  if (argument && manager.server(server).catalog?.capabilities.completions) {
    const { name } = argument;
    const value = word.slice(name.length + 1);
    completions = await completeArgumentValue(manager, server, prompt, given, { name, value });
  }

  // If a completion equals the typed word, Enter would accept it instead of sending the command.
  const useful = completions.filter((completion) => completion.word !== word);
  if (useful.length === 0) return null;

  return useful.map((completion) => ({
    value: before + toPrintable(completion.word),
    label: toPrintable(completion.label),
    description: toPrintable(completion.description ?? ""),
  }));
}

/** Shows a form if a required argument is missing. Returns undefined if the user cancels. */
async function askForMissingArguments(
  manager: ServerRequester & UserChannel,
  server: string,
  prompt: Prompt,
  given: Values,
): Promise<Values | undefined> {
  const missing = prompt.arguments.find(({ name, required }) => required && !given[name]);
  if (!missing) return given;
  if (!manager.ask)
    throw new Failure(`The prompt needs ${missing.name}`, `Add ${missing.name}=value.`);

  const answer = await manager.ask({
    kind: "form",
    title: `${server}/${prompt.name}`,
    body: [prompt.description ?? ""],
    fields: listPromptFields(prompt, given),
    enter: "send",
    isInvited: true,
  });
  if (!answer) return undefined;

  return dropEmptyValues(answer.values);
}

/** Without a UI, Pi exits when the command returns, which may be before the turn has begun. */
async function waitForTurn(context: ExtensionCommandContext): Promise<void> {
  const deadline = Date.now() + TURN_START_TIMEOUT_MS;

  while (context.isIdle() && Date.now() < deadline) await sleep(TURN_START_POLL_MS);
  await context.waitForIdle();
}

/** Fetches a prompt, and sends it as the user's message. */
export async function runPrompt(
  pi: ExtensionAPI,
  context: ExtensionCommandContext,
  manager: ServerRequester & UserChannel,
  server: string,
  prompt: Prompt,
  typed: string,
): Promise<void> {
  const values = await askForMissingArguments(
    manager,
    server,
    prompt,
    parsePromptArguments(prompt, typed),
  );
  if (!values) return;

  const fetched = await fetchPrompt(manager, server, prompt, values);
  const content = await toModelContent(server, joinPromptMessages(fetched));
  if (content.length === 0)
    throw new Failure(`${server} gave an empty prompt`, "Check its arguments.");

  // Pi shows a user's message as it is, so it must hold no escape codes.
  const cleaned = content.map((block) =>
    block.type === "text"
      ? { ...block, text: block.text.split("\t").map(toPrintable).join("\t") }
      : block,
  );
  pi.sendUserMessage(cleaned, context.isIdle() ? {} : { deliverAs: "followUp" });

  if (!context.hasUI) await waitForTurn(context);
}
