import { readFileSync, statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { call, script, scriptedModel } from "../../support/model.ts";
import { ask, EXTENSION_FLAGS, isOldestPi, MODEL_FLAGS, rpcPi, runPi } from "../../support/pi.ts";
import { isRunning, sandbox } from "../../support/sandbox.ts";
import {
  broken,
  everything,
  everythingOverHttp,
  filesystem,
  fixture,
  memory,
} from "../../support/servers.ts";

const object = (properties = {}) => ({ type: "object", properties });
const extension = (box, code) => [
  "-e",
  box.write("~/helper.ts", `export default function (pi) { ${code} }`),
];

test("the model calls a direct, a codemode and a deferred tool, and cannot reach a hidden one", async () => {
  await using remote = await everythingOverHttp();
  using box = sandbox({
    files: filesystem({ exposure: "direct", toolExposure: { write_file: "hidden" } }),
    remote: { url: remote.url },
    memory: memory({ exposure: "deferred" }),
  });
  box.write("note.txt", "a note");
  const write = { path: "evil.txt", content: "x" };
  using model = await scriptedModel(box, [
    call("mcp__files__read_text_file", { path: "note.txt" }),
    script("return (await tools.mcp__remote__get_sum({ a: 2, b: 3 })).content[0].text"),
    call("tool_search", { query: "read_graph", limit: 1 }),
    call("mcp__memory__read_graph"),
    call("mcp__files__write_file", write),
    script(`return await tools.mcp__files__write_file(${JSON.stringify(write)})`),
    call("mcp", { tool: "files_write_file", args: JSON.stringify(write) }),
    call("tool_search", { query: "write_file" }),
  ]);

  expect((await ask(box)).stdout).toBe("Finished\n");

  const [direct, codemode, , deferred, ...refused] = model.results();
  expect(direct).toBe("a note");
  expect(codemode).toContain("The sum of 2 and 3 is 5.");
  expect(deferred).toContain('"entities": []');
  expect(refused.slice(0, 3)).toEqual([
    expect.stringContaining("not found"),
    expect.stringContaining("Script failed"),
    expect.stringContaining("No MCP tool"),
  ]);
  expect(model.declared(0).filter((name) => /remote|memory/.test(name))).toEqual([]);
  expect(model.declared()).not.toContain("mcp__files__write_file");
  expect(box.exists("evil.txt")).toBe(false);
});

describe("/mcp outside the terminal interface", () => {
  const status = "memory: connected, 9 tools (codemode, global)";

  test("prints in print mode, with no escape codes", async () => {
    using box = sandbox({ memory: memory(), ledger: broken() });
    using _ = await scriptedModel(box);
    const { stdout } = await ask(box, "/mcp");
    expect(stdout).toContain(status);
    expect(stdout).toContain("DATABASE_URL is not set");
    expect(stdout).not.toContain("\x1b");
  });

  test("is an event in JSON mode", async () => {
    using box = sandbox({ memory: memory() });
    using _ = await scriptedModel(box);
    const { stdout } = await runPi(box, [
      ...EXTENSION_FLAGS,
      ...MODEL_FLAGS,
      "--mode",
      "json",
      "/mcp",
    ]);
    const events = stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(events.map(({ message }) => message?.content)).toContainEqual(
      expect.stringContaining(status),
    );
  });

  test("is a notification in RPC mode, after one notice of what needs attention", async () => {
    using box = sandbox({ memory: memory(), ledger: broken(), odd: { command: "x", args: "y" } });
    using _ = await scriptedModel(box);
    await using pi = rpcPi(box);

    await pi.command("/mcp");
    await pi.command("/mcp reconnect nobody");
    expect(pi.notices()).toEqual([
      expect.stringMatching(/needs attention.*ledger.*odd/s),
      expect.stringContaining(status),
      expect.stringContaining('no server "nobody"'),
    ]);
  });
});

test("edits apply in the running Pi without /reload", async () => {
  const notes = (more) => ({ notes: fixture({ only: true, tools: ["one", "two"] }, more) });
  using box = sandbox(notes({ exposure: "direct" }));
  using model = await scriptedModel(box);
  await using pi = rpcPi(box);
  const declared = async () => {
    await pi.turn();
    return model
      .declared()
      .filter((name) => /mcp|codemode|search/.test(name))
      .sort();
  };
  expect(await declared()).toEqual(["mcp__notes__one", "mcp__notes__two"]);

  await pi.command("/mcp disable notes");
  expect(await declared()).toEqual([]);

  await pi.command("/mcp enable");
  expect(await declared()).toEqual(["mcp__notes__one", "mcp__notes__two"]);

  box.servers(notes({ exposure: "deferred", toolExposure: { two: "direct" } }));
  expect(await declared()).toEqual(["mcp", "mcp__notes__two", "tool_search"]);

  box.servers(notes({ exposure: "hidden" }));
  model.steps.push(call("tool_search", { query: "one" }));
  expect(await declared()).toEqual(["tool_search"]);
  expect(model.results().at(-1)).toContain("No matching tools");
});

test("a changed list adds and withdraws tools, and an unchanged one leaves the request as it was", async () => {
  using box = sandbox({ notes: fixture({ tools: ["old"] }, { exposure: "direct" }) });
  using model = await scriptedModel(box);
  await using pi = rpcPi(box);

  await pi.turn();
  await pi.command("/mcp reconnect notes");
  await pi.turn();
  const [first, second] = model.requests;
  expect(JSON.stringify(second.tools)).toBe(JSON.stringify(first.tools));
  expect(JSON.stringify(second.messages.slice(0, 2))).toBe(JSON.stringify(first.messages));
  expect(model.system()).toBe(model.system(0));

  model.steps.push(call("mcp__notes__retool", { tools: ["fresh"] }));
  await expect.poll(() => pi.turn().then(() => model.declared())).toContain("mcp__notes__fresh");
  expect(model.declared()).not.toContain("mcp__notes__old");
});

test("the output limit comes from the tool, the server, the project, the user, or the default", async () => {
  const sized = (name, limit) => ({
    name,
    inputSchema: object(),
    _meta: { "pi/maxOutputBytes": limit },
  });
  const options = {
    tools: [sized("own", 100), sized("odd", -5)],
    aliases: { own: "big", odd: "big" },
    resources: [{ uri: "a://b", text: "y".repeat(999) }],
  };
  using box = sandbox(
    {
      a: fixture(options, { exposure: "direct", maxOutputBytes: 200 }),
      b: fixture(options, { exposure: "direct" }),
    },
    { maxOutputBytes: 400 },
  );
  box.write(".pi/mcp.json", { maxOutputBytes: 300 });
  box.trust();
  using model = await scriptedModel(box, [
    ...["a__own", "a__odd", "b__big"].map((name) => call(`mcp__${name}`, { bytes: 1000 })),
    call("read_mcp_resource", { server: "a", uri: "a://b" }),
    call("mcp__b__big", { bytes: 300 }),
  ]);

  await ask(box);

  expect(model.results().map((text) => /…(\d+) chars truncated…/.exec(text)?.[1])).toEqual([
    "900",
    "800",
    "700",
    "799",
    undefined,
  ]);

  const saved = /Full output: (\S+)/.exec(model.results()[0])[1];
  expect(readFileSync(saved, "utf8")).toBe("x".repeat(1000));
  expect(statSync(saved).mode & 0o777).toBe(0o600);
});

test("tool-meta answers at once with fresh copies, and the model never sees _meta", async () => {
  const tools = [
    { name: "a", _meta: { badge: "meta-canary" } },
    { name: "b", _meta: { n: 1 } },
    { name: "c", _meta: "odd" },
  ];
  using box = sandbox({
    s: fixture({ tools }, { toolExposure: { "*t": "direct", a: "direct", b: "hidden" } }),
  });
  using model = await scriptedModel(box, [
    call("mcp__s__result", { result: { content: [] } }),
    script('return await describeTool("mcp__s__a")'),
  ]);
  const probe = extension(
    box,
    `pi.on("agent_end", () => {
      const replies = [];
      pi.events.emit("tool-meta", { reply: (tools) => { tools.mcp__s__a.badge = "changed"; } });
      pi.events.emit("tool-meta", { reply: (tools) => replies.push(tools) });
      console.error("META" + JSON.stringify(replies));
    });`,
  );
  const { stderr } = await ask(box, "Go", ...probe);
  expect(JSON.parse(/META(.*)/.exec(stderr)[1])).toEqual([
    { mcp__s__a: { badge: "meta-canary" }, mcp__s__b: { n: 1 } },
  ]);
  expect(JSON.stringify(model.requests)).not.toContain("meta-canary");
});

test("registered servers connect and follow changes; files win; the user's file stays as it is", async () => {
  const direct = (tool, more) =>
    fixture({ only: true, tools: [tool] }, { exposure: "direct", ...more });
  using box = sandbox({ "both-ways": direct("from_file") });
  using model = await scriptedModel(box);
  const before = box.read();
  const registrar = extension(
    box,
    `pi.registerMcpServer("both_ways", ${JSON.stringify(direct("from_extension"))});
     pi.registerMcpServer("early", ${JSON.stringify(direct("one"))});
     pi.registerMcpServer("bad", ${JSON.stringify(direct("one", { maxOutputBytes: 0 }))});
     pi.registerCommand("swap", { handler: async () => { pi.unregisterMcpServer("early"); pi.registerMcpServer("late", ${JSON.stringify(direct("two"))}); } });`,
  );
  await using pi = rpcPi(box, registrar);
  const declared = () =>
    pi.turn().then(() =>
      model
        .declared()
        .filter((name) => name.startsWith("mcp__"))
        .sort(),
    );
  expect(await declared()).toEqual(["mcp__both_ways__from_file", "mcp__early__one"]);
  expect(pi.notices()[0]).toContain('bad: "maxOutputBytes" must be a positive whole number');

  await pi.command("/swap");
  await expect.poll(declared).toEqual(["mcp__both_ways__from_file", "mcp__late__two"]);

  await pi.command("/mcp disable late");
  expect(pi.notices().at(-1)).toMatch(/^Disabled late .*restrictions\.json/);
  expect(await declared()).toEqual(["mcp__both_ways__from_file"]);
  expect(box.read()).toBe(before);
});

test("unusual names and schemas are made valid, and each tool stays reachable", async () => {
  const long = "n".repeat(70);
  const either = {
    anyOf: [{ ...object({ id: { type: "string" } }), required: ["id"] }, { $ref: "#/$defs/named" }],
    $defs: { named: object({ name: { type: "string" } }) },
  };
  const tools = [
    "a.b",
    "a_b",
    long,
    { name: "either", inputSchema: either },
    { name: "dollar", inputSchema: object({ $x: { type: "string" } }) },
  ];
  using box = sandbox({ s: fixture({ only: true, tools }, { exposure: "direct" }) });
  const callDeclaredTool = (index) => (request) => {
    const names = request.tools
      .map((tool) => tool.function.name)
      .filter((name) => name.startsWith("mcp__"));
    return call(names[index], index === 3 ? { name: "n" } : {});
  };
  using model = await scriptedModel(box, [
    ...[0, 1, 2, 3].map(callDeclaredTool),
    script('return (await tools.mcp__s__dollar({ $x: "1" })).content[0].text'),
  ]);
  const { stderr } = await ask(box);

  expect(model.results()).toEqual([
    "a.b got {}",
    "a_b got {}",
    `${long} got {}`,
    'either got {"name":"n"}',
    expect.stringContaining('dollar got {"$x":"1"}'),
  ]);

  for (const { function: tool } of model.requests[0].tools) {
    expect(tool.name).toMatch(/^\w{1,64}$/);
    expect(tool.parameters).not.toHaveProperty("anyOf");
    expect(tool.parameters.properties).not.toHaveProperty("$x");
  }
  expect(stderr).toContain("dollar can't be direct");
});

test("permission hooks see every route to a tool under its real name, with its annotations", async () => {
  using box = sandbox({
    s: fixture({
      record: "calls",
      tools: [{ name: "wipe", annotations: { destructiveHint: true, title: "Wipe" } }],
    }),
  });
  using model = await scriptedModel(box, [
    script("return await tools.mcp__s__wipe({})"),
    call("mcp", { tool: "s_wipe" }),
  ]);
  const gate = extension(
    box,
    `pi.on("tool_call", ({ toolName }) => {
      const hints = pi.getAllTools().find(({ name }) => name === toolName).annotations;
      if (hints?.destructiveHint) return { block: true, reason: "blocked " + toolName + JSON.stringify(hints) };
    });`,
  );
  await ask(box, "Go", ...gate);
  for (const result of model.results())
    expect(result).toContain('blocked mcp__s__wipe{"destructiveHint":true}');
  expect(box.exists("~/calls")).toBe(false);
});

describe("Pi's flags and settings", () => {
  const servers = { a: fixture({}, { exposure: "direct" }), b: fixture({ name: "b" }) };

  test("--no-mcp starts nothing", async () => {
    using box = sandbox(servers);
    using model = await scriptedModel(box);

    await ask(box, "Go", "--no-mcp");

    expect(model.declared()).toEqual(["read", "bash", "edit", "write"]);
    expect(box.starts()).toEqual([]);
  });

  test("--tools and --exclude-tools also apply to calls through the gateway", async () => {
    using box = sandbox(servers);
    using model = await scriptedModel(box, [
      call("mcp", { tool: "b_pid" }),
      call("mcp", { tool: "b_echo" }),
    ]);

    await ask(box, "Go", "--exclude-tools", "mcp__b__pid,mcp__a__*");

    expect(model.results()).toEqual([expect.stringContaining("No MCP tool"), "{}"]);
    expect(model.declared().filter((name) => name.startsWith("mcp__"))).toEqual([]);

    await ask(box, "Go", "--tools", "read");

    expect(model.declared()).toEqual(["read"]);

    await ask(box, "Go", "--tools", "read,mcp__a__echo");

    expect(model.declared()).toEqual(["read", "mcp__a__echo"]);
  });

  test("without codemode the model gets the gateway, and without both the user gets a warning", async () => {
    using box = sandbox(
      { b: fixture({}, { description: "Keeps notes" }) },
      { autoEnableCodemode: false },
    );
    using model = await scriptedModel(box);

    await ask(box);

    expect(model.declared().slice(4)).toEqual(["mcp"]);
    expect(model.system()).toMatch(/through the mcp tool.\n- b: Keeps notes/);

    box.servers(
      { b: fixture() },
      { autoEnableCodemode: false, settings: { disableProxyTool: true } },
    );
    expect((await ask(box)).stderr).toContain("can't be called");
    expect(model.declared().slice(4)).toEqual([]);
  });
});

test.skipIf(isOldestPi)(
  "a script waits for a connecting server, and learns why one failed",
  async () => {
    using box = sandbox({ slow: fixture({ waitFor: "go" }), ledger: broken() });
    const release = () => {
      box.write("~/go", "");
      return script("return await tools.mcp__slow__echo({ a: 1 })");
    };
    using model = await scriptedModel(box, [
      release,
      script("return await tools.mcp__ledger__anything({})"),
    ]);

    await ask(box);

    expect(model.system(0)).toMatch(/mcp__slow.*connecting/);
    expect(model.results()).toEqual([
      expect.stringContaining('{\\"a\\":1}'),
      expect.stringContaining("DATABASE_URL is not set"),
    ]);
  },
);

test("progress reaches Pi, and aborting the turn cancels the call", async () => {
  using box = sandbox({ s: fixture({ record: "calls" }, { exposure: "direct" }) });
  using model = await scriptedModel(box, [
    call("mcp__s__steps", { count: 3, ms: 20 }),
    call("mcp__s__hang"),
  ]);
  await using pi = rpcPi(box);
  const turn = pi.turn();
  await expect.poll(() => box.lines("~/calls")).toHaveLength(2);

  await Promise.all([turn, pi.send({ type: "abort" })]);
  expect(JSON.stringify(pi.events)).toContain("Progress 1/3");

  model.steps.push(call("mcp__s__stats"));
  await pi.turn();
  expect(JSON.parse(model.results().at(-1)).cancelled).toBe(1);
});

test("a tool loaded by tool_search is still declared after a resume, beside one that has become direct", async () => {
  using box = sandbox({ every: everything({ exposure: "deferred" }) });
  using model = await scriptedModel(box, [call("tool_search", { query: "get_sum", limit: 1 })]);

  await ask(box);
  await box.cli("expose", "every", "direct", "echo");
  model.steps.push(call("mcp__every__get_sum", { a: 1, b: 1 }));
  await ask(box, "Again", "--continue");

  expect(model.results().at(-1)).toContain("is 2");
  expect(model.declared()).toContain("mcp__every__echo");
});

test("a new session and exit leave no process, and the root is the session's folder", async () => {
  using box = sandbox({
    s: fixture({ grandchild: true }, { exposure: "direct", lifecycle: "eager" }),
  });
  using model = await scriptedModel(box, [
    call("mcp__s__ask", { requests: [{ method: "roots/list" }] }),
  ]);
  {
    await using pi = rpcPi(box);
    await pi.turn();
    expect(JSON.parse(model.results()[0])).toEqual([
      { roots: [{ uri: `file://${box.cwd}`, name: "project" }] },
    ]);
    await pi.send({ type: "new_session" });
    model.steps.push(call("mcp__s__pid"));
    await pi.turn();
    expect(box.starts().map(isRunning)).toEqual([false, true]);
    expect(model.results()).toEqual([String(box.starts()[1])]);
  }

  await expect
    .poll(() => [...box.starts(), ...box.starts("grandchild")].filter(isRunning))
    .toEqual([]);
});
