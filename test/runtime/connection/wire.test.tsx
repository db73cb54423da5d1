import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { launch } from "../../support/app.tsx";
import { startMisbehavingServer, TRANSPORTS } from "../../support/misbehaving.ts";
import { sandbox } from "../../support/sandbox.ts";
import { fixture } from "../../support/servers.ts";

const createQuestion = (properties = {}) => ({
  method: "elicitation/create",
  params: { message: "Which one?", requestedSchema: { type: "object", properties } },
});
const sendFromServer = (manager, ...messages) => {
  const whole = messages.map((message) => ({ jsonrpc: "2.0", ...message }));
  return manager.text("s", "raw", { line: JSON.stringify(whole.length > 1 ? whole : whole[0]) });
};

// These must hold on every transport.
describe.each(TRANSPORTS)("over %s", (transport) => {
  test("nulls and extra keys are repaired", async () => {
    await using manager = await startMisbehavingServer(transport, { sloppy: true });
    const seen = [];
    const onProgress = ({ progress }) => seen.push(progress);
    await manager.call("s", "steps", { count: 3, ms: 20 }, { onProgress });
    expect(seen[0]).toBe(1);
    expect(await manager.text("s", "echo")).toBe("{}");
  });

  test("an error with no id fails its own request, and no other", async () => {
    const options = { anonymousErrors: true, untyped: true };
    await using manager = await startMisbehavingServer(transport, options, { timeout: 1000 });
    const error = { code: -32700, message: "Parse error" };
    const [slow, failed] = await Promise.allSettled([
      manager.text("s", "steps", { count: 3, ms: 50 }),
      manager.call("s", "failOnce", { error }),
    ]);
    expect(slow.value).toBe("stepped");
    expect(failed.reason.message).toContain("Parse error");
    expect(await manager.text("s", "failOnce")).toBe("worked");
  });

  test("a batch is read, and text that isn't JSON-RPC is skipped", async () => {
    await using manager = await startMisbehavingServer(transport);
    const createLogMessage = (data) => ({
      method: "notifications/message",
      params: { level: "info", data },
    });
    await sendFromServer(manager, createLogMessage("one"), createLogMessage("two"));
    expect(await manager.text("s", "raw", { line: "not JSON" })).toBe("written");
    expect(manager.readLogLines("s", "server log")).toEqual(["info one", "info two"]);
  });

  test("a long integer in a result keeps its digits", async () => {
    await using manager = await startMisbehavingServer(transport);
    const result = await manager.call("s", "result", { digits: "9007199254740993" });
    expect(JSON.stringify(result.structuredContent)).toBe('{"id":9007199254740993}');
  });
});

// On the stateless revision, a server sends no requests.
describe.each(["stdio", "http", "legacy SSE"])("over %s, a server's", (transport) => {
  test("question with id 0 closes when it is cancelled", async () => {
    const asked = Promise.withResolvers();
    const ask = async (_, signal) => {
      asked.resolve(signal);
      await once(signal, "abort");
    };
    await using manager = await startMisbehavingServer(transport, {}, {}, { ask });

    await sendFromServer(manager, { id: 0, ...createQuestion() });
    const signal = await asked.promise;
    expect(signal.aborted).toBe(false);

    await sendFromServer(manager, { method: "notifications/cancelled", params: { requestId: 0 } });
    await expect.poll(() => signal.aborted).toBe(true);
  });

  test("request with id 0 is answered with that id", async () => {
    await using manager = await startMisbehavingServer(transport);

    await sendFromServer(manager, { id: 0, method: "ping" });
    await expect
      .poll(() => manager.readLogLines("s", "protocol"))
      .toContain('→ {"result":{},"id":0}');
  });
});

test.each([
  { anyOf: [{ type: "string" }, { type: "null" }], default: null },
  { type: ["string", "null"] },
])("a question's nullable field %j is shown in a form", async (nickname) => {
  using box = sandbox({ s: fixture() });
  await using app = await launch(box);
  const answers = app.manager.text("s", "ask", { requests: [createQuestion({ nickname })] });
  await app.sees("Which one?");
  await app.press("tab", "Bo", "enter");
  expect(JSON.parse(await answers)).toEqual([{ action: "accept", content: { nickname: "Bo" } }]);
});
