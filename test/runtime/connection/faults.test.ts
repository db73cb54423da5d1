import { describe, expect, test } from "vitest";
import { createTestManager, startTestManager } from "../../support/manager.ts";
import { startMisbehavingServer, TRANSPORTS } from "../../support/misbehaving.ts";
import { isRunning, sandbox } from "../../support/sandbox.ts";
import { everything, fixture } from "../../support/servers.ts";

const MB = 1024 * 1024;

describe.each(TRANSPORTS)("over %s", (transport) => {
  test("pages are followed to a null cursor", async () => {
    await using manager = await startMisbehavingServer(transport, {
      only: true,
      count: 25,
      pageSize: 10,
    });

    expect(manager.getToolNames("s")).toHaveLength(25);
    expect(manager.warnings()).toEqual([]);
  });

  test.each([
    [{ cursors: "endless" }, 1000, "first 1000 pages"],
    [{ cursors: "repeat", only: true, count: 3 }, 3, "repeats a page"],
    [{ only: true, count: 20_500, pageSize: 5000 }, 20_000, "first 20000 tools"],
  ])("a list with %j keeps what was read, and warns", async (options, count, warning) => {
    await using manager = await startMisbehavingServer(transport, options);

    expect(manager.getToolNames("s")).toHaveLength(count);
    expect(manager.warnings()[0]).toContain(warning);
  });

  test("an invalid tool is repaired or skipped, and the rest work", async () => {
    const deep = JSON.parse(`${'{"a":'.repeat(200)}1${"}".repeat(200)}`);
    const tools = [
      {
        name: "null_description",
        description: null,
        inputSchema: { type: "object", properties: null, required: "a" },
        annotations: null,
      },
      { name: "bad_output", outputSchema: { type: "nonsense", $ref: "#/nowhere" } },
      { name: "not_an_object", inputSchema: { type: "string" } },
      { name: "too_deep", inputSchema: deep },
      { description: "nameless" },
      null,
      "bad_output",
    ];
    await using manager = await startMisbehavingServer(transport, { only: true, tools });

    expect(manager.getToolNames("s")).toEqual(["null_description", "bad_output"]);
    expect(manager.warnings().join("\n")).toMatch(
      /not_an_object.*not an object schema\n.*too_deep.*100 deep\n.*no name\n.*no name\n.*twice/,
    );
    expect(await manager.text("s", "bad_output")).toBe("bad_output got {}");
  });

  test("a result is passed on though it breaks its schema or has an unknown block", async () => {
    const strict = { name: "strict", outputSchema: { type: "object", required: ["n"] } };
    await using manager = await startMisbehavingServer(transport, {
      tools: [strict],
      aliases: { strict: "result" },
    });
    const result = { content: [{ type: "hologram", depth: 3 }], structuredContent: { other: 1 } };
    expect(await manager.call("s", "strict", { result })).toEqual(result);
    expect(
      await manager.call("s", "strict", { result: { content: [null, { type: "text" }] } }),
    ).toEqual({
      content: [{ type: "text", text: '{"type":"text"}' }],
    });
  });

  test("50 MB arrives whole; past the limit, that call alone fails", async () => {
    await using manager = await startMisbehavingServer(transport);

    expect((await manager.text("s", "big", { bytes: 50 * MB })).length).toBe(50 * MB);

    const [huge, small] = await Promise.allSettled([
      manager.call("s", "big", { bytes: 65 * MB }),
      manager.text("s", "steps", { count: 2, ms: 1 }),
    ]);
    expect(huge.reason.message).toContain("larger than 64 MB");
    expect(small.value).toBe("stepped");
    expect((await manager.stats()).calls.big).toBe(2);
  });

  test("progress keeps a long call alive; silence times out and cancels it", async () => {
    await using manager = await startMisbehavingServer(transport);

    manager.box.write(manager.box.userFile, {
      ...manager.box.json(),
      settings: { requestTimeoutMs: 1500 },
    });
    manager.reload();
    const progressSeen = [];
    const [long, silent] = await Promise.allSettled([
      manager.call(
        "s",
        "steps",
        { count: 25, ms: 100 },
        { onProgress: ({ progress }) => progressSeen.push(progress) },
      ),
      manager.call("s", "hang"),
    ]);
    expect(long.value.content[0].text).toBe("stepped");
    expect(progressSeen.slice(0, 3)).toEqual([1, 2, 3]);
    expect(silent.reason.message).toContain("No answer in 1.5 s");
    expect(await manager.stats()).toMatchObject({ cancelled: 1, calls: { hang: 1 } });
  });

  test("a crash mid-call fails it at once, without repeating it, and the next call works", async () => {
    await using manager = await startMisbehavingServer(
      transport,
      { record: "calls" },
      { timeout: 1000 },
    );

    await expect(manager.call("s", "crash")).rejects.toThrow(
      transport.endsWith("stdio") ? "Exited with code 3" : "stream ended",
    );

    if (transport === "legacy SSE")
      await expect.poll(() => manager.getServerState("s")).toBe("failed");
    expect(
      transport.endsWith("stdio")
        ? manager.box.lines("~/calls").length
        : (await manager.stats()).calls.crash,
    ).toBe(1);
    expect(await manager.text("s", "echo")).toBe("{}");
    expect(manager.getServerState("s")).toBe("connected");
  });

  test("a server's error reaches the caller with all its lines", async () => {
    await using manager = await startMisbehavingServer(transport);
    const message = 'No issue 3f2b8c1e-1111-4222-8333-444455556666: [\n  {"path": "title"}\n]';
    await expect(manager.call("s", "failOnce", { error: { code: 422, message } })).rejects.toThrow(
      message,
    );
  });

  test("the reason in an error's data is shown", async () => {
    await using manager = await startMisbehavingServer(transport);
    const error = { code: -32602, message: "Failed.", data: { reason: "no such column" } };
    await expect(manager.call("s", "failOnce", { error })).rejects.toThrow("no such column");
  });

  test("a burst of 1,000 list_changed causes only a few listings", async () => {
    await using manager = await startMisbehavingServer(transport);

    await manager.call("s", "notify", { method: "notifications/tools/list_changed", times: 1000 });
    await manager.call("s", "retool", { tools: ["fresh"] });
    await expect.poll(() => manager.getToolNames("s")).toContain("fresh");
    expect((await manager.stats()).requests["tools/list"]).toBeLessThan(6);
  });
});

