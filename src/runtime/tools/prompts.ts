// A server's prompts, in any host.

import { type Prompt, type ToolResult, toToolResult } from "../../shared/catalog.ts";
import type { Values } from "../../shared/form.ts";
import { arrayOr, getOwn, type JsonObject, objectOr } from "../../shared/json.ts";
import { Failure, UsageFailure } from "../../shared/problem.ts";
import { didYouMean } from "../../shared/text.ts";
import type { ServerRequester } from "../interfaces.ts";

/** Throws unless there is such a prompt, and `values` fit it. */
export function requirePrompt(
  server: string,
  prompts: Prompt[],
  name: string,
  values: Values,
): Prompt {
  const prompt = prompts.find((listed) => listed.name === name);
  if (!prompt)
    throw new Failure(
      `${server} has no prompt "${name}"`,
      didYouMean(
        name,
        prompts.map((listed) => listed.name),
      ) ?? "List its prompts to see what it offers.",
    );

  const names = prompt.arguments.map((argument) => argument.name);
  const unknown = Object.keys(values).find((key) => !names.includes(key));
  if (unknown)
    throw new UsageFailure(
      `The prompt has no argument "${unknown}"`,
      didYouMean(unknown, names) ?? `It has ${names.join(", ") || "none"}.`,
    );

  const missing = prompt.arguments.find(
    (argument) => argument.required && getOwn(values, argument.name) === undefined,
  );
  if (missing)
    throw new UsageFailure(`The prompt needs ${missing.name}`, `Add ${missing.name}=value.`);

  return prompt;
}

export const fetchPrompt = (
  manager: ServerRequester,
  server: string,
  { name }: Pick<Prompt, "name">,
  values: Values,
  signal?: AbortSignal,
): Promise<JsonObject> =>
  manager.request(server, "prompts/get", { name, arguments: values }, { signal });

/** Joins a prompt's messages into one. If some are not the user's, each is labelled with its role. */
export function joinPromptMessages(fetched: JsonObject): ToolResult {
  const messages = arrayOr(fetched.messages).map(objectOr);
  const isDialogue = messages.some(({ role }) => role !== "user");

  const content = messages.flatMap((message) => {
    const blocks = [message.content].flat().map(objectOr);

    return isDialogue ? [{ type: "text", text: `[${message.role}]` }, ...blocks] : blocks;
  });

  return toToolResult({ content });
}
