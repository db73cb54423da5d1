import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { behaviour } from "../fixtures/behaviour.js";
import { listen } from "./servers.ts";

export function reply(response, status, body = "", headers = {}) {
  const isText = typeof body === "string";
  response.writeHead(status, {
    "content-type": isText ? "text/plain" : "application/json",
    ...headers,
  });
  response.end(isText ? body : JSON.stringify(body));
  return true;
}

/** The fixture server over streamable HTTP. `intercept` may answer a request itself, by returning true. */
export async function httpFixture(options = {}, intercept = undefined) {
  const handle = behaviour(options);
  const sessions = new Set();
  const requests = [];

  async function answerOnStream(stream, message) {
    const write = (line) => stream.write(`data: ${line}\n\n`);
    const send = (data) => write(JSON.stringify({ jsonrpc: "2.0", ...data }));
    const answer = await handle(message, {
      write,
      notify: (method, params) => send({ method, params }),
      crash: () => void stream.socket.end(),
    });
    if (answer) send(answer);
  }

  const streams = [];
  /** HTTP+SSE: every answer goes out on the stream that the client opened first. */
  function handleLegacySse({ method, url, message }, response) {
    if (method === "POST") {
      reply(response, 202);
      if (message.method) return answerOnStream(streams[url.searchParams.get("stream")], message);
      return;
    }

    response.writeHead(200, { "content-type": "text/event-stream" });
    response.write(`event: endpoint\ndata: /mcp?stream=${streams.push(response) - 1}\n\n`);
  }

  const server = createServer(async (request, response) => {
    const body = await text(request);
    const message =
      request.headers["content-type"]?.includes("json") && body ? JSON.parse(body) : {};
    const received = {
      method: request.method,
      url: new URL(request.url, origin),
      headers: request.headers,
      body,
      message,
      at: Date.now(),
    };
    requests.push(received);

    if (await fixture.intercept?.(received, response)) return;
    if (received.url.pathname !== "/mcp") return reply(response, 404, "Not found");
    if (options.legacy) return handleLegacySse(received, response);
    if (request.method === "GET") return reply(response, 405);

    const session =
      message.method === "initialize" ? randomUUID() : request.headers["mcp-session-id"];
    if (message.method === "initialize") sessions.add(session);
    if (!options.stateless && !sessions.has(session))
      return reply(response, 404, "No such session");
    if (request.method === "DELETE") return sessions.delete(session) && reply(response, 200);
    if (!message.method) return reply(response, 202);
    if (message.id === undefined) return handle(message).then(() => reply(response, 202));
    if (options.json)
      return reply(response, 200, await handle(message, {}), { "mcp-session-id": session });

    response.writeHead(200, {
      "content-type": "text/event-stream",
      ...(session && { "mcp-session-id": session }),
    });
    response.flushHeaders();
    // On the stateless revision, a client cancels by closing the stream.
    if (options.stateless && message.method === "tools/call")
      response.on("close", () => {
        if (!response.writableEnded) handle.stats.cancelled++;
      });
    await answerOnStream(response, message);
    response.end();
  });

  const origin = `http://127.0.0.1:${await listen(server)}`;
  const fixture = {
    origin,
    url: `${origin}/mcp`,
    intercept,
    requests,
    sessions,
    stats: handle.stats,
    [Symbol.dispose]() {
      server.close();
      server.closeAllConnections();
    },
  };
  return fixture;
}

/** A server from the official package, over HTTP. `intercept` may answer a request first. */
export function serveHandler({ fetch }, intercept = undefined) {
  return httpFixture({}, async (request, response) => {
    if (await intercept?.(request, response)) return true;

    const { url, method, headers, body } = request;
    const answer = await fetch(new Request(url, { method, headers, body: body || undefined }));
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    for await (const chunk of answer.body ?? []) response.write(chunk);
    return response.end();
  });
}

/** The stateless server over HTTP. With `legacy` "stateless", it takes `initialize` too. */
export async function statelessOverHttp(legacy = "reject") {
  const { handler } = await import("../fixtures/stateless.js");

  return serveHandler(handler(legacy));
}
