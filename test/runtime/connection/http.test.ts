import { getEventListeners, once } from "node:events";
import { createServer } from "node:http";
import net, { connect } from "node:net";
import { pipeline } from "node:stream";
import { describe, expect, test } from "vitest";
import { createStreamableTransport } from "../../../src/runtime/connection/http.ts";
import { createStatelessHttpTransport } from "../../../src/runtime/connection/stateless-http.ts";
import { httpFixture, reply, statelessOverHttp } from "../../support/http-server.ts";
import { startTestManager } from "../../support/manager.ts";
import { CLI, sandbox } from "../../support/sandbox.ts";
import { everythingOverHttp, listen, ROOT, stateless } from "../../support/servers.ts";

/** Makes the fixture give `answer` to the first `count` requests for `method`. */
const answerFirst =
  (count, method, ...answer) =>
  ({ message }, response) =>
    message.method === method && count-- > 0 && reply(response, ...answer);

test("an expired session is renewed, each call runs once, and closing ends the session", async () => {
  using server = await httpFixture({ json: true });
  using box = sandbox({ s: { url: server.url } });
  const manager = await startTestManager(box);
  server.sessions.clear();
  await Promise.all([1, 2, 3].map((n) => manager.call("s", "echo", { n })));
  expect(server.stats).toMatchObject({ calls: { echo: 3 }, requests: { initialize: 2 } });

  await manager.close();
  expect(server.sessions.size).toBe(0);
});

test("closing ends a stream that the server kept open after its answer", async () => {
  let isClosed = false;
  using server = await httpFixture({}, ({ message }, response) => {
    if (message.method !== "tools/call") return false;

    const result = { content: [{ type: "text", text: "Done" }] };
    response.on("close", () => {
      isClosed = true;
    });
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.write(`data: ${JSON.stringify({ jsonrpc: "2.0", id: message.id, result })}\n\n`);
    return true;
  });
  using box = sandbox({ s: { url: server.url } });
  const manager = await startTestManager(box);
  expect(await manager.text("s", "echo")).toBe("Done");
  expect(isClosed).toBe(false);

  await manager.close();
  await expect.poll(() => isClosed).toBe(true);
});

test.each([
  { answer: "an event stream" },
  { answer: "JSON", options: { json: true } },
  { answer: "a 202", status: 202 },
  { answer: "no body", status: 204 },
  { answer: "a 500", status: 500 },
  {
    answer: "a stateless 400",
    status: 400,
    options: { stateless: true },
    createTransport: createStatelessHttpTransport,
  },
])("a request that is answered with $answer leaves nothing on the connection", async (example) => {
  const { options, status, createTransport = createStreamableTransport } = example;
  using server = await httpFixture(options, status && answerFirst(20, "ping", status));
  const signals = [];
  const wire = createTransport(server.url, (url, init) => {
    signals.push(init.signal);
    return fetch(url, init);
  });
  await wire.start(() => {});
  await wire.send({ jsonrpc: "2.0", id: 0, method: "initialize", params: {} });

  // A notification can't be cancelled, so it is sent with the connection's own signal.
  await wire.send({ jsonrpc: "2.0", method: "notifications/roots/list_changed" });
  const closing = signals.at(-1);
  const countListeners = () => getEventListeners(closing, "abort").length;
  const before = countListeners();

  for (let id = 1; id <= 20; id++) {
    const sending = wire.send({ jsonrpc: "2.0", id, method: "ping" });
    await (status ? sending.catch(() => {}) : sending);
  }
  expect(server.requests.filter(({ message }) => message.method === "ping")).toHaveLength(20);

  await expect.poll(countListeners).toBeLessThanOrEqual(before);
  await wire.transport.close();
});

test("a 400 that only mentions a session doesn't make a call run twice", async () => {
  using server = await httpFixture(
    {},
    answerFirst(1, "tools/call", 400, "Ordered, but the checkout session was not saved"),
  );
  using box = sandbox({ s: { url: server.url } });
  await using manager = await startTestManager(box);

  await expect(manager.call("s", "echo")).rejects.toThrow("checkout session");
  expect(server.stats.calls).toEqual({});
});

test("after a 400 with an unknown text, the next call starts a new session", async () => {
  using server = await httpFixture({}, ({ headers }, response) => {
    const session = headers["mcp-session-id"];
    return session && !server.sessions.has(session) && reply(response, 400, "Who are you?");
  });
  using box = sandbox({ s: { url: server.url } });
  await using manager = await startTestManager(box);

  server.sessions.clear();
  await expect(manager.call("s", "echo")).rejects.toThrow("Who are you?");
  expect(await manager.text("s", "echo")).toBe("{}");
});

