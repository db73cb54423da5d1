import { describe, expect, test } from "vitest";
import { LIMITS } from "../../../src/shared/limits.ts";
import { httpFixture, reply } from "../../support/http-server.ts";
import { startTestManager } from "../../support/manager.ts";
import { startMisbehavingServer, TRANSPORTS } from "../../support/misbehaving.ts";
import { sandbox } from "../../support/sandbox.ts";

const TOO_LARGE = "larger than 64 MB";
const padBytes = LIMITS.messageBytes + 1024 * 1024;
const toLine = (message) => JSON.stringify({ jsonrpc: "2.0", ...message });

describe.each(TRANSPORTS)("over %s", (transport) => {
  test("an oversized notification is logged, and fails no call", async () => {
    await using manager = await startMisbehavingServer(transport);
    const line = toLine({ params: { data: "PAD" }, method: "notifications/message" });

    expect(await manager.text("s", "raw", { line, padBytes })).toBe("written");
    expect(manager.readLogLines("s", "server log")).toEqual([expect.stringContaining(TOO_LARGE)]);
  });
});

test.each([
  ["streamable HTTP", {}, {}],
  ["legacy SSE", { legacy: true }, { type: "sse" }],
])("over %s, an oversized request gets an error, and fails no call", async (_, options, entry) => {
  using server = await httpFixture(options);
  using box = sandbox({ s: { url: server.url, ...entry } });
  await using manager = await startTestManager(box);

  await manager.call("s", "echo");

  // The server numbers its requests itself, so this one can have the id of our open call.
  const id = server.requests.findLast(({ message }) => message.id).message.id + 1;
  const line = toLine({ id, params: { text: "PAD" }, method: "ping" });
  const findError = () => server.requests.find(({ message }) => message.error)?.message;

  expect(await manager.text("s", "raw", { line, padBytes })).toBe("written");
  await expect.poll(findError).toMatchObject({ id });
  expect(findError().error.message).toContain(TOO_LARGE);
});

test("the GET stream goes on after an oversized event, and resumes after it", async () => {
  const stream = Promise.withResolvers();
  using server = await httpFixture({}, ({ method }, response) => {
    if (method !== "GET") return false;

    response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
    stream.resolve(response);
    return true;
  });
  using box = sandbox({ s: { url: server.url } });
  await using manager = await startTestManager(box);

  await manager.call("s", "echo");

  const toLog = (data) =>
    toLine({ method: "notifications/message", params: { level: "info", data } });
  const response = await stream.promise;
  response.write(`retry: 10\nid: big\ndata: ${toLog("x".repeat(padBytes))}\n\n`);
  response.end(`data: ${toLog("after")}\n\n`);

  const readResumePoint = () => server.requests.at(-1).headers["last-event-id"];
  await expect.poll(readResumePoint).toBe("big");
  expect(manager.readLogLines("s", "server log")).toContain("info after");
});

test.each([200, 400, 404])(
  "over stateless HTTP, an oversized body with status %i fails only its call",
  async (status) => {
    using server = await httpFixture({ stateless: true }, ({ message }, response) => {
      if (message.params?.name !== "big") return false;

      const error = { code: -32603, message: "x".repeat(padBytes) };
      return reply(response, status, { jsonrpc: "2.0", id: message.id, error });
    });
    using box = sandbox({ s: { url: server.url, protocol: "2026-07-28" } });
    await using manager = await startTestManager(box);

    await expect(manager.call("s", "big")).rejects.toThrow(TOO_LARGE);
    expect(await manager.text("s", "echo")).toBe("{}");
  },
);
