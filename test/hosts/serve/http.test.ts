import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { statSync } from "node:fs";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { sandbox } from "../../support/sandbox.ts";
import { REVISIONS, startServeOverHttp } from "../../support/serve.ts";
import { fixture } from "../../support/servers.ts";

const askArguments = (message) => ({
  requests: [
    {
      method: "elicitation/create",
      params: { message, requestedSchema: { type: "object", properties: {} } },
    },
  ],
});

/** Two clients of one process. Each answers a question with its own name, once `beforeAnswer` lets it. */
async function connectTwoClients(serving, revisions, beforeAnswer = undefined) {
  const clients = ["A", "B"].map(async (name, index) => {
    const asked = [];
    const elicitation = async ({ message }) => {
      asked.push(message);
      await beforeAnswer?.(name);
      return { action: "accept", content: { allow: "yes" }, _meta: { name } };
    };
    return Object.assign(
      await serving.client({ revision: revisions[index], answers: { elicitation } }),
      { asked },
    );
  });
  return Promise.all(clients);
}

describe.each([[[REVISIONS[0], REVISIONS[0]]], [[REVISIONS[1], REVISIONS[1]]], [REVISIONS]])(
  "two clients on %j",
  (revisions) => {
    test("share one server, and each gets only its own progress and cancellations", async () => {
      using box = sandbox({ s: fixture() });
      await using serving = await startServeOverHttp(box, "--direct");
      const [a, b] = await connectTwoClients(serving, revisions);
      const totals = { A: new Set(), B: new Set() };
      const stop = new AbortController();
      const cancelled = a.call(
        "s__steps",
        { count: 500, ms: 20 },
        { signal: stop.signal, onprogress: ({ total }) => totals.A.add(total) },
      );
      const onprogress = ({ total }) => {
        totals.B.add(total);
        if (totals.A.size > 0) stop.abort();
      };
      const [first, second] = await Promise.allSettled([
        cancelled,
        b.text("s__steps", { count: 40, ms: 20 }, { onprogress }),
      ]);
      expect(first.status).toBe("rejected");
      expect(second.value).toBe("stepped");
      expect(totals).toEqual({ A: new Set([500]), B: new Set([40]) });
      await expect.poll(async () => JSON.parse(await b.text("s__stats")).cancelled).toBe(1);
      expect(box.starts()).toHaveLength(1);

      await Promise.all([a.close(), b.close()]);
    });

    test("each get the questions from their own calls, and a question that could be for either is refused", async () => {
      using box = sandbox({ s: fixture({ calls: "calls" }), t: fixture() });
      await using serving = await startServeOverHttp(box, "--direct");
      const [a, b] = await connectTwoClients(serving, revisions);
      await Promise.all([
        a.call("s__ask", askArguments("for A")),
        b.call("t__ask", askArguments("for B")),
      ]);

      const stop = new AbortController();
      const hanging = a.call("s__hang", {}, { signal: stop.signal }).catch(() => {});
      await expect.poll(() => box.lines("~/calls")).toContain("hang");
      expect(await b.text("s__ask", askArguments("for whom?"))).toContain("not clear which client");
      expect(a.asked).toEqual(["for A"]);
      expect(b.asked).toEqual(["for B"]);

      stop.abort();
      await Promise.all([hanging, a.close(), b.close()]);
    });

    test("never get the question or the logs of a call whose client has hung up, and are soon asked again", async () => {
      using box = sandbox({ s: fixture({ calls: "calls", tools: ["carryOn", "release"] }) });
      await using serving = await startServeOverHttp(box, "--direct");
      const [a, b] = await connectTwoClients(serving, revisions);
      a.call("s__carryOn", { request: askArguments("for A").requests[0] }).catch(() => {});
      await expect.poll(() => box.lines("~/calls")).toContain("carryOn");
      await a.close();
      await expect.poll(async () => JSON.parse(await b.text("s__stats")).cancelled).toBe(1);

      const _meta = { "io.modelcontextprotocol/logLevel": "debug" };
      const released = await b.callTool({ name: "s__release", arguments: {}, _meta });

      expect(released.content[0].text).toContain("not clear which client");
      expect(b.asked).toEqual([]);
      expect(JSON.stringify(b.heard)).not.toContain("carried on");

      await b.call("s__ask", askArguments("for B"));
      expect(b.asked).toEqual(["for B"]);

      await b.close();
    });

    test.each([false, true])(
      "aren't blocked by a question that the other never answers (stateless server: %s)",
      async (stateless) => {
        using box = sandbox({
          s: fixture({ stateless }, { protocol: stateless ? REVISIONS[1] : "auto" }),
        });
        await using serving = await startServeOverHttp(box, "--direct");
        const never = new Promise(() => {});
        const [a, b] = await connectTwoClients(serving, revisions, (name) => name === "A" && never);
        a.call("s__ask", askArguments("for A")).catch(() => {});
        await expect.poll(() => a.asked).toEqual(["for A"]);

        expect(await b.text("s__ask", askArguments("for B"))).toContain("accept");
        expect(b.asked).toEqual(["for B"]);

        await Promise.all([a.close(), b.close()]);
      },
    );

    test("are each asked for their own approvals, and one that doesn't answer doesn't block the other", async () => {
      using box = sandbox({ s: fixture({}, { approveTools: true }) });
      await using serving = await startServeOverHttp(box, "--direct");
      const gate = Promise.withResolvers();
      const [a, b] = await connectTwoClients(
        serving,
        revisions,
        (name) => name === "A" && gate.promise,
      );
      const slow = a.text("s__echo", { from: "A" });
      await expect.poll(() => a.asked).toHaveLength(1);
      expect(await b.text("s__echo", { from: "B" })).toBe('{"from":"B"}');

      gate.resolve();
      expect(await slow).toBe('{"from":"A"}');
      expect(a.asked).toEqual([expect.stringContaining('"A"')]);
      expect(b.asked).toEqual([expect.stringContaining('"B"')]);

      await Promise.all([a.close(), b.close()]);
    });

    test("get updates only for the resources that they subscribed to", async () => {
      const resources = ["a://1", "a://2", "a://both"].map((uri) => ({ uri, text: "" }));
      using box = sandbox({ s: fixture({ resources }) });

      await box.cli("list");
      await using serving = await startServeOverHttp(box, "--direct");
      const [a, b] = await connectTwoClients(serving, revisions);
      await a.follow("a://1", "a://both");
      await b.follow("a://2", "a://both");
      for (const { uri } of resources)
        await a.call("s__notify", { method: "notifications/resources/updated", params: { uri } });
      const updates = ({ heard }) => heard.flatMap(({ params }) => params?.uri ?? []);
      await expect.poll(() => updates(a)).toEqual(["a://1", "a://both"]);
      await expect.poll(() => updates(b)).toEqual(["a://2", "a://both"]);
      expect(JSON.parse(await a.text("s__stats")).requests["resources/subscribe"]).toBe(3);

      await Promise.all([a.close(), b.close()]);
    });
  },
);

