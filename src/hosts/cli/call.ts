// The commands `call`, `resource` and `prompt`.

import { convertContentsToResult } from "../../runtime/tools/content.ts";
import { joinPromptMessages } from "../../runtime/tools/prompts.ts";
import { type JsonObject, stringOr } from "../../shared/json.ts";
import { UsageFailure } from "../../shared/problem.ts";
import { firstLine } from "../../shared/text.ts";
import { parsePair, readArguments, type Subject } from "./argument-words.ts";
import type { Operations } from "./operations.ts";
import { print, printJson, warn, writeOutput } from "./output.ts";
import { type OutputFlags, prepareSaveFolder, printResult } from "./print-result.ts";

export async function call(
  operations: Operations,
  { server, name, words }: Subject,
  flags: OutputFlags,
): Promise<void> {
  const given = await readArguments(words);
  prepareSaveFolder(flags);

  const result = await operations.callTool(server, name, given);

  await printResult({ server, name, result, data: result }, flags);
  if (result.isError) process.exitCode = 1;
}

const formatItem = (heading: string, description: string | undefined): string =>
  description ? `${heading}\n  ${firstLine(description)}` : heading;

function formatResource({ uri, uriTemplate, name, mimeType, description }: JsonObject): string {
  const facts = [name, mimeType, uriTemplate && "a template"].filter(Boolean);

  return formatItem(`${uri ?? uriTemplate} (${facts.join(", ")})`, stringOr(description));
}

export async function listResources(
  operations: Operations,
  server: string,
  { json }: OutputFlags,
): Promise<void> {
  const lists = await operations.listResources(server);
  const items = [...lists.resources, ...lists.resourceTemplates];

  if (json) printJson(lists);
  else if (items.length > 0) print(items.map(formatResource).join("\n"));
  else warn(`${server} lists no resources.`);
}

export async function readResource(
  operations: Operations,
  server: string,
  uri: string,
  flags: OutputFlags,
): Promise<void> {
  prepareSaveFolder(flags);

  const contents = await operations.readResource(server, uri);
  const blob = contents.length === 1 ? stringOr(contents[0]?.blob) : undefined;

  if (blob !== undefined && !process.stdout.isTTY && !flags.json && flags.save === undefined) {
    writeOutput(Buffer.from(blob, "base64"));
    return;
  }

  const name = uri.replace(/^.*\/|\.\w+$/g, "");

  await printResult(
    { server, name, result: convertContentsToResult(contents), data: { contents } },
    flags,
  );
}

export async function listPrompts(
  operations: Operations,
  server: string,
  { json }: OutputFlags,
): Promise<void> {
  const prompts = await operations.listPrompts(server);
  const lines = prompts.map((prompt) => {
    const usage = prompt.arguments.map(({ name, required }) =>
      required ? `${name}=…` : `[${name}=…]`,
    );

    return formatItem([prompt.name, ...usage].join(" "), prompt.description);
  });

  if (json) printJson(prompts);
  else if (lines.length > 0) print(lines.join("\n"));
  else warn(`${server} offers no prompts.`);
}

export async function getPrompt(
  operations: Operations,
  { server, name, words }: Subject,
  flags: OutputFlags,
): Promise<void> {
  // A prompt's arguments are always text.
  const values = words
    .map(parsePair)
    .map((pair) => [
      pair.key,
      "text" in pair ? pair.text : (stringOr(pair.json) ?? JSON.stringify(pair.json)),
    ]);
  const repeated = values.find(
    ([key], index) => values.findIndex(([other]) => other === key) < index,
  );
  if (repeated)
    throw new UsageFailure(
      `"${repeated[0]}" is given twice`,
      "A prompt takes one text for each argument.",
    );

  prepareSaveFolder(flags);

  const data = await operations.getPrompt(server, name, Object.fromEntries(values));

  await printResult({ server, name, result: joinPromptMessages(data), data }, flags);
}
