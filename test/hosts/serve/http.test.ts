import { once } from "node:events";
import { statSync } from "node:fs";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { sandbox } from "../../support/sandbox.ts";
import { REVISIONS, servedOverHttp } from "../../support/serve.ts";
import { fixture } from "../../support/servers.ts";

const asking = (message) => ({
  requests: [
    {
      method: "elicitation/create",
      params: { message, requestedSchema: { type: "object", properties: {} } },
    },
  ],
});

/** Two clients of one process. Each answers a question with its own name, once `held` lets it. */
async function pair(serving, revisions, held = undefined) {
  const clients = ["A", "B"].map(async (name, at) => {
    const asked = [];
    const elicitation = async ({ message }) => {
      asked.push(message);
      await held?.(name);
      return { action: "accept", content: {}, _meta: { name } };
    };
    return Object.assign(
      await serving.client({ revision: revisions[at], answers: { elicitation } }),
      { asked },
    );
  });
  return Promise.all(clients);
}

describe.each([[[REVISIONS[0], REVISIONS[0]]], [[REVISIONS[1], REVISIONS[1]]], [REVISIONS]])(
  "two clients on %j",
  (revisions) => {
    test("share one server, and their progress and cancellations never cross", async () => {
      using box = sandbox({ s: fixture() });
      await using serving = await servedOverHttp(box, "--direct");
      const [a, b] = await pair(serving, revisions);
      const [totals, stop] = [{ A: new Set(), B: new Set() }, new AbortController()];
      const cancelled = a.call(
        "s__steps",
        { count: 500, ms: 20 },
        { signal: stop.signal, onprogress: ({ total }) => totals.A.add(total) },
      );
      const onprogress = ({ total }) => totals.B.add(total) && totals.A.size > 0 && stop.abort();
      const [first, second] = await Promise.allSettled([
        cancelled,
        b.text("s__steps", { count: 40, ms: 20 }, { onprogress }),
      ]);
      expect([first.status, second.value, totals]).toEqual([
        "rejected",
        "stepped",
        { A: new Set([500]), B: new Set([40]) },
      ]);
      await expect.poll(async () => JSON.parse(await b.text("s__stats")).cancelled).toBe(1);
      expect(box.starts()).toHaveLength(1);
      await Promise.all([a.close(), b.close()]);
    });

    test("each get their own server's question, and neither gets one that could be either's", async () => {
      using box = sandbox({ s: fixture({ calls: "calls" }), t: fixture() });
      await using serving = await servedOverHttp(box, "--direct");
      const [a, b] = await pair(serving, revisions);
      await Promise.all([a.call("s__ask", asking("for A")), b.call("t__ask", asking("for B"))]);

      const stop = new AbortController();
      const hanging = a.call("s__hang", {}, { signal: stop.signal }).catch(() => {});
      await expect.poll(() => box.lines("~/calls")).toContain("hang");
      expect(await b.text("s__ask", asking("for whom?"))).toContain("not clear which client");
      expect([a.asked, b.asked]).toEqual([["for A"], ["for B"]]);
      stop.abort();
      await Promise.all([hanging, a.close(), b.close()]);
    });

    test("aren't held up by the call of one that has left", async () => {
      using box = sandbox({ s: fixture({ calls: "calls" }) });
      await using serving = await servedOverHttp(box, "--direct");
      const [a, b] = await pair(serving, revisions);
      a.call("s__hang").catch(() => {});
      await expect.poll(() => box.lines("~/calls")).toContain("hang");
      await a.close();
      await expect.poll(async () => JSON.parse(await b.text("s__stats")).cancelled).toBe(1);
      await b.call("s__ask", asking("for B"));
      expect(b.asked).toEqual(["for B"]);
      await b.close();
    });

    test("are each asked for their own approvals, and one's silence holds up nobody", async () => {
      using box = sandbox({ s: fixture({}, { approveTools: true }) });
      await using serving = await servedOverHttp(box, "--direct");
      const gate = Promise.withResolvers();
      const [a, b] = await pair(serving, revisions, (name) => name === "A" && gate.promise);
      const slow = a.text("s__echo", { from: "A" });
      await expect.poll(() => a.asked).toHaveLength(1);
      expect(await b.text("s__echo", { from: "B" })).toBe('{"from":"B"}');
      gate.resolve();
      expect([await slow, a.asked, b.asked]).toEqual([
        '{"from":"A"}',
        [expect.stringContaining('"A"')],
        [expect.stringContaining('"B"')],
      ]);
      await Promise.all([a.close(), b.close()]);
    });

    test("hear only of the resources that they subscribed to", async () => {
      const resources = ["a://1", "a://2", "a://both"].map((uri) => ({ uri, text: "" }));
      using box = sandbox({ s: fixture({ resources }) });
      await box.cli("list");
      await using serving = await servedOverHttp(box, "--direct");
      const [a, b] = await pair(serving, revisions);
      await a.follow("a://1", "a://both");
      await b.follow("a://2", "a://both");
      for (const { uri } of resources)
        await a.call("s__notify", { method: "notifications/resources/updated", params: { uri } });
      const updates = ({ heard }) => heard.flatMap(({ params }) => params?.uri ?? []);
      await expect
        .poll(() => [a, b].map(updates))
        .toEqual([
          ["a://1", "a://both"],
          ["a://2", "a://both"],
        ]);
      expect(JSON.parse(await a.text("s__stats")).requests["resources/subscribe"]).toBe(3);
      await Promise.all([a.close(), b.close()]);
    });
  },
);

test("a request with no token, a foreign Host or Origin, or a bad body is refused, and the next one works", async () => {
  using box = sandbox({ s: fixture() });
  await using serving = await servedOverHttp(box);
  const post = async (headers, body = "{}") => {
    const [response] = await once(
      request(serving.url, { method: "POST", headers }).end(body),
      "response",
    );
    return [response.statusCode, (await json(response)).error.code];
  };
  const { headers } = serving;
  expect([
    await post({}),
    await post({ authorization: "Bearer mm1_other" }),
    await post({ ...headers, host: "evil.test" }),
    await post({ ...headers, origin: "https://evil.test" }),
    await post({ ...headers, origin: "http://localhost:1" }),
    await post(headers, "{"),
    await post(headers, Buffer.alloc(65 * 1024 * 1024)),
  ]).toEqual([
    [401, -32600],
    [401, -32600],
    [403, -32600],
    [403, -32600],
    [403, -32600],
    [400, -32700],
    [413, -32600],
  ]);
  await using client = await serving.client();
  expect(await client.text("call_tool", { tool: "s__echo" })).toBe("{}");
  expect([
    new URL(serving.url).hostname,
    statSync(box.path("~/.pi/agent/mcp-manager/serve-token")).mode & 0o777,
  ]).toEqual(["127.0.0.1", 0o600]);
  expect((await box.cli("serve", "--http", "--port", new URL(serving.url).port)).stderr).toContain(
    "is in use",
  );
});