test("a server's cookie is sent back with the configured one, and not to other servers", async () => {
  using server = await httpFixture({}, ({ headers, message }, response) => {
    if (message.method !== "initialize")
      return headers.cookie !== "mine=1; node=a" && reply(response, 400);
    response.setHeader("set-cookie", ["node=a; Path=/; HttpOnly", "mine=2", "gone=1; Max-Age=0"]);
  });
  using other = await httpFixture();
  using box = sandbox({
    s: { url: server.url, headers: { cookie: "mine=1" } },
    other: { url: other.url },
  });
  await using manager = await startTestManager(box);

  for (const name of ["s", "other"]) expect(await manager.text(name, "echo")).toBe("{}");
  expect(other.requests.filter(({ headers }) => headers.cookie)).toEqual([]);
});

test.each([false, true])("cancelled calls close their sockets (JSON: %s)", async (json) => {
  let open = 0;
  using server = await httpFixture({ json }, ({ message }, response) => {
    if (message.params?.name !== "hang") return;

    open++;
    response.on("close", () => open--);
  });
  using box = sandbox({ s: { url: server.url } });
  await using manager = await startTestManager(box);
  const stop = new AbortController();
  const calls = Promise.allSettled(
    [1, 2, 3].map(() => manager.call("s", "hang", {}, { signal: stop.signal })),
  );
  await expect.poll(() => open).toBe(3);

  stop.abort();
  await calls;
  await expect.poll(() => open).toBe(0);
  await expect.poll(() => server.stats.cancelled).toBe(3);
  expect(await manager.text("s", "echo")).toBe("{}");
});

test.each(["Node's fetch", "undici's, as in Pi"])(
  "the HTTP library's timeouts don't end a call, with %s",
  async (fetchKind) => {
    using server = await httpFixture({}, ({ message }) => {
      if (message.params?.name !== "echo") return false;
      return new Promise((done) => setTimeout(done, 2500));
    });
    using box = sandbox({ s: { url: server.url } });
    const shortTimeouts = box.write(
      "impatient.cjs",
      `const { Agent, setGlobalDispatcher, install } = require(${JSON.stringify(`${ROOT}/node_modules/undici`)});
     setGlobalDispatcher(new Agent({ headersTimeout: 1000, bodyTimeout: 1000 }));
     if (${fetchKind !== "Node's fetch"}) install();`,
    );
    expect(
      await box.run(process.execPath, ["--require", shortTimeouts, CLI, "call", "s", "echo"]),
    ).toMatchObject({ code: 0 });
  },
);

test("the notification stream is reopened after an outage, and the tools are listed again", async () => {
  const streams = [];
  let refusals = 0;
  using server = await httpFixture({}, ({ method }, response) => {
    if (method !== "GET") return false;
    if (streams.length > 0 && refusals++ < 3) return reply(response, 503);
    response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
    return streams.push(response);
  });
  using box = sandbox({ s: { url: server.url } });
  await using _ = await startTestManager(box);

  await expect.poll(() => streams).toHaveLength(1);

  streams[0].end();
  await expect.poll(() => streams).toHaveLength(2);
  await expect.poll(() => server.stats.requests["tools/list"]).toBe(2);
});

test("a long integer is sent exactly, and one that may be rounded is refused", async () => {
  using server = await httpFixture();
  using box = sandbox({ s: { url: server.url } });

  await box.cli("call", "s", "echo", '{"ids": [9007199254740993]}');
  expect(server.requests.map(({ body }) => body).join()).toContain('{"ids":[9007199254740993]}');

  await using manager = await startTestManager(box);

  await expect(manager.call("s", "echo", { ids: [1e18] })).rejects.toThrow("may have been rounded");
});

test("the size limit applies to an event of many lines", async () => {
  using server = await httpFixture({}, ({ message }, response) => {
    if (message.params?.name !== "big") return false;
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.write(`data: ${"x".repeat(1000)}\n`.repeat(70_000));
    return true;
  });
  using box = sandbox({ s: { url: server.url } });
  await using manager = await startTestManager(box);

  await expect(manager.call("s", "big")).rejects.toThrow("larger than 64 MB");
});

