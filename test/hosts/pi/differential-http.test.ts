// Servers that bend the protocol, each used by the client of Pi's built-in support and by ours.
import { McpClient, StreamableHttpTransport } from "@earendil-works/pi-mcp";
import { expect, test } from "vitest";
import { httpFixture, reply } from "../../support/http-server.ts";
import { running } from "../../support/manager.ts";
import { sandbox } from "../../support/sandbox.ts";

const event = (message) => `data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}`;
const EVENTS = { "content-type": "text/event-stream" };
const stream = ({ response }, text, headers = EVENTS) => reply(response, 200, text, headers);
const refuse = ({ response, message }, error, status = 200) =>
  reply(response, status, { jsonrpc: "2.0", id: message.id, error });

const on = (method, act) => (turn) => turn.message.method === method && act(turn);
const onCall = (act) => on("tools/call", act);
const resultWith = (more) => onCall(({ answer }) => void Object.assign(answer.result, more));

/** The call's stream ends after `first`, and `rest` answers each request for more. */
const resumed = (first, rest) => (turn) => {
  const { message, headers, memory } = turn;
  if (message.method === "tools/call") {
    Object.assign(memory, { answer: turn.answer, tries: 0 });
    return stream(turn, first);
  }
  return (
    headers["last-event-id"] === "1" &&
    (rest?.(turn, memory.tries++) || stream(turn, `${event(memory.answer)}\n\n`))
  );
};

/** The call is answered only once the client has answered this request. */
const asking = (request) => (turn) => {
  const { message, response, memory, answer } = turn;
  if (message.result && message.id === request.id) memory.finish();
  if (message.method !== "tools/call") return false;
  memory.finish = () => response.end(`${event(answer)}\n\n`);
  return response.writeHead(200, EVENTS).write(`${event(request)}\n\n`) || true;
};

const progressWith = (more) =>
  onCall((turn) => {
    const params = { progressToken: turn.message.params._meta.progressToken, progress: 1, ...more };
    turn.memory.sendsProgress = true;
    const notice = event({ method: "notifications/progress", params });
    return stream(turn, `${notice}\n\n${event(turn.answer)}\n\n`);
  });

const stateless =
  (act = () => false) =>
  (turn) => {
    if (turn.message.method === "initialize") return refuse(turn, { code: -32601, message: "No" });
    return act(turn);
  };
const discovering = (more) =>
  stateless(on("server/discover", ({ answer }) => void Object.assign(answer.result, more)));

const redirecting = (status, location) => (turn) =>
  !turn.url.search &&
  turn.message.method &&
  reply(turn.response, status, "", { location: location(turn) });

const SERVERS = {
  "ids as text": ({ answer }) => void Object.assign(answer, { id: String(answer.id) }),
  "id 0 taken for none": ({ message, response }) => message.id === 0 && reply(response, 202),
  "no empty params": on(
    "tools/list",
    (turn) => turn.message.params && refuse(turn, { code: -32602 }),
  ),
  "no blank line at the end": onCall((turn) => stream(turn, event(turn.answer))),
  "CR for a line end": onCall((turn) => stream(turn, `${event(turn.answer)}\r\r`)),
  "a BOM and an unnamed event": onCall((turn) =>
    stream(turn, `\ufeffevent:\n${event(turn.answer)}\n\n`),
  ),
  "a content type in capitals": onCall((turn) =>
    stream(turn, `${event(turn.answer)}\n\n`, { "content-type": "Text/Event-Stream" }),
  ),
  "an event with only an id": resumed("id: 1\nretry: 10\n\n"),
  "a resumption that fails once": resumed(
    "id: 1\nretry: 10\ndata: \n\n",
    ({ response }, tries) => tries === 0 && reply(response, 503),
  ),
  "a resumption that is empty once": resumed(
    "id: 1\nretry: 10\ndata: \n\n",
    (turn, tries) => tries === 0 && stream(turn, ": wait\n\n"),
  ),
  "a 307 to another origin": redirecting(
    307,
    ({ url }) => `http://localhost:${url.port}/mcp?moved`,
  ),
  "a 303 to the answer": (turn) =>
    turn.url.search
      ? reply(turn.response, 200, JSON.parse(turn.url.searchParams.get("is")))
      : onCall(
          redirecting(303, ({ answer }) => `/mcp?is=${encodeURIComponent(JSON.stringify(answer))}`),
        )(turn),
  "_meta as text": resultWith({ _meta: "x" }),
  "_meta with odd values": resultWith({
    _meta: { progressToken: null, "io.modelcontextprotocol/related-task": "x" },
  }),
  "a fraction for an error's code": onCall((turn) =>
    refuse(turn, { code: 1.5, message: "Reached" }),
  ),
  "progress of other types": progressWith({ total: "5", message: { a: 1 } }),
  "a request with a list for params": asking({ id: 7, method: "ping", params: [] }),
  "a request with a fraction for its id": asking({ id: 1.5, method: "ping" }),
  "a schema that may be null": on("tools/list", ({ answer }) => {
    answer.result.tools[0].inputSchema.type = ["object", "null"];
  }),
  "the stateless revision in answer to initialize": on("initialize", ({ answer }) => {
    answer.result.protocolVersion = "2026-07-28";
  }),
  "stateless, with true for a capability": discovering({ capabilities: { tools: true } }),
  "stateless, with nulls": discovering({
    capabilities: { tools: { listChanged: null }, prompts: null },
    _meta: null,
  }),
  "stateless, with numbers only for ids": stateless(
    ({ message, response }) => typeof message.id === "string" && reply(response, 400),
  ),
  "stateless, with an error as a 422": stateless(
    onCall((turn) => refuse(turn, { code: -32602, message: "Reached" }, 422)),
  ),
};

const resultOf = (method) =>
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

test.each(Object.entries(SERVERS))("%s works in both", async (_, bend) => {
  const memory = {};
  using server = await httpFixture({}, (request, response) => {
    const { id, method } = request.message;
    const answer = { jsonrpc: "2.0", id, result: resultOf(method) };
    if (bend({ ...request, response, answer, memory }) === true) return true;
    if (request.method !== "POST") return reply(response, 405);
    return method && id !== undefined ? reply(response, 200, answer) : reply(response, 202);
  });
  /** What a call says, as a result or as an error of the server's. */
  const outcome = async (call) => {
    let hadProgress = false;
    const said = await call(() => {
      hadProgress = true;
    }).then(
      ({ content }) => content[0].text,
      ({ message }) => message,
    );
    return [said, hadProgress];
  };

  const pi = new McpClient({ name: "pi", version: "1" });
  await pi.connect(new StreamableHttpTransport({ url: server.url }));
  await pi.listTools();
  const theirs = await outcome((onProgress) => pi.callTool("t", {}, { onProgress }));
  await pi.close();
  const expected = [expect.stringContaining("Reached"), memory.sendsProgress === true];
  expect(theirs).toEqual(expected);

  using box = sandbox({ s: { url: server.url, timeout: 20 } });
  await using manager = await running(box);
  expect(await outcome((onProgress) => manager.call("s", "t", {}, { onProgress }))).toEqual(
    expected,
  );
});
