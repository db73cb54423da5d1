import { type Ask, createConsentMenu } from "../../shared/dialog.ts";
import { arrayOr, type JsonObject, objectOr, stringOr } from "../../shared/json.ts";
import { type Line, quoteForReview, withTone } from "../../shared/text.ts";
import type { Model, SamplingBlock, SamplingRequest } from "../host.ts";

/** The specification's code for a request that the user turned down. */
const createDeclinedError = (): Error =>
  Object.assign(new Error("User rejected sampling request"), { code: -1 });
const createUnsupportedError = (what: string): Error =>
  Object.assign(new Error(`This client can't sample with ${what}`), { code: -32602 });

function readMessage({ role, content }: JsonObject): SamplingRequest["messages"][number] {
  const blocks = [content].flat().map(objectOr);

  for (const { type } of blocks) {
    const isSupported = type === "text" || (type === "image" && role !== "assistant");
    if (!isSupported) throw createUnsupportedError(`${type} content`);
  }

  return { role: role === "assistant" ? role : "user", content: blocks as SamplingBlock[] };
}

function readRequest(params: JsonObject): SamplingRequest {
  if (params.tools || params.toolChoice) throw createUnsupportedError("tools");

  const messages = arrayOr(params.messages).map(objectOr).map(readMessage);
  const temperature = typeof params.temperature === "number" ? params.temperature : undefined;

  return {
    systemPrompt: stringOr(params.systemPrompt),
    messages,
    maxTokens: Number(params.maxTokens),
    temperature,
  };
}

const formatSection = (heading: string, text: string): Line[] => [
  [withTone("bold", heading)],
  ...quoteForReview(text),
];

function describeRequest(
  { systemPrompt, messages, maxTokens }: SamplingRequest,
  model: Model,
): Line[] {
  const text = (block: SamplingBlock): string =>
    block.type === "text" ? block.text : `[${block.mimeType} image]`;

  return [
    `${model.name}, up to ${maxTokens} tokens, at your cost. Your conversation is not sent.`,
    ...(systemPrompt ? formatSection("System prompt", systemPrompt) : []),
    ...messages.flatMap(({ role, content }) =>
      formatSection(role === "user" ? "User" : "Assistant", content.map(text).join("\n")),
    ),
  ];
}

export interface SamplingOptions {
  server: string;
  pickModel(hints: string[]): Model;
  /** Undefined when the user approved this server in advance. */
  ask: Ask | undefined;
  signal: AbortSignal;
}

/** Lets a server use the user's model. The user approves the request, and then the reply. */
export async function sample(
  params: JsonObject,
  { server, pickModel, ask, signal }: SamplingOptions,
): Promise<JsonObject> {
  const approve = async (title: string, body: Line[], approveLabel: string): Promise<void> => {
    if (!ask) return;

    const answer = await ask(createConsentMenu(title, body, approveLabel, "Decline"), signal);
    if (answer?.value !== "yes") throw createDeclinedError();
  };

  const request = readRequest(params);

  const hints = arrayOr(objectOr(params.modelPreferences).hints).flatMap(
    (hint) => stringOr(objectOr(hint).name) || [],
  );

  const model = pickModel(hints);

  await approve(
    `The MCP server "${server}" wants to use your model`,
    describeRequest(request, model),
    "Send it to the model",
  );

  const reply = await model.complete(server, request, signal);

  const stopPositions = arrayOr(params.stopSequences).map((stop) =>
    stop ? reply.text.indexOf(String(stop)) : -1,
  );

  const end = Math.min(reply.text.length, ...stopPositions.filter((at) => at >= 0));
  const text = reply.text.slice(0, end);

  await approve(
    `Give this reply to the MCP server "${server}"?`,
    formatSection(model.name, text),
    "Give it to the server",
  );

  const stopReason = end < reply.text.length ? "stopSequence" : reply.stopReason;

  return { role: "assistant", content: { type: "text", text }, model: model.name, stopReason };
}