test("a stray answer that is nested too deep for the SDK is dropped", async () => {
  await using manager = await startMisbehavingServer("stdio");
  const line = `{"jsonrpc":"2.0","id":999,"result":${'{"a":'.repeat(50_000)}1${"}".repeat(50_000)}}`;
  expect(await manager.text("s", "raw", { line })).toBe("written");
  expect(await manager.text("s", "echo")).toBe("{}");
});

test("a server that never lists its prompts still gives its tools", async () => {
  await using manager = await startMisbehavingServer(
    "stdio",
    { stuckPrompts: true },
    { timeout: 1000 },
  );

  expect(manager.getToolNames("s")[0]).toBe("echo");
  expect(manager.warnings()).toEqual(["Its prompts could not be listed: No answer in 5 s"]);
});

test("a file that is empty for an instant while it is saved stops no server", async () => {
  await using manager = await startMisbehavingServer("stdio");
  const text = manager.box.read();
  manager.box.write(manager.box.userFile, "");
  const reloading = manager.applyOutsideChanges();
  manager.box.write(manager.box.userFile, text);
  await reloading;
  expect(await manager.text("s", "echo")).toBe("{}");
  expect(manager.box.starts()).toHaveLength(1);
});

test("a flood on stderr and a banner on stdout don't stop the server, and the log stays bounded", async () => {
  await using manager = await startMisbehavingServer("stdio", {
    flood: 50_000,
    banner: "Listening on stdio!",
  });

  expect(await manager.text("s", "echo")).toBe("{}");
  await expect.poll(() => manager.readLogLines("s", "stderr").join()).toContain("flood 49999");
  expect(manager.readLogLines("s", "stderr")).toHaveLength(500);
});

test("a launcher's grandchild neither hides its exit nor outlives it", async () => {
  await using manager = await startMisbehavingServer("stdio", {
    grandchild: true,
    exit: 7,
    stderr: ["Traceback (most recent call last):", '  File "x.py", line 1', "KeyError: 'port'"],
  });

  expect(manager.getServerProblem("s")).toContain(
    "Exited with code 7 while starting: KeyError: 'port'",
  );
  await expect.poll(() => manager.box.starts("grandchild").map(isRunning)).toEqual([false]);
});

