import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { launch } from "../../support/app.tsx";
import { misbehaving, TRANSPORTS } from "../../support/misbehaving.ts";
import { sandbox } from "../../support/sandbox.ts";
import { fixture } from "../../support/servers.ts";

const question = (properties = {}) => ({
  method: "elicitation/create",
  params: { message: "Which one?", requestedSchema: { type: "object", properties } },
});
const sending = (s, ...messages) => {
  const whole = messages.map((message) => ({ jsonrpc: "2.0", ...message }));
  return s.text("s", "raw", { line: JSON.stringify(whole.length > 1 ? whole : whole[0]) });
};

// What the wire promises to the code above it, whichever transport is below.
describe.each(TRANSPORTS)("over %s", (transport) => {
  test("nulls and extra keys are mended", async () => {
    await using s = await misbehaving(transport, { sloppy: true });
    const seen = [];
    const onProgress = ({ progress }) => seen.push(progress);
    await s.call("s", "steps", { count: 3, ms: 20 }, { onProgress });
    expect([seen[0], await s.text("s", "echo")]).toEqual([1, "{}"]);
  });

  test("an error with no id fails its own request, and no other", async () => {
    const options = { anonymousErrors: true, untyped: true };
    await using s = await misbehaving(transport, options, { timeout: 1000 });
    const error = { code: -32700, message: "Parse error" };
    const [slow, failed] = await Promise.allSettled([
      s.text("s", "steps", { count: 3, ms: 50 }),
      s.call("s", "failOnce", { error }),
    ]);
    expect([slow.value, failed.reason.message]).toEqual([
      "stepped",
      expect.stringContaining("Parse error"),
    ]);
    expect(await s.text("s", "failOnce")).toBe("worked");
  });

  test("a batch is read, and what isn't protocol is passed over", async () => {
    await using s = await misbehaving(transport);
    const logged = (data) => ({ method: "notifications/message", params: { level: "info", data } });
    await sending(s, logged("one"), logged("two"));
    expect(await s.text("s", "raw", { line: "not JSON" })).toBe("written");
    expect(s.logsOf("s", "server log")).toEqual(["info one", "info two"]);
  });

  test("a long integer in a result keeps its digits", async () => {
    await using s = await misbehaving(transport);
    const result = await s.call("s", "result", { digits: "9007199254740993" });
    expect(JSON.stringify(result.structuredContent)).toBe('{"id":9007199254740993}');
  });
});

// On the stateless revision, a server sends no requests.
describe.each(["stdio", "http", "legacy SSE"])("over %s, a server's", (transport) => {
  test("question with id 0 closes when it is cancelled", async () => {
    const asked = Promise.withResolvers();
    const ask = (_, signal) => asked.resolve(signal) ?? once(signal, "abort").then(() => {});
    await using s = await misbehaving(transport, {}, {}, { ask });
    await sending(s, { id: 0, ...question() });
    const signal = await asked.promise;
    expect(signal.aborted).toBe(false);
    await sending(s, { method: "notifications/cancelled", params: { requestId: 0 } });
    await expect.poll(() => signal.aborted).toBe(true);
  });

  test("request with id 0 is answered with that id", async () => {
    await using s = await misbehaving(transport);
    await sending(s, { id: 0, method: "ping" });
    await expect.poll(() => s.logsOf("s", "protocol")).toContain('→ {"result":{},"id":0}');
  });
});

test.each([
  { anyOf: [{ type: "string" }, { type: "null" }], default: null },
  { type: ["string", "null"] },
])("a question's optional field %j is a form", async (nickname) => {
  using box = sandbox({ s: fixture() });
  await using app = await launch(box);
  const answers = app.manager.text("s", "ask", { requests: [question({ nickname })] });
  await app.sees("Which one?");
  await app.press("tab", "Bo", "enter");
  expect(JSON.parse(await answers)).toEqual([{ action: "accept", content: { nickname: "Bo" } }]);
});
