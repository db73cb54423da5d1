import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import type { Requests, User } from "../../runtime/interfaces.ts";
import { toContent } from "../../runtime/tools/results.ts";
import type { Prompt } from "../../shared/catalog.ts";
import type { Field, Values } from "../../shared/form.ts";
import { arrayOr, objectOr } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";
import { printable } from "../../shared/text.ts";

const COMPLETION_MS = 5000;

/** An apostrophe in prose is not a quote, so only double quotes group words. */
const wordsOf = (typed: string): string[] =>
  (typed.match(/(?:"[^"]*"|\S)+/g) ?? []).map((word) => word.replace(/"([^"]*)"/g, "$1"));

/** Reads `name=value` words. The other words fill the remaining arguments in order, and the last takes the rest. */
export function promptArguments({ arguments: declared }: Prompt, typed: string): Values {
  const names = declared.map(({ name }) => name);
  const { named = [], loose = [] } = Object.groupBy(wordsOf(typed), (word) =>
    names.some((name) => word.startsWith(`${name}=`)) ? "named" : "loose",
  );
  const values: Values = Object.fromEntries(named.map((word) => word.split(/=(.*)/s, 2)));
  const open = names.filter((name) => !Object.hasOwn(values, name));
  if (loose.length > 0 && open.length === 0)
    throw new Failure(`The prompt has no argument for "${loose.join(" ")}"`, "Leave it out.");
  for (const [at, name] of open.slice(0, loose.length).entries())
    values[name] = (at === open.length - 1 ? loose.slice(at).join(" ") : loose[at]) ?? "";
  return values;
}

/** Completes an argument's name, and then its value if the server offers that. */
export async function completePrompt(
  manager: Requests & User,
  server: string,
  prompt: Prompt,
  typed: string,
): Promise<AutocompleteItem[] | null> {
  const [, before = "", word = ""] = /^(.*\s)?(\S*)$/s.exec(typed) ?? [];
  const given = promptArguments(prompt, before);
  const argument = prompt.arguments.find(({ name }) => word.startsWith(`${name}=`));
  let items = prompt.arguments
    .filter(({ name }) => !Object.hasOwn(given, name) && name.startsWith(word))
    .map(({ name, description }) => ({ word: `${name}=`, label: name, description }));
  if (argument && manager.server(server).catalog?.capabilities.completions) {
    const params = {
      ref: { type: "ref/prompt", name: prompt.name },
      argument: { name: argument.name, value: word.slice(argument.name.length + 1) },
      context: { arguments: given },
    };
    const { completion } = await manager.request(server, "completion/complete", params, {
      signal: AbortSignal.timeout(COMPLETION_MS),
    });
    const values = arrayOr(objectOr(completion).values).map(String);
    items = values.map((value) => ({
      word: `${argument.name}=${/\s/.test(value) ? `"${value}"` : value}`,
      label: value,
      description: undefined,
    }));
  }
  // Offering what is typed already would make Enter complete instead of send.
  const useful = items.filter((item) => item.word !== word);
  if (useful.length === 0) return null;
  return useful.map((item) => ({
    value: before + printable(item.word),
    label: printable(item.label),
    description: printable(item.description ?? ""),
  }));
}

async function withRequired(
  manager: Requests & User,
  server: string,
  prompt: Prompt,
  given: Values,
): Promise<Values | undefined> {
  const missing = prompt.arguments.find(({ name, required }) => required && !given[name]);
  if (!missing) return given;
  if (!manager.ask)
    throw new Failure(`The prompt needs ${missing.name}`, `Add ${missing.name}=value.`);
  const fields = prompt.arguments.map(
    ({ name, description, required }): Field => ({
      name,
      label: name,
      kind: "text",
      required,
      help: description,
      initial: given[name],
    }),
  );
  const answer = await manager.ask({
    kind: "form",
    title: `${server}/${prompt.name}`,
    body: [prompt.description ?? ""],
    fields,
    enter: "send",
    isInvited: true,
  });
  return (
    answer && Object.fromEntries(Object.entries(answer.values).filter(([, value]) => value !== ""))
  );
}

/** Fetches a prompt, and sends it as the user's message. */
export async function runPrompt(
  pi: ExtensionAPI,
  context: ExtensionCommandContext,
  manager: Requests & User,
  server: string,
  prompt: Prompt,
  typed: string,
): Promise<void> {
  const values = await withRequired(manager, server, prompt, promptArguments(prompt, typed));
  if (!values) return;
  const result = await manager.request(server, "prompts/get", {
    name: prompt.name,
    arguments: values,
  });
  const messages = arrayOr(result.messages).map(objectOr);
  const isDialogue = messages.some(({ role }) => role !== "user");
  const blocks = messages.flatMap(({ role, content }) => [
    ...(isDialogue ? [{ type: "text", text: `[${role}]` }] : []),
    ...[content].flat().map(objectOr),
  ]);
  const content = await toContent(server, { content: blocks });
  if (content.length === 0)
    throw new Failure(`${server} gave an empty prompt`, "Check its arguments.");
  // Pi shows a user's message as it is, so it must hold no escape codes.
  const cleaned = content.map((block) =>
    block.type === "text"
      ? { ...block, text: block.text.split("\t").map(printable).join("\t") }
      : block,
  );
  pi.sendUserMessage(cleaned, context.isIdle() ? {} : { deliverAs: "followUp" });
  if (context.hasUI) return;
  // Without a UI, Pi exits when the command returns, which may be before the turn has begun.
  for (const until = Date.now() + 15_000; context.isIdle() && Date.now() < until; ) await sleep(5);
  await context.waitForIdle();
}