test("a start that times out or is interrupted leaves no process", async () => {
  using box = sandbox({
    slow: fixture({ waitFor: "never", stubborn: true }, { timeout: 2 }),
    cut: fixture({ name: "cut", waitFor: "never" }),
  });
  const manager = createTestManager(box);
  manager.start("all");
  await expect(manager.connect("slow")).rejects.toThrow("No answer in 2 s");
  expect(box.starts().filter(isRunning)).toEqual([]);
  await expect.poll(() => box.starts("cut")).toHaveLength(1);

  await manager.close();
  expect(box.starts("cut").map(isRunning)).toEqual([false]);
});

test("a server that is turned off by enabled or disabled never starts", async () => {
  using box = sandbox({
    a: fixture({}, { enabled: false }),
    b: fixture({}, { disabled: true }),
    c: fixture({}, { enabled: true, Disabled: true }),
  });
  await using manager = await startTestManager(box);

  await expect(manager.call("b", "echo")).rejects.toThrow("b is disabled");
  expect(box.starts()).toEqual([]);
});

test("mcp.log is rotated when it exceeds 5 MB", async () => {
  await using manager = await startMisbehavingServer("stdio");

  manager.box.write("~/.pi/agent/mcp.log", "x".repeat(5 * MB + 1));
  await manager.call("s", "notify", {
    method: "notifications/message",
    params: { level: "info", data: { n: 1 } },
  });
  await expect.poll(() => manager.box.exists("~/.pi/agent/mcp.log.1")).toBe(true);
  expect(manager.box.read("~/.pi/agent/mcp.log")).toMatch(/^\S+ \[s\] info \{"n":1\}\n$/);
  expect(manager.box.read("~/.pi/agent/mcp.log.1")).toHaveLength(5 * MB + 1);
});

test("a call that waits for a server goes to the new one when an edit restarts it", async () => {
  using box = sandbox({ s: fixture({ waitFor: "never" }) });
  await using manager = createTestManager(box);
  const answer = manager.text("s", "env", { name: "EDITION" });
  await expect.poll(() => box.starts()).toHaveLength(1);

  box.servers({ s: fixture({}, { env: { EDITION: "second" } }) });
  await manager.applyOutsideChanges();
  expect(await answer).toBe("second");
});

test("a call that a restart interrupts fails with that reason, and is not sent again", async () => {
  using box = sandbox({ s: fixture({ record: "calls" }) });
  await using manager = await startTestManager(box);
  const cut = expect(manager.call("s", "hang")).rejects.toThrow(
    /restarted during the request.*may still have run/,
  );
  await expect.poll(() => box.lines("~/calls")).toHaveLength(1);

  await manager.connection("s").reconnect();
  await cut;
  expect(box.lines("~/calls")).toHaveLength(1);
});

test("an answer that arrives while we are suspended is used, even after the timeout", async () => {
  using box = sandbox({ s: fixture({ suspendsMs: 4000 }, { timeout: 3 }) });
  expect(await box.cli("call", "s", "echo")).toMatchObject({ code: 0, stdout: "{}" });
});

test("a package that npm doesn't have is reported as missing", async () => {
  const stderr = ["npm error code E404", "npm error 404 Not Found - GET /servre - Not found"];
  await using manager = await startMisbehavingServer("stdio", { exit: 1, stderr });

  expect(manager.getServerProblem("s")).toContain("npm has no such package");
});

test("a tool that must be a task runs as one, with progress and cancellation", async () => {
  using box = sandbox({ s: everything() });
  await using manager = await startTestManager(box);
  const research = (options) =>
    manager.text("s", "simulate-research-query", { topic: "tides" }, options);
  await expect.poll(() => manager.getToolNames("s")).toContain("simulate-research-query");

  const progressSeen = [];
  expect(await research({ onProgress: ({ message }) => progressSeen.push(message) })).toContain(
    "tides",
  );
  expect(progressSeen.length).toBeGreaterThan(1);

  const stop = new AbortController();
  await expect(research({ signal: stop.signal, onProgress: () => stop.abort() })).rejects.toThrow();
  await expect
    .poll(() => manager.readLogLines("s", "protocol").join())
    .toContain('"status":"cancelled"');
});

test("a timeout from .mcp.json says that it was read as milliseconds", async () => {
  using box = sandbox();

  box.trust();
  box.write(".mcp.json", { mcpServers: { s: fixture({ waitFor: "never" }, { timeout: 1200 }) } });
  await using manager = await startTestManager(box);

  expect(manager.getServerProblem("s")).toMatch(/No answer in 1.2 s.*read as milliseconds/);
});
