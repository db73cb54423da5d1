import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Model, SamplingRequest } from "../../runtime/host.ts";

type PiModel = NonNullable<ExtensionContext["model"]>;
type PiMessage = Parameters<ExtensionContext["modelRegistry"]["complete"]>[1]["messages"][number];

const NO_COST = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

function toPiMessage(
  { role, content }: SamplingRequest["messages"][number],
  { api, provider, id }: PiModel,
): PiMessage {
  const timestamp = Date.now();
  if (role === "user") return { role, content, timestamp };

  const usage = { ...NO_COST, totalTokens: 0, cost: { ...NO_COST, total: 0 } };
  return {
    role,
    content: content.filter((block) => block.type === "text"),
    api,
    provider,
    model: id,
    usage,
    stopReason: "stop",
    timestamp,
  };
}

/**
 * Picks the model for a server's sampling request. The first hint that is part of an available model's name decides.
 * The current model is used if it matches that hint too, or if no hint matches.
 */
export function pickModel(
  pi: ExtensionAPI,
  context: ExtensionContext | undefined,
  hints: string[],
): Model {
  const usable = [context?.model ?? [], context?.modelRegistry.getAvailable() ?? []].flat();
  const findByHint = (hint: string): PiModel | undefined =>
    usable.find(({ id, name }) => `${id} ${name}`.toLowerCase().includes(hint.toLowerCase()));

  const model = hints.map(findByHint).find(Boolean) ?? context?.model;
  if (!context || !model) throw new Error("No model is available");

  return {
    name: `${model.provider}/${model.id}`,
    async complete(server, { systemPrompt, messages, maxTokens, temperature }, signal) {
      const conversation = {
        systemPrompt,
        messages: messages.map((message) => toPiMessage(message, model)),
      };
      const options = { maxTokens: Math.min(maxTokens, model.maxTokens), temperature, signal };
      const reply = await context.modelRegistry.complete(model, conversation, options);

      // `appendUsage` exists from Pi 1.8.
      pi.appendUsage?.({
        kind: "mcp-sampling",
        provider: model.provider,
        model: model.id,
        usage: reply.usage,
        note: server,
      });

      // A provider's error can name the user's account, so the server is told no more than this.
      if (reply.stopReason === "error" || reply.stopReason === "aborted")
        throw new Error("The model gave no reply");

      const text = reply.content
        .flatMap((block) => (block.type === "text" ? block.text : []))
        .join("");
      return { text, stopReason: reply.stopReason === "length" ? "maxTokens" : "endTurn" };
    },
  };
}
