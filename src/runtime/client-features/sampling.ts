import { type Ask, consent } from "../../shared/dialog.ts";
import { arrayOr, type JsonObject, objectOr, stringOr } from "../../shared/json.ts";
import { type Line, quoted, toned } from "../../shared/text.ts";
import type { Model, SamplingBlock, SamplingRequest } from "../host.ts";

/** The specification's code for a request that the user turned down. */
const declined = (): Error =>
  Object.assign(new Error("User rejected sampling request"), { code: -1 });
const unsupported = (what: string): Error =>
  Object.assign(new Error(`This client can't sample with ${what}`), { code: -32602 });

function readRequest(params: JsonObject): SamplingRequest {
  if (params.tools || params.toolChoice) throw unsupported("tools");
  const messages = arrayOr(params.messages)
    .map(objectOr)
    .map(({ role, content }): SamplingRequest["messages"][number] => {
      const blocks = [content].flat().map(objectOr);
      const odd = blocks.find(
        ({ type }) => type !== "text" && (type !== "image" || role === "assistant"),
      );
      if (odd) throw unsupported(`${odd.type} content`);
      return { role: role === "assistant" ? role : "user", content: blocks as SamplingBlock[] };
    });
  const temperature = typeof params.temperature === "number" ? params.temperature : undefined;
  return {
    systemPrompt: stringOr(params.systemPrompt),
    messages,
    maxTokens: Number(params.maxTokens),
    temperature,
  };
}

const section = (heading: string, text: string): Line[] => [
  [toned("bold", heading)],
  ...quoted(text),
];

function describe({ systemPrompt, messages, maxTokens }: SamplingRequest, model: Model): Line[] {
  const text = (block: SamplingBlock): string =>
    block.type === "text" ? block.text : `[${block.mimeType} image]`;
  return [
    `${model.name}, up to ${maxTokens} tokens, at your cost. Your conversation is not sent.`,
    ...(systemPrompt ? section("System prompt", systemPrompt) : []),
    ...messages.flatMap(({ role, content }) =>
      section(role === "user" ? "User" : "Assistant", content.map(text).join("\n")),
    ),
  ];
}

export interface Sampling {
  server: string;
  pickModel(hints: string[]): Model;
  /** Undefined when the user approved this server in advance. */
  ask: Ask | undefined;
  signal: AbortSignal;
}

/** Lets a server use the user's model. The user approves the request, and then the reply. */
export async function sample(
  params: JsonObject,
  { server, pickModel, ask, signal }: Sampling,
): Promise<JsonObject> {
  const approve = async (title: string, body: Line[], yes: string): Promise<void> => {
    if (ask && (await ask(consent(title, body, yes, "Decline"), signal))?.value !== "yes")
      throw declined();
  };
  const request = readRequest(params);
  const hints = arrayOr(objectOr(params.modelPreferences).hints).flatMap(
    (hint) => stringOr(objectOr(hint).name) || [],
  );
  const model = pickModel(hints);
  await approve(
    `The MCP server "${server}" wants to use your model`,
    describe(request, model),
    "Send it to the model",
  );
  const reply = await model.complete(server, request, signal);

  const stops = arrayOr(params.stopSequences).map((stop) =>
    stop ? reply.text.indexOf(String(stop)) : -1,
  );
  const end = Math.min(reply.text.length, ...stops.filter((at) => at >= 0));
  const text = reply.text.slice(0, end);
  await approve(
    `Give this reply to the MCP server "${server}"?`,
    section(model.name, text),
    "Give it to the server",
  );
  const stopReason = end < reply.text.length ? "stopSequence" : reply.stopReason;
  return { role: "assistant", content: { type: "text", text }, model: model.name, stopReason };
}
