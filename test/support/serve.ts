import { once } from "node:events";
import { createInterface } from "node:readline";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { CLI } from "./sandbox.ts";

export const REVISIONS = ["2025-11-25", "2026-07-28"];
const REQUESTS = {
  elicitation: "elicitation/create",
  sampling: "sampling/createMessage",
  roots: "roots/list",
};

/** `answers` has a function for each of elicitation, sampling and roots that this client can do. */
async function connectClient(
  transport,
  {
    revision = REVISIONS[0],
    answers = {},
    name = "test",
    capabilities: more = {},
    extensions,
  } = {},
) {
  const capabilities = Object.fromEntries(
    Object.keys(answers).map((name) => [name, name === "roots" ? { listChanged: true } : {}]),
  );
  Object.assign(capabilities, more);

  const versionNegotiation = revision === REVISIONS[1] ? { mode: { pin: revision } } : undefined;
  const client = new Client(
    { name, version: "1" },
    { capabilities, versionNegotiation, extensions },
  );
  for (const [capability, answer] of Object.entries(answers))
    client.setRequestHandler(REQUESTS[capability], ({ params }) => answer(params));

  const heard = [];
  client.fallbackNotificationHandler = async (notification) => heard.push(notification);
  await client.connect(transport);

  const call = (name, args = {}, options = undefined) =>
    client.callTool({ name, arguments: args }, options);
  return Object.assign(client, {
    heard,
    call,
    text: async (...request) => (await call(...request)).content.map(({ text }) => text).join("\n"),
    names: async () =>
      (await client.listTools(undefined, { cacheMode: "bypass" })).tools.map((tool) => tool.name),
    /** Subscribes to changes of the tool list and of these resources, as the client's revision requires. */
    async follow(...uris) {
      if (revision === REVISIONS[1])
        await client.listen({ toolsListChanged: true, resourceSubscriptions: uris });
      else for (const uri of uris) await client.subscribeResource({ uri });
    },
    [Symbol.asyncDispose]: () => client.close(),
  });
}

export const connectStdioClient = ({ cwd, env }, args, options = {}) =>
  connectClient(
    new StdioClientTransport({ command: process.execPath, args, cwd, env, stderr: "ignore" }),
    options,
  );

export const connectHttpClient = (url, token, options = {}) =>
  connectClient(
    new StreamableHTTPClientTransport(new URL(url), {
      requestInit: { headers: { authorization: `Bearer ${token}` } },
    }),
    options,
  );

export const connectToServe = (box, options = {}) =>
  connectStdioClient(box, [CLI, "serve", ...(options.flags ?? [])], options);

export async function startServeOverHttp(box, ...flags) {
  const child = box.start(process.execPath, [CLI, "serve", "--http", ...flags]);
  const exited = once(child, "exit");
  child.stderr.resume();
  const [url] = await once(createInterface(child.stdout), "line");
  const token = box.read("~/.pi/agent/mcp-manager/serve-token").trim();
  return {
    url,
    headers: { authorization: `Bearer ${token}` },
    pid: child.pid,
    client: (options) => connectHttpClient(url, token, options),
    async [Symbol.asyncDispose]() {
      child.kill();
      await exited;
    },
  };
}
