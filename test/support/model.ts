import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { listen } from "./servers.ts";

const getText = (content) =>
  typeof content === "string"
    ? content
    : (content ?? []).map((part) => part.text ?? `<${part.type}>`).join("");

/** A step that calls a tool. */
export const call = (name, args = {}) => ({ name, args });
export const script = (code) => call("codemode", { code });

/**
 * An OpenAI-compatible model on loopback that plays `steps` in order, and then says "Finished". A step is a tool
 * call, a text, or a function that returns one.
 */
export async function scriptedModel(box, steps = []) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    requests.push({ ...body, at: performance.now() });
    const next = steps.shift() ?? "Finished";
    const step = typeof next === "function" ? await next(body) : next;

    const toolCall = {
      index: 0,
      id: `call_${requests.length}`,
      type: "function",
      function: { name: step.name, arguments: JSON.stringify(step.args) },
    };
    const isText = typeof step === "string";
    const chunks = [
      {
        choices: [
          {
            index: 0,
            delta: isText
              ? { role: "assistant", content: step }
              : { role: "assistant", tool_calls: [toolCall] },
          },
        ],
      },
      {
        choices: [{ index: 0, delta: {}, finish_reason: isText ? "stop" : "tool_calls" }],
        usage: { prompt_tokens: 11, completion_tokens: 7 },
      },
    ];

    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(
      `${chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join("")}data: [DONE]\n\n`,
    );
  });

  const baseUrl = `http://127.0.0.1:${await listen(server)}/v1`;
  const models = ["scripted", "scripted-mini"].map((id) => ({
    id,
    input: ["text", "image"],
    contextWindow: 1_000_000,
  }));
  box.write("~/.pi/agent/models.json", {
    providers: {
      loopback: { baseUrl, api: "openai-completions", apiKey: "provider-key-1234", models },
    },
  });

  return {
    requests,
    steps,
    /** The names of the tools declared in a request. */
    declared: (index = -1) => (requests.at(index).tools ?? []).map((tool) => tool.function.name),
    messages: (role, index = -1) =>
      requests
        .at(index)
        .messages.filter((message) => message.role === role)
        .map(({ content }) => getText(content)),
    system: (index = -1) =>
      requests
        .at(index)
        .messages.filter(({ role }) => role === "system" || role === "developer")
        .map(({ content }) => getText(content))
        .join("\n"),
    /** What each tool call returned, as the model got it. */
    results: () =>
      requests
        .at(-1)
        .messages.filter(({ role }) => role === "tool")
        .map(({ content }) => getText(content)),
    [Symbol.dispose]() {
      server.close();
      server.closeAllConnections();
    },
  };
}
