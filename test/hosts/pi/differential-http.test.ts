// Each of these servers departs from the protocol in one way. If Pi's built-in client can use it, ours must too.
import { McpClient, StreamableHttpTransport } from "@earendil-works/pi-mcp";
import { expect, test } from "vitest";
import { httpFixture, reply } from "../../support/http-server.ts";
import { startTestManager } from "../../support/manager.ts";
import { sandbox } from "../../support/sandbox.ts";

const event = (message) => `data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}`;
const EVENTS = { "content-type": "text/event-stream" };
const stream = ({ response }, text, headers = EVENTS) => reply(response, 200, text, headers);
const refuse = ({ response, message }, error, status = 200) =>
  reply(response, status, { jsonrpc: "2.0", id: message.id, error });

const onMethod = (method, handle) => (exchange) =>
  exchange.message.method === method && handle(exchange);
const onCall = (handle) => onMethod("tools/call", handle);
const withResultFields = (fields) =>
  onCall(({ answer }) => void Object.assign(answer.result, fields));

/** The call's stream ends after the text `first`. `onResume` may answer each attempt to resume it. */
const resumed = (first, onResume) => (exchange) => {
  const { message, headers, memory } = exchange;
  if (message.method === "tools/call") {
    Object.assign(memory, { answer: exchange.answer, tries: 0 });
    return stream(exchange, first);
  }
  return (
    headers["last-event-id"] === "1" &&
    (onResume?.(exchange, memory.tries++) || stream(exchange, `${event(memory.answer)}\n\n`))
  );
};

/** The call is answered only once the client has answered this request. */
const asking = (request) => (exchange) => {
  const { message, response, memory, answer } = exchange;
  if (message.result && message.id === request.id) memory.finish();
  if (message.method !== "tools/call") return false;
  memory.finish = () => response.end(`${event(answer)}\n\n`);
  response.writeHead(200, EVENTS).write(`${event(request)}\n\n`);
  return true;
};

const withProgressFields = (fields) =>
  onCall((exchange) => {
    const params = {
      progressToken: exchange.message.params._meta.progressToken,
      progress: 1,
      ...fields,
    };
    exchange.memory.sendsProgress = true;
    const notice = event({ method: "notifications/progress", params });
    return stream(exchange, `${notice}\n\n${event(exchange.answer)}\n\n`);
  });

const stateless =
  (handle = () => false) =>
  (exchange) => {
    if (exchange.message.method === "initialize")
      return refuse(exchange, { code: -32601, message: "No" });
    return handle(exchange);
  };
const withDiscoveryFields = (fields) =>
  stateless(onMethod("server/discover", ({ answer }) => void Object.assign(answer.result, fields)));

const redirecting = (status, location) => (exchange) =>
  !exchange.url.search &&
  exchange.message.method &&
  reply(exchange.response, status, "", { location: location(exchange) });

