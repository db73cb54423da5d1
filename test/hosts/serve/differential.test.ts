// The same requests, directly and through `serve --direct`, give the same messages.
// `normalize` has every difference that is allowed, and docs/serving.md lists them.
import { once } from "node:events";
import { createInterface } from "node:readline";
import { expect, test } from "vitest";
import { CLI, sandbox } from "../../support/sandbox.ts";
import { everything, filesystem, fixture, memory } from "../../support/servers.ts";

const ANSWERS = {
  "elicitation/create": { action: "accept", content: { name: "Ada" } },
  "sampling/createMessage": {
    role: "assistant",
    model: "m",
    content: { type: "text", text: "Hi" },
  },
};

const callTool = (name, args = {}) => [
  "tools/call",
  { name, arguments: args, _meta: { progressToken: "p" } },
];
const LISTS = ["prompts/list", "resources/list", "resources/templates/list"].map((method) => [
  method,
  {},
]);

const text = { type: "text", text: "a" };
const form = {
  message: "Who?",
  requestedSchema: { type: "object", properties: { name: { type: "string" } } },
};

const CASES = {
  everything: {
    entry: everything(),
    requests: [
      ...LISTS,
      callTool("echo", { message: "Hello" }),
      callTool("get-sum", { a: 1, b: "wrong" }),
      callTool("get-tiny-image"),
      callTool("get-annotated-message", { messageType: "error", includeImage: true }),
      callTool("get-structured-content", { location: "Chicago" }),
      callTool("get-resource-links", { count: 2 }),
      callTool("trigger-long-running-operation", { duration: 0.1, steps: 2 }),
      callTool("trigger-sampling-request", { prompt: "Greet" }),
      callTool("trigger-elicitation-request"),
      ["prompts/get", { name: "args-prompt", arguments: { city: "Oslo" } }],
      ["resources/read", { uri: "demo://resource/static/document/features.md" }],
      [
        "completion/complete",
        {
          ref: { type: "ref/prompt", name: "completable-prompt" },
          argument: { name: "department", value: "E" },
        },
      ],
    ],
  },
  filesystem: {
    entry: filesystem(),
    requests: [
      callTool("read_text_file", { path: "notes.txt" }),
      callTool("read_text_file", { path: "missing.txt" }),
    ],
  },
  memory: { entry: memory(), requests: [callTool("search_nodes", { query: "cats" })] },
  "our misbehaving server": {
    entry: fixture({
      resources: [
        { uri: "a://1", text: "One", _meta: { a: 1 }, listed: { title: "First", size: 3 } },
      ],
    }),
    requests: [
      ["resources/list", {}],
      ["resources/read", { uri: "a://1" }],
      callTool("steps", { count: 3, ms: 20, message: "Step" }),
      callTool("result", { result: { content: [text], isError: true, _meta: { a: 1 } } }),
      callTool("result", { result: { content: [], structuredContent: { a: [1, null] } } }),
      callTool("result", {
        result: { content: [{ ...text, annotations: { priority: 1 }, _meta: { a: 1 } }] },
      }),
      callTool("notify", {
        method: "notifications/message",
        params: { level: "info", logger: "db", data: { a: 1 } },
      }),
      callTool("ask", { requests: [{ method: "elicitation/create", params: form }] }),
    ],
  },
};

/** Sends the requests one by one, and returns every message that comes back. `prefix` goes before each name. */
async function recordSession(box, { command, args }, requests, prefix) {
  const child = box.start(command, args);
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const write = (message) =>
    child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const addPrefix = (params) =>
    JSON.parse(JSON.stringify(params).replace(/(?<=^\{"name":"|"ref\/prompt","name":")/, prefix));
  const messages = [];

  const request = async (method, params) => {
    write({ id: "own", method, params: addPrefix(params) });

    while (true) {
      const message = JSON.parse((await lines.next()).value);

      messages.push(message);
      if (!message.method) return;
      if (message.id !== undefined) write({ id: message.id, result: ANSWERS[message.method] });
    }
  };

  child.stderr.resume();

  const capabilities = { elicitation: {}, sampling: {} };
  await request("initialize", {
    protocolVersion: "2025-11-25",
    capabilities,
    clientInfo: { name: "test", version: "1" },
  });
  write({ method: "notifications/initialized" });
  await request("ping", {});
  messages.length = 0;

  for (const [method, params] of [["tools/list", {}], ...requests]) await request(method, params);

  child.kill();
  await once(child, "exit");

  return messages;
}

function normalizeTool({ name, outputSchema, execution, inputSchema, ...tool }) {
  return {
    ...tool,
    name: name.replace(/^s__/, ""),
    inputSchema: { properties: {}, ...inputSchema },
  };
}

function normalizePrompt({ name, arguments: args = [], ...prompt }) {
  const filled = args.map((argument) => ({ description: "", required: false, ...argument }));

  return { description: "", ...prompt, name: name.replace(/^s__/, ""), arguments: filled };
}

function normalize(messages) {
  // Changes to lists are announced in batches, and a list comes in one page.
  const kept = messages.filter(({ method = "" }) => !method.endsWith("list_changed"));

  return kept.map(({ id, result, ...message }) => {
    if (!result) return message;

    const { nextCursor, tools, prompts, ...others } = result;
    const ownTools = tools?.filter(({ name }) => name !== "read_instructions");

    return {
      ...others,
      tools: ownTools?.map(normalizeTool),
      prompts: prompts?.map(normalizePrompt),
    };
  });
}

test.each(Object.keys(CASES))("%s gives the same messages through serve", async (name) => {
  const { entry, requests } = CASES[name];
  using box = sandbox({ s: entry });
  box.write("notes.txt", "Read me");
  const serve = { command: process.execPath, args: [CLI, "serve", "--direct"] };

  const direct = await recordSession(box, entry, requests, "");
  const served = await recordSession(box, serve, requests, "s__");

  expect(direct.length).toBeGreaterThan(requests.length);
  expect(normalize(served)).toEqual(normalize(direct));
});