test.each([
  ["is only accepted", answerFirst(1, "tools/call", 202)],
  [
    "is resumed with nothing",
    ({ message, headers }, response) =>
      (message.method === "tools/call" || headers["last-event-id"]) &&
      reply(response, 200, message.id ? "id: 1\nretry: 1\ndata: \n\n" : "", {
        "content-type": "text/event-stream",
      }),
  ],
])("a call that %s fails without waiting for its timeout", async (_, intercept) => {
  using server = await httpFixture({}, intercept);
  using box = sandbox({ s: { url: server.url, timeout: 1000 } });
  await using manager = await startTestManager(box);

  await expect(manager.call("s", "echo")).rejects.toThrow("stream ended");
});

test("calls work again after the reference server restarts", async () => {
  const first = await everythingOverHttp();
  using box = sandbox({ s: { url: first.url } });
  await using manager = await startTestManager(box);
  const progress = Promise.withResolvers();
  const long = manager.call(
    "s",
    "trigger-long-running-operation",
    { duration: 1000, steps: 10_000 },
    { onProgress: progress.resolve },
  );
  const failed = expect(long).rejects.toThrow("stream ended");
  await progress.promise;
  await first[Symbol.asyncDispose]();
  await failed;

  await using _ = await everythingOverHttp("streamableHttp", first.port);

  expect(await manager.text("s", "echo", { message: "back" })).toBe("Echo: back");
});

test("connecting and listing are retried after Retry-After; a call never is", async () => {
  const faults = [
    answerFirst(1, "initialize", 429, "", { "retry-after": "1" }),
    answerFirst(1, "tools/list", 503),
    answerFirst(1, "tools/call", 503),
  ];
  using server = await httpFixture({}, (...exchange) => faults.some((fault) => fault(...exchange)));
  using box = sandbox({ s: { url: server.url } });
  await using manager = await startTestManager(box);
  const sent = (method) => server.requests.filter(({ message }) => message.method === method);
  expect(manager.getServerState("s")).toBe("connected");
  expect(sent("initialize")[1].at - sent("initialize")[0].at).toBeGreaterThanOrEqual(990);
  await expect(manager.call("s", "echo")).rejects.toThrow("HTTP 503");
  expect(sent("tools/call")).toHaveLength(1);
});

test("a redirect is followed within the origin, and nothing is sent to another", async () => {
  using elsewhere = await httpFixture();
  const moves = { "/old": "/mcp", "/away": elsewhere.url };
  using server = await httpFixture(
    {},
    ({ url }, response) =>
      moves[url.pathname] && reply(response, 307, "", { location: moves[url.pathname] }),
  );
  const headers = { "X-Api-Key": "key-1234" };
  using box = sandbox({
    old: { url: `${server.origin}/old`, headers },
    away: { url: `${server.origin}/away`, headers },
  });
  await using manager = await startTestManager(box);

  expect(manager.getServerState("old")).toBe("connected");
  expect(manager.getServerProblem("away")).toContain("redirects elsewhere");
  expect(elsewhere.requests).toEqual([]);
});

test("after a 401, a header's command runs again and the call is sent once more", async () => {
  let key = "first-key";
  using server = await httpFixture(
    {},
    ({ headers }, response) => headers.authorization !== key && reply(response, 401),
  );
  using box = sandbox({
    s: { url: server.url, headers: { Authorization: "!echo >> runs; cat key" } },
  });

  box.write("key", key);
  await using manager = await startTestManager(box);

  await manager.call("s", "echo");
  key = "second-key";
  box.write("key", key);
  await manager.call("s", "echo");
  expect(server.stats.calls.echo).toBe(2);
  expect(box.read("runs")).toBe("\n\n");
});

test("legacy SSE works when named, and as the fallback", async () => {
  await using server = await everythingOverHttp("sse");
  using box = sandbox({ named: { type: "sse", url: server.url }, found: { url: server.url } });
  await using manager = await startTestManager(box);

  for (const name of ["named", "found"])
    expect(await manager.text(name, "echo", { message: name })).toBe(`Echo: ${name}`);
  await server[Symbol.asyncDispose]();
  await expect.poll(() => manager.getServerState("named")).toBe("failed");
});