const SERVERS = {
  "ids as text": ({ answer }) => void Object.assign(answer, { id: String(answer.id) }),
  "no answer to id 0": ({ message, response }) => message.id === 0 && reply(response, 202),
  "an error for empty params": onMethod(
    "tools/list",
    (exchange) => exchange.message.params && refuse(exchange, { code: -32602 }),
  ),
  "no blank line at the end": onCall((exchange) => stream(exchange, event(exchange.answer))),
  "CR for a line end": onCall((exchange) => stream(exchange, `${event(exchange.answer)}\r\r`)),
  "a BOM and an unnamed event": onCall((exchange) =>
    stream(exchange, `\ufeffevent:\n${event(exchange.answer)}\n\n`),
  ),
  "a content type in capitals": onCall((exchange) =>
    stream(exchange, `${event(exchange.answer)}\n\n`, { "content-type": "Text/Event-Stream" }),
  ),
  "an event with only an id": resumed("id: 1\nretry: 10\n\n"),
  "a resumption that fails once": resumed(
    "id: 1\nretry: 10\ndata: \n\n",
    ({ response }, tries) => tries === 0 && reply(response, 503),
  ),
  "a resumption that is empty once": resumed(
    "id: 1\nretry: 10\ndata: \n\n",
    (exchange, tries) => tries === 0 && stream(exchange, ": wait\n\n"),
  ),
  "a 307 to another origin": redirecting(
    307,
    ({ url }) => `http://localhost:${url.port}/mcp?moved`,
  ),
  "a 303 to the answer": (exchange) =>
    exchange.url.search
      ? reply(exchange.response, 200, JSON.parse(exchange.url.searchParams.get("is")))
      : onCall(
          redirecting(303, ({ answer }) => `/mcp?is=${encodeURIComponent(JSON.stringify(answer))}`),
        )(exchange),
  "_meta as text": withResultFields({ _meta: "x" }),
  "_meta with odd values": withResultFields({
    _meta: { progressToken: null, "io.modelcontextprotocol/related-task": "x" },
  }),
  "a fraction for an error's code": onCall((exchange) =>
    refuse(exchange, { code: 1.5, message: "Reached" }),
  ),
  "progress of other types": withProgressFields({ total: "5", message: { a: 1 } }),
  "a request with a list for params": asking({ id: 7, method: "ping", params: [] }),
  "a request with a fraction for its id": asking({ id: 1.5, method: "ping" }),
  "a schema that may be null": onMethod("tools/list", ({ answer }) => {
    answer.result.tools[0].inputSchema.type = ["object", "null"];
  }),
  "the stateless revision in answer to initialize": onMethod("initialize", ({ answer }) => {
    answer.result.protocolVersion = "2026-07-28";
  }),
  "stateless, with true for a capability": withDiscoveryFields({ capabilities: { tools: true } }),
  "stateless, with nulls": withDiscoveryFields({
    capabilities: { tools: { listChanged: null }, prompts: null },
    _meta: null,
  }),
  "stateless, with numbers only for ids": stateless(
    ({ message, response }) => typeof message.id === "string" && reply(response, 400),
  ),
  "stateless, with an error as a 422": stateless(
    onCall((exchange) => refuse(exchange, { code: -32602, message: "Reached" }, 422)),
  ),
};

const standardResult = (method) =>
  ({
    initialize: {
      protocolVersion: "2025-11-25",
      capabilities: { tools: {} },
      serverInfo: { name: "odd", version: "1" },
    },
    "server/discover": {
      resultType: "complete",
      supportedVersions: ["2026-07-28"],
      capabilities: { tools: {} },
    },
    "tools/list": { tools: [{ name: "t", inputSchema: { type: "object" } }] },
    "tools/call": { content: [{ type: "text", text: "Reached" }] },
  })[method] ?? {};

test.each(Object.entries(SERVERS))(
  "a server with %s works in Pi's client and in ours",
  async (_, alterResponse) => {
    const memory = {};
    using server = await httpFixture({}, (request, response) => {
      const { id, method } = request.message;
      const answer = { jsonrpc: "2.0", id, result: standardResult(method) };
      if (alterResponse({ ...request, response, answer, memory }) === true) return true;
      if (request.method !== "POST") return reply(response, 405);
      return method && id !== undefined ? reply(response, 200, answer) : reply(response, 202);
    });
    /** Returns the text of the call's result or error, and whether progress arrived. */
    const observeCall = async (call) => {
      let hadProgress = false;
      const text = await call(() => {
        hadProgress = true;
      }).then(
        ({ content }) => content[0].text,
        ({ message }) => message,
      );
      return { text, hadProgress };
    };

    const pi = new McpClient({ name: "pi", version: "1" });
    await pi.connect(new StreamableHttpTransport({ url: server.url }));
    await pi.listTools();
    const builtIn = await observeCall((onProgress) => pi.callTool("t", {}, { onProgress }));
    await pi.close();
    const expected = {
      text: expect.stringContaining("Reached"),
      hadProgress: memory.sendsProgress === true,
    };
    expect(builtIn).toEqual(expected);

    using box = sandbox({ s: { url: server.url, timeout: 20 } });
    await using manager = await startTestManager(box);

    expect(await observeCall((onProgress) => manager.call("s", "t", {}, { onProgress }))).toEqual(
      expected,
    );
  },
);
