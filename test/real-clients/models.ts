// Scripted models, in the wire format of each client.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { listen } from "../support/servers.ts";

const usage = { input_tokens: 11, output_tokens: 7, total_tokens: 18 };

/** Each format gives the events of a reply, and the tools' results in a request. */
export const anthropic = {
  events(step, id) {
    const isText = typeof step === "string";
    const message = {
      id,
      type: "message",
      role: "assistant",
      model: "scripted",
      content: [],
      usage,
    };
    const block = isText
      ? { type: "text", text: "" }
      : { type: "tool_use", id, name: step.name, input: {} };
    const delta = isText
      ? { type: "text_delta", text: step }
      : { type: "input_json_delta", partial_json: JSON.stringify(step.args) };
    return [
      { type: "message_start", message },
      { type: "content_block_start", index: 0, content_block: block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: isText ? "end_turn" : "tool_use" }, usage },
      { type: "message_stop" },
    ];
  },
  results: ({ messages }) =>
    messages.flatMap(({ content }) => content).filter(({ type }) => type === "tool_result"),
};

export const responses = {
  events(step, id) {
    const item =
      typeof step === "string"
        ? { type: "message", id, role: "assistant", content: [{ type: "output_text", text: step }] }
        : {
            type: "function_call",
            call_id: id,
            namespace: `mcp__${step.server}`,
            name: step.name,
            arguments: JSON.stringify(step.args),
          };
    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id, usage } },
    ];
  },
  results: ({ input }) => input.filter(({ type }) => type === "function_call_output"),
};

export const gemini = {
  events(step) {
    const part = typeof step === "string" ? { text: step } : { functionCall: step };
    return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }];
  },
  results: ({ contents }) =>
    contents.flatMap(({ parts }) => parts).filter((part) => part.functionResponse),
};

export const chat = {
  events(step, id) {
    const isText = typeof step === "string";
    const called = { name: step.name, arguments: JSON.stringify(step.args) };
    const delta = isText
      ? { content: step }
      : { tool_calls: [{ index: 0, id, type: "function", function: called }] };
    return [
      { choices: [{ index: 0, delta: { role: "assistant", ...delta } }] },
      { choices: [{ index: 0, delta: {}, finish_reason: isText ? "stop" : "tool_calls" }] },
    ];
  },
  results: ({ messages }) => messages.filter(({ role }) => role === "tool"),
};

/** Replies with `steps` in order. A request without tools, such as one for a title, doesn't use up a step. */
export async function startScriptedModel(format, steps) {
  let results = [];
  let count = 0;
  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => ({}));
    const isTurn = body.tools?.length > 0;
    if (isTurn) results = format.results(body).map((result) => JSON.stringify(result));
    const step = (isTurn && steps[results.length]) || "Finished";
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of format.events(step, `call_${++count}`))
      response.write(
        `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
      );
    response.end();
  });
  return {
    url: `http://127.0.0.1:${await listen(server)}`,
    results: () => results,
    [Symbol.dispose]() {
      server.close();
      server.closeAllConnections();
    },
  };
}