describe("the stateless revision", () => {
  test("is used when a server rejects initialize, or when `protocol` asks", async () => {
    using only = await statelessOverHttp();
    using both = await statelessOverHttp("stateless");
    const protocol = "2026-07-28";
    using box = sandbox({
      stdio: stateless(),
      pinned: stateless({ protocol }),
      http: { url: only.url },
      asked: { url: both.url, protocol },
      older: { url: both.url },
    });
    await using manager = await startTestManager(box);

    for (const { name } of manager.servers())
      expect(await manager.text(name, "hello")).toBe("hello");
    for (const name of ["stdio", "pinned", "http", "asked"])
      expect(manager.server(name).catalog.protocol, name).toBe(protocol);
    expect(manager.server("older").catalog.protocol).toBe("2025-11-25");
    expect(manager.server("http").catalog.instructions).toBe("Has no sessions.");
  });

  test.each([
    [404, -32601, (call) => expect(call).rejects.toThrow("Its own words"), 1],
    [400, -32020, (call) => expect(call).resolves.toBe("hello"), 2],
  ])("HTTP %i with %i is read as the protocol's error", async (status, code, check, listings) => {
    using server = await statelessOverHttp();
    using box = sandbox({ s: { url: server.url, protocol: "2026-07-28" } });
    await using manager = await startTestManager(box);
    const { intercept } = server;
    const refuse = ({ message: { id } }, response) => {
      server.intercept = intercept;
      return reply(response, status, {
        jsonrpc: "2.0",
        id,
        error: { code, message: "Its own words" },
      });
    };
    server.intercept = (request, response) =>
      (request.message.method === "tools/call" ? refuse : intercept)(request, response);
    await check(manager.text("s", "hello"));
    expect(server.requests.filter(({ message }) => message.method === "tools/list")).toHaveLength(
      listings,
    );
  });

  test("follows list changes", async () => {
    using box = sandbox({ s: stateless() });
    await using manager = await startTestManager(box);

    await manager.call("s", "grow");
    await expect.poll(() => manager.getToolNames("s")).toContain("grown");
  });
});

test("a proxy from HTTP_PROXY or Pi's settings is used, unless it is invalid or NO_PROXY applies", async () => {
  using server = await httpFixture();
  let uses = 0;
  const proxy = createServer(async (request, response) => {
    uses++;
    const { request: forward } = await import("node:http");
    request.pipe(
      forward(server.url, { method: request.method, headers: request.headers }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
      ),
    );
  }).on("connect", (_, socket) => {
    uses++;
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket
      .on("error", () => {})
      .pipe(connect(new URL(server.url).port, "127.0.0.1").on("error", () => {}))
      .pipe(socket);
  });
  using box = sandbox({ s: { url: server.url } });

  box.env.HTTP_PROXY = `http://127.0.0.1:${await listen(proxy)}`;
  expect((await box.cli("list")).stdout).toContain("s: connected");
  expect(uses).toBeGreaterThan(0);

  const address = box.env.HTTP_PROXY;
  for (const [variable, httpProxy] of [[address.replace("http://", "")], ["", address]]) {
    uses = 0;
    box.env.HTTP_PROXY = variable;
    box.write("~/.pi/agent/settings.json", `\ufeff${JSON.stringify({ httpProxy })}`);
    expect((await box.cli("list")).code).toBe(0);
    expect(uses).toBeGreaterThan(0);
  }

  box.env.HTTP_PROXY = "ftp://user:hunter2@127.0.0.1";
  expect((await box.cli("expose", "s", "direct")).code).toBe(0);

  const output = JSON.stringify(await box.cli("list"));
  expect(output).toContain("HTTP_PROXY is not");
  expect(output).not.toContain("hunter2");

  uses = 0;
  box.env.HTTP_PROXY = address;
  box.env.NO_PROXY = "127.0.0.1";
  expect((await box.cli("list")).code).toBe(0);
  expect(uses).toBe(0);

  proxy.close();
});

test("a socks5h proxy is used, and resolves the host name", async () => {
  using server = await httpFixture();
  const names = new Set();
  const proxy = net.createServer(async (client) => {
    client.on("error", () => {});
    await once(client, "data");
    client.write(Buffer.from([5, 0]));
    const [request] = await once(client, "data");
    names.add(request.toString("latin1", 5, 5 + request[4]));
    client.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    pipeline(client, net.connect(new URL(server.url).port, "127.0.0.1"), client, () => {});
  });
  using box = sandbox({ s: { url: "http://notes.invalid/mcp" } });

  box.env.http_proxy = `socks5h://127.0.0.1:${await listen(proxy)}`;
  expect(await box.cli("call", "s", "echo")).toMatchObject({ stdout: "{}", stderr: "" });
  expect([...names]).toEqual(["notes.invalid"]);

  proxy.close();
});
