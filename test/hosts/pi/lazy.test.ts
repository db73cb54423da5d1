import { readdirSync, statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { idleLimitMs, nextCheckMs } from "../../../src/runtime/connection/lifecycle.ts";
import { createTestManager } from "../../support/manager.ts";
import { call, script, scriptedModel } from "../../support/model.ts";
import { ask, isOldestPi } from "../../support/pi.ts";
import { isRunning, sandbox } from "../../support/sandbox.ts";
import { broken, fixture } from "../../support/servers.ts";

const CACHE = "~/.pi/agent/mcp-manager/cache";
const startCounts = (box, ...names) => names.map((name) => box.starts(name).length);

test("with the gateway alone, the model still reaches resources", async () => {
  using box = sandbox(
    { a: fixture({ resources: [{ uri: "note://1", text: "Remember" }] }) },
    { autoEnableCodemode: false },
  );

  await box.cli("list");
  using model = await scriptedModel(box, [
    call("mcp"),
    call("mcp", { tool: "read_mcp_resource", args: { server: "a", uri: "note://1" } }),
  ]);

  await ask(box);

  expect(model.results()).toEqual([expect.stringContaining("read_mcp_resource"), "Remember"]);
});

test("a script that names a hidden tool doesn't start its server", async () => {
  using box = sandbox({ a: fixture({ name: "a" }, { toolExposure: { pid: "hidden" } }) });

  await box.cli("list");
  using model = await scriptedModel(box, [script("return await tools.mcp__a__pid({})")]);

  await ask(box);

  expect(model.results()[0]).toContain("mcp__a__pid");
  expect(startCounts(box, "a")).toEqual([1]);
});

test("from the cache, every way of finding tools works with no server running, and a call starts only its own", async () => {
  using box = sandbox({
    a: fixture({ name: "a", tools: [{ name: "find_cats", _meta: { k: 1 } }], ttlMs: 0 }),
    b: fixture({ name: "b" }, { exposure: "direct" }),
    c: fixture({ name: "c", tools: ["find_dogs"] }, { exposure: "deferred" }),
  });

  await box.cli("list");
  let beforeCalls = [];
  using model = await scriptedModel(box, [
    script(`return await ${isOldestPi ? "describeNamespace" : "api"}("a")`),
    call("tool_search", { query: "dogs" }),
    call("mcp", { search: "cats" }),
    () => {
      beforeCalls = startCounts(box, "a", "b", "c");
      return script(
        "return new Set((await Promise.all([1, 2, 3].map(() => tools.mcp__a__pid({})))).map(JSON.stringify)).size",
      );
    },
  ]);

  await ask(box);

  expect(model.declared(0)).toContain("mcp__b__echo");
  expect(model.results()).toEqual([
    expect.stringContaining("find_cats"),
    expect.stringContaining("mcp__c__find_dogs"),
    "mcp__a__find_cats: ",
    expect.stringMatching(/\n1$/),
  ]);
  expect(beforeCalls).toEqual([1, 1, 1]);
  expect(startCounts(box, "a", "b", "c")).toEqual([2, 1, 1]);
});

test("an uncached lazy server starts for the first script, search or call that needs it", async () => {
  const lazy = (name) => fixture({ name, tools: [`only_${name}`] }, { lifecycle: "lazy" });
  using box = sandbox({ alpha: lazy("alpha"), beta: lazy("beta"), gamma: lazy("gamma") });
  const counts = [];
  const countStartsBefore = (step) => () => {
    counts.push(startCounts(box, "alpha", "beta", "gamma"));
    return step;
  };
  using model = await scriptedModel(
    box,
    [
      script("return await tools.mcp__alpha__only_alpha({})"),
      call("mcp", { tool: "beta_only_beta" }),
      call("mcp", { search: "only" }),
      "Done",
    ].map(countStartsBefore),
  );

  await ask(box);

  expect(model.system(0)).toContain("- mcp__gamma (codemode)");
  expect(counts).toEqual([
    [0, 0, 0],
    [1, 0, 0],
    [1, 1, 0],
    [1, 1, 1],
  ]);
  expect(model.results()).toEqual([
    expect.stringContaining("only_alpha got"),
    "only_beta got {}",
    expect.stringContaining("only_gamma"),
  ]);
});

test("the gateway gives status, lists, searches, describes, connects and calls", async () => {
  using box = sandbox(
    {
      big: fixture({ count: 100 }, { description: "A ledger", maxOutputBytes: 9000 }),
      a: fixture({ only: true, tools: ["b_c"] }),
      "a-b": fixture({ only: true, tools: ["c"] }),
      ledger: broken(),
      secret: fixture({}, { exposure: "hidden" }),
    },
    { autoEnableCodemode: false },
  );
  const requests = [
    { search: "tool 42" },
    {},
    { server: "big", limit: 500 },
    { search: "tool_7", server: "big", limit: 1, includeSchemas: true },
    { describe: "big_tool_7" },
    { connect: "a" },
    { tool: "mcp__big__echo", args: { x: 1 } },
    { tool: "big_big", args: '{"bytes": 10000}' },
    { tool: "a_b_c" },
    { tool: "big_ecko" },
    { tool: "big_echo", args: "[1]" },
    { tool: "ledger_anything" },
    { server: "secret" },
  ];
  using model = await scriptedModel(
    box,
    requests.map((request) => call("mcp", request)),
  );

  await ask(box);
  const [
    search,
    status,
    list,
    withSchema,
    described,
    connected,
    called,
    limited,
    ambiguous,
    mistyped,
    badArgs,
    failed,
    hidden,
  ] = model.results();
  expect(search.split("\n").slice(13)).toEqual([expect.stringContaining("Not searched: ledger")]);
  expect(search).toMatch(/^mcp__big__tool_42: Looks up record 42/);
  expect(status).toMatch(/^big \(connected, 114 tools\): A ledger\n/);
  expect(status).not.toContain("secret");
  expect(list.split("\n").slice(50)).toEqual([expect.stringContaining("64 more")]);
  expect(described).toMatch(/^mcp__big__tool_7\n.*\nParameters: \{"type":"object"/);
  expect(withSchema).toContain(described);
  expect(connected).toBe("mcp__a__b_c: ");
  expect(called).toBe('{"x":1}');
  expect(limited).toContain("…1000 chars truncated…");
  expect(ambiguous).toContain("mcp__a__b_c or mcp__a_b__c");
  expect(mistyped).toContain("Nearest: mcp__big__echo");
  expect(badArgs).toContain("JSON object");
  expect(failed).toContain("DATABASE_URL");
  expect(hidden).toContain('No MCP server "secret"');
});

test("directTools and MCP_DIRECT_TOOLS choose what is declared", async () => {
  const tools = { only: true, tools: ["one", "two"] };
  using box = sandbox({
    a: fixture(tools, { directTools: ["one"], lifecycle: "lazy" }),
    b: fixture(tools, { toolExposure: { two: "hidden" } }),
  });
  using model = await scriptedModel(box);
  const declared = () =>
    ask(box).then(() =>
      model
        .declared()
        .filter((name) => name.startsWith("mcp__"))
        .sort(),
    );
  expect(await declared()).toEqual(["mcp__a__one"]);

  box.env.MCP_DIRECT_TOOLS = "a/two,b";
  expect(await declared()).toEqual(["mcp__a__two", "mcp__b__one"]);
});

describe("the cache", () => {
  const cached = (box, host) => createTestManager(box, host).getToolNames("s");

  test("is private, and is used only for the same settings, variables and kind of client, for a week", async () => {
    using box = sandbox({ s: fixture({ only: true, tools: ["one"] }, { env: { A: "${A}" } }) });
    box.env.A = "1";
    await Promise.all([1, 2, 3].map(() => box.cli("list")));
    const [file, ...others] = readdirSync(box.path(CACHE)).map((name) => `${CACHE}/${name}`);
    expect(cached(box)).toEqual(["one"]);
    expect(others).toEqual([]);
    expect(statSync(box.path(file)).mode & 0o777).toBe(0o600);

    expect(cached({ ...box, env: { ...box.env, A: "2" } })).toBeUndefined();
    expect(cached({ ...box, cwd: box.home })).toBeUndefined();
    expect(cached(box, { ask: async () => undefined })).toBeUndefined();

    const saved = box.json(file);
    for (const unusable of [
      { ...saved, savedAt: Date.now() - 8 * 86_400_000 },
      { ...saved, version: 2 },
      { ...saved, catalog: { ...saved.catalog, tools: [null] } },
      '{"version":1,"sa',
    ]) {
      box.write(file, unusable);
      expect(cached(box)).toBeUndefined();
    }
    await box.cli("list");
    expect(cached(box)).toEqual(["one"]);
  });

  test("is replaced by a live list that differs", async () => {
    using box = sandbox({ s: fixture({ tools: ["old"] }) });
    {
      await using manager = createTestManager(box);
      await manager.call("s", "retool", { tools: ["fresh"] });
      await expect.poll(() => manager.getToolNames("s")).toContain("fresh");
    }
    await using manager = createTestManager(box);

    expect(manager.getToolNames("s")).toContain("fresh");
    await expect(manager.call("s", "fresh")).rejects.toThrow('has no tool "fresh"');
    expect(manager.getToolNames("s")).toContain("old");
  });
});

describe("lifecycles", () => {
  test("decide which servers start with Pi, without a cache and with one", async () => {
    const names = ["unset", "lazy", "eager", "keep-alive"];
    using box = sandbox(
      Object.fromEntries(
        names.map((name) => [
          name,
          fixture({ name }, { lifecycle: name === "unset" ? undefined : name }),
        ]),
      ),
    );

    for (const expected of [
      [1, 0, 1, 1],
      [1, 0, 2, 2],
    ]) {
      await using manager = createTestManager(box);
      manager.start("lazy");
      await manager.settled();
      expect(startCounts(box, ...names)).toEqual(expected);
    }
  });

  test.each([
    [{}, false, 600_000],
    [{}, true, undefined],
    [{ lifecycle: "lazy" }, true, 600_000],
    [{ lifecycle: "lazy", idleTimeout: 0 }, false, undefined],
    [{ lifecycle: "eager" }, false, undefined],
    [{ lifecycle: "keep-alive", idleTimeout: 2 }, true, 120_000],
  ])("%j, called %s, may idle for %s ms", (config, wasCalled, limit) =>
    expect(idleLimitMs(config, wasCalled)).toBe(limit),
  );

  test("an idle server stops, but never during a call, and starts again when needed", async () => {
    using box = sandbox({ s: fixture({}, { idleTimeout: 0.002, lifecycle: "lazy" }) });
    await using manager = createTestManager(box);

    manager.start("lazy");
    expect(await manager.text("s", "steps", { count: 6, ms: 100 })).toBe("stepped");
    await expect.poll(() => manager.getServerState("s")).toBe("idle");
    await expect.poll(() => box.starts().map(isRunning)).toEqual([false]);
    expect(await manager.text("s", "echo")).toBe("{}");
  });

  test("keep-alive restarts a server that died", async () => {
    using box = sandbox({ s: fixture({}, { lifecycle: "keep-alive" }) });
    await using manager = createTestManager(box);

    manager.start("lazy");
    process.kill(Number(await manager.text("s", "pid")), "SIGKILL");
    await expect.poll(() => box.starts()).toHaveLength(2);
    await expect.poll(() => manager.getServerState("s")).toBe("connected");
  });

  test.each([
    [0, 30_000],
    [1, 1000],
    [2, 2000],
    [3, 4000],
    [20, 60_000],
  ])("after %i failures, keep-alive checks again in %i ms", (failures, delayMs) => {
    expect(nextCheckMs(failures)).toBe(delayMs);
  });
});