test("a request with no token, a foreign Host or Origin, or a bad body is refused, and the next one works", async () => {
  using box = sandbox({ s: fixture() });
  await using serving = await startServeOverHttp(box);
  const post = async (headers, body = "{}") => {
    const [response] = await once(
      request(serving.url, { method: "POST", headers }).end(body),
      "response",
    );
    return { status: response.statusCode, code: (await json(response)).error.code };
  };
  const { headers } = serving;
  expect(await post({})).toEqual({ status: 401, code: -32600 });
  expect(await post({ authorization: "Bearer mm1_other" })).toEqual({ status: 401, code: -32600 });
  expect(await post({ ...headers, host: "evil.test" })).toEqual({ status: 403, code: -32600 });
  expect(await post({ ...headers, origin: "https://evil.test" })).toEqual({
    status: 403,
    code: -32600,
  });
  expect(await post({ ...headers, origin: "http://localhost:1" })).toEqual({
    status: 403,
    code: -32600,
  });
  expect(await post(headers, "{")).toEqual({ status: 400, code: -32700 });
  expect(await post(headers, Buffer.alloc(65 * 1024 * 1024))).toEqual({
    status: 413,
    code: -32600,
  });

  await using client = await serving.client();

  expect(await client.text("call_tool", { tool: "s__echo" })).toBe("{}");
  expect(new URL(serving.url).hostname).toBe("127.0.0.1");
  expect(statSync(box.path("~/.pi/agent/mcp-manager/serve-token")).mode & 0o777).toBe(0o600);
  expect((await box.cli("serve", "--http", "--port", new URL(serving.url).port)).stderr).toContain(
    "is in use",
  );
});

test("a new session takes the place of an idle one, and is refused when all 500 have a call under way", async () => {
  using box = sandbox({ s: fixture({ calls: "calls" }) });
  await using serving = await startServeOverHttp(box, "--direct");
  const post = (method, params, session = undefined) =>
    fetch(serving.url, {
      method: "POST",
      headers: {
        ...serving.headers,
        ...(session && { "mcp-session-id": session }),
        accept: "application/json, text/event-stream",
        "content-type": "application/json",
      },
      body: JSON.stringify({ jsonrpc: "2.0", id: randomUUID(), method, params }),
    });
  const clientInfo = { name: "test", version: "1" };
  const initialize = () =>
    post("initialize", { protocolVersion: REVISIONS[0], capabilities: {}, clientInfo });
  const openSession = async () => {
    const response = await initialize();
    await response.text();

    return response.headers.get("mcp-session-id");
  };

  // Node cancels a response that is no longer referenced.
  const hanging = [];
  const openBusySession = async () => {
    const session = await openSession();
    hanging.push(await post("tools/call", { name: "s__hang" }, session));

    return session;
  };

  const oldest = await openBusySession();
  const idle = await openSession();
  for (let count = 0; count < 499; count++) await openBusySession();

  expect((await post("ping", {}, idle)).status).toBe(404);
  expect((await post("ping", {}, oldest)).status).toBe(200);

  const refused = await initialize();

  expect(refused.status).toBe(503);
  expect(await refused.text()).toContain("All 500 sessions have a call under way");
  await Promise.all(hanging.map(({ body }) => body.cancel()));
});
