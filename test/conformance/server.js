// The tools, prompts and resources that the official suite's server scenarios ask for, to be offered through `serve`.
import { setTimeout as pause } from "node:timers/promises";
import { Server } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";

const text = (value) => ({ type: "text", text: value });
const PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";
const image = { type: "image", data: PNG, mimeType: "image/png" };
const embedded = (uri) => ({
  type: "resource",
  resource: { uri, mimeType: "text/plain", text: "Inside" },
});
const STRING = { type: "string" };
const titledChoices = (prefix) =>
  [1, 2, 3].map((n) => ({ const: `${prefix}${n}`, title: `Choice ${n}` }));
const UNTITLED_CHOICES = { ...STRING, enum: ["option1", "option2", "option3"] };

const capabilities = {
  tools: {},
  prompts: {},
  resources: { subscribe: true },
  logging: {},
  completions: {},
};
const server = new Server({ name: "behind", version: "1" }, { capabilities });

const elicit = (properties, message = "Fill this in") =>
  server.elicitInput({ message, requestedSchema: { type: "object", properties } });
const sample = (prompt) =>
  server.createMessage({ messages: [{ role: "user", content: text(prompt) }], maxTokens: 100 });
const answerAsText = async (answer) => [text(JSON.stringify(await answer))];

async function runThreeSteps(step) {
  for (const progress of [0, 50, 100]) await step(progress).then(() => pause(50));
  return [text("Done")];
}

const TOOLS = {
  test_simple_text: () => [text("Plain text")],
  test_image_content: () => [image],
  test_audio_content: () => [{ type: "audio", data: "UklGRg==", mimeType: "audio/wav" }],
  test_embedded_resource: () => [embedded("test://embedded-resource")],
  test_multiple_content_types: () => [text("Several"), image, embedded("test://mixed")],
  test_error_handling: () => Promise.reject(new Error("Failed on purpose")),
  test_tool_with_logging: (_, { log }) => runThreeSteps((step) => log("info", `At ${step}`)),
  test_tool_with_progress: (_, { notify, _meta }) =>
    runThreeSteps((progress) =>
      notify({ method: "notifications/progress", params: { ..._meta, progress, total: 100 } }),
    ),
  test_sampling: ({ prompt }) => answerAsText(sample(prompt)),
  test_elicitation: ({ message }) =>
    answerAsText(elicit({ username: STRING, email: STRING }, message)),
  test_elicitation_sep1034_defaults: () =>
    answerAsText(
      elicit({
        name: { ...STRING, default: "John Doe" },
        age: { type: "integer", default: 30 },
        score: { type: "number", default: 95.5 },
        status: { ...STRING, enum: ["active", "inactive", "pending"], default: "active" },
        verified: { type: "boolean", default: true },
      }),
    ),
  test_elicitation_sep1330_enums: () =>
    answerAsText(
      elicit({
        untitledSingle: UNTITLED_CHOICES,
        titledSingle: { ...STRING, oneOf: titledChoices("value") },
        legacyEnum: { ...STRING, enum: ["opt1", "opt2", "opt3"], enumNames: ["1", "2", "3"] },
        untitledMulti: { type: "array", items: UNTITLED_CHOICES },
        titledMulti: { type: "array", items: { anyOf: titledChoices("value") } },
      }),
    ),
};

const PROMPTS = {
  test_simple_prompt: () => [text("Plain prompt")],
  test_prompt_with_arguments: ({ arg1, arg2 }) => [text(`Got ${arg1} and ${arg2}`)],
  test_prompt_with_embedded_resource: ({ resourceUri }) => [embedded(resourceUri)],
  test_prompt_with_image: () => [image],
};

const RESOURCES = {
  "test://static-text": { mimeType: "text/plain", text: "Static" },
  "test://static-binary": { mimeType: "image/png", blob: PNG },
  "test://watched-resource": { mimeType: "text/plain", text: "Watched" },
};

function read({ uri }) {
  const id = /^test:\/\/template\/(.+)\/data$/.exec(uri)?.[1];
  const content = id
    ? { mimeType: "application/json", text: JSON.stringify({ id }) }
    : RESOURCES[uri];
  if (!content) throw Object.assign(new Error("No such resource"), { code: -32602, data: { uri } });
  return { contents: [{ uri, ...content }] };
}

const listEntries = (table, more) =>
  Object.keys(table).map((name) => ({ name, description: name, ...more?.(name) }));
const HANDLERS = {
  "tools/list": () => ({ tools: listEntries(TOOLS, () => ({ inputSchema: { type: "object" } })) }),
  "tools/call": async (params, request) => ({
    content: await TOOLS[params.name](params.arguments ?? {}, request),
  }),
  "prompts/list": () => ({ prompts: listEntries(PROMPTS) }),
  "prompts/get": async (params) => ({
    messages: (await PROMPTS[params.name](params.arguments ?? {})).map((content) => ({
      role: "user",
      content,
    })),
  }),
  "resources/list": () => ({ resources: listEntries(RESOURCES, (uri) => ({ uri })) }),
  "resources/templates/list": () => ({
    resourceTemplates: [{ name: "data", uriTemplate: "test://template/{id}/data" }],
  }),
  "resources/read": read,
  "resources/subscribe": () => ({}),
  "resources/unsubscribe": () => ({}),
  "completion/complete": () => ({ completion: { values: ["one"] } }),
};
for (const [method, handle] of Object.entries(HANDLERS))
  server.setRequestHandler(method, ({ params }, { mcpReq }) => handle(params, mcpReq));
await server.connect(new StdioServerTransport());
