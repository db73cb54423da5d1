import { symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { commit } from "../../src/changes/commit.ts";
import { planTrust } from "../../src/features/trust/plan.ts";
import { createTestManager, startTestManager } from "../support/manager.ts";
import { sandbox } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";

const FILES = {
  shared: "~/.config/mcp/mcp.json",
  "mcp-json": ".mcp.json",
  user: "~/.pi/agent/mcp.json",
  project: ".pi/mcp.json",
};

test("a higher file replaces a whole lower entry, lists what it shadows, and is the file that gets edited", async () => {
  using box = sandbox();
  box.trust();
  const order = Object.keys(FILES);

  for (const [index, id] of order.entries()) {
    box.write(FILES[id], {
      mcpServers: { s: { url: `https://example.com/${id}`, headers: { [id]: "1" } } },
    });
    await using manager = createTestManager(box);
    const { config, shadows } = manager.server("s");
    expect(config.target).toMatchObject({ url: `https://example.com/${id}` });
    expect(Object.keys(config.target.headers)).toEqual([id]);
    expect(shadows.map(({ source }) => source.id)).toEqual(order.slice(0, index).reverse());

    const { results } = await manager.editor.setEnabled("s", false);
    expect(results[0].paths[0]).toBe(box.path(FILES[id]));
  }
});

test("XDG_CONFIG_HOME and PI_CODING_AGENT_DIR move the user's files, and parent folders aren't searched", async () => {
  using box = sandbox({ ignored: { command: "x" } });
  Object.assign(box.env, {
    XDG_CONFIG_HOME: box.path("~/xdg é"),
    PI_CODING_AGENT_DIR: "~/agent dir",
  });
  box.write("~/xdg é/mcp/mcp.json", { a: { command: "x" } });
  box.write("~/agent dir/mcp.json", { b: { command: "x" } });
  box.write("../.mcp.json", { c: { command: "x" } });

  expect(
    createTestManager(box)
      .servers()
      .map(({ name }) => name),
  ).toEqual(["a", "b"]);
});

test("only the user's own file can grant more than starting a server", () => {
  const grants = {
    preferProjectMcpJson: true,
    projectCommandValues: true,
    samplingAutoApprove: true,
  };
  using box = sandbox({ s: { command: "user" } });
  box.trust();
  box.write(".mcp.json", {
    settings: grants,
    mcpServers: {
      s: { command: "project", samplingAutoApprove: true },
      t: { command: "t", samplingAutoApprove: true },
    },
  });
  const plain = createTestManager(box);
  expect(plain.server("s").config.target.command).toBe("user");
  expect(plain.server("t")).toMatchObject({
    config: { samplingAutoApprove: false },
    origin: { source: { runsCommands: false } },
  });
  expect(plain.store.getState().notices).toHaveLength(3);

  box.servers({ s: { command: "user" } }, { settings: grants });
  expect(createTestManager(box).server("s")).toMatchObject({
    config: { target: { command: "project" } },
    origin: { source: { runsCommands: true } },
  });
});

describe("a file in an unusual but common form is read like the standard one", () => {
  const entry = {
    type: "stdio",
    command: "./outils/café",
    args: ["-p", "8080"],
    env: { N: "1.50", B: "true" },
    exposure: "direct",
    toolExposure: { a: "hidden" },
  };
  const clean = JSON.stringify({ mcpServers: { s: entry } }, null, 2);
  const loadServer = (text) => {
    using box = sandbox();
    box.write(box.userFile, text);
    const { config, warnings } = createTestManager(box).server("s");

    return { config, warnings };
  };
  test.each(
    Object.entries({
      "a BOM and CRLF": `\uFEFF${clean.replaceAll("\n", "\r\n")}\r\n`,
      "CR alone": clean.replaceAll("\n", "\r"),
      "tabs and blank lines": clean.replaceAll("  ", "\t").replaceAll(",\n", " ,  \n\n"),
      "comments and trailing commas": `// mine\n${clean.replaceAll(/(["}\]])\n/g, "$1, /* c */\n")}`,
      "servers for mcpServers": clean.replace("mcpServers", "servers"),
      "no wrapper": JSON.stringify({ s: entry }),
      "other letter case": clean.replace(/mcpServers|stdio|direct|hidden|"command"/g, (word) =>
        word.toUpperCase(),
      ),
      "numbers and booleans": clean.replace(/"(1.50|true|8080)"/g, "$1"),
      'null and "" for absent': JSON.stringify({
        mcpServers: {
          s: { ...entry, url: "", cwd: null, timeout: null, description: "", headers: null },
        },
      }),
    }),
  )("with %s", (_, text) => {
    const stringifyWithoutPaths = (value) => JSON.stringify(value).replace(/"file":"[^"]*"/g, "");

    expect(stringifyWithoutPaths(loadServer(text).config)).toBe(
      stringifyWithoutPaths(loadServer(clean).config),
    );
    expect(loadServer(text).warnings).toEqual([]);
    expect(loadServer(text).config.target.env.N).toBe("1.50");
  });
});

test.each([
  [Buffer.from('\uFEFF{"mcpServers": {}}', "utf16le"), "is not UTF-8"],
  [Buffer.from('{"a": {"command": "café"}}', "latin1"), "is not UTF-8"],
  ["{“mcpServers”: {}}", "straight double quotes"],
  ['{\u00a0"mcpServers": {}}', "no-break space"],
  ['{"a": {"command": "C:\\Tools\\x.exe"}}', "write a backslash"],
  ['{"mcpServer": {"a": {"command": "x"}}}', 'Did you mean "mcpServers"?'],
  ['{"mcpServers": []}', "is not an object"],
  ["[]", "is not a JSON object"],
  ["[".repeat(1_000_000), "nested more than 100 deep"],
  [" ".repeat(10 * 1024 * 1024 + 1), "larger than 10 MB"],
])("an unreadable file names its cause, and is not written to: %#", async (content, cause) => {
  using box = sandbox();
  box.write(box.userFile, content);
  box.write(FILES.shared, { other: { command: "x" } });
  const before = box.read();
  const manager = createTestManager(box);
  expect(JSON.stringify(manager.store.getState().errors).replaceAll('\\"', '"')).toContain(cause);
  expect(manager.getServerState("other")).toBe("idle");
  await expect(manager.editor.add([{ name: "b", entry: { command: "x" } }])).rejects.toThrow(cause);
  expect(box.read() === before).toBe(true);
});

test("a project's link to a device is refused, not read", () => {
  using box = sandbox();
  symlinkSync("/dev/zero", box.path(".mcp.json"));

  expect(createTestManager(box).store.getState().errors[0].summary).toContain("is not a file");
});

test("a bad value makes its server invalid, unless dropping it lifts no restriction", () => {
  const invalid = [
    { args: "--read-only" },
    { exposure: "hiden" },
    { enabled: "false" },
    { toolExposure: { a: 1 } },
    { maxOutputBytes: 1.5 },
    { type: "ws" },
    { approveTools: "always" },
    { enabeld: false },
    { env: { A: {} } },
  ];
  const dropped = [
    { description: 5 },
    { timeout: "soon" },
    { lifecycle: "sometimes" },
    { idleTimeout: -1 },
    { directTools: "all" },
    { enabeld: true },
  ];
  using box = sandbox(
    Object.fromEntries(
      [...invalid, ...dropped].map((fields, index) => [`s${index}`, { command: "x", ...fields }]),
    ),
    { maxOutputBytes: "big", imports: ["cursor"] },
  );
  const manager = createTestManager(box);
  expect(manager.servers().map(({ state, warnings }) => [state.kind, warnings.length])).toEqual([
    ...invalid.map(() => ["invalid", 0]),
    ...dropped.map(() => ["idle", 1]),
  ]);
  expect(manager.servers().at(-1).warnings[0].next).toBe('Did you mean "enabled"?');
  expect(manager.store.getState()).toMatchObject({
    settings: {},
    errors: [{ summary: expect.stringContaining("maxOutputBytes") }],
    notices: [{ next: expect.stringContaining("import") }],
  });
});

test("names that differ only in - and _ can't share a file", () => {
  using box = sandbox({ "a-b": { command: "x" }, a_b: { command: "y" } });

  expect(
    createTestManager(box)
      .servers()
      .map(({ state }) => state.kind),
  ).toEqual(["idle", "invalid"]);
});

describe("values", () => {
  const env = {
    A: "${SET}-$SET-${env:SET}",
    B: "$$SET $!",
    C: "${UNSET:-${SET}/d}",
    D: "!echo ran",
    E: "${TRICKY}",
    F: "${workspaceFolder}",
  };
  const PI_VALUES = ["v-v-v", "$SET !", "v/d", "ran"];
  test.each([
    ["user", PI_VALUES],
    ["project", PI_VALUES],
    ["shared", ["v-$SET-v", "$$SET $!", "v/d", "ran"]],
    ["mcp-json", ["v-$SET-v", "$$SET $!", "v/d", "!echo ran"]],
  ])(
    "in the %s file reach the server by that file's rules, resolved once",
    async (id, expected) => {
      using box = sandbox();
      box.trust();
      Object.assign(box.env, { SET: "v", TRICKY: "!touch pwned ${SET}" });
      box.write(FILES[id], { mcpServers: { s: fixture({ name: "${SET}" }, { env }) } });
      await using manager = await startTestManager(box);
      const values = await Promise.all(
        Object.keys(env).map((name) => manager.text("s", "env", { name })),
      );

      expect(values).toEqual([...expected, "!touch pwned ${SET}", box.cwd]);
      expect(box.starts(expected === PI_VALUES ? "${SET}" : "v")).toHaveLength(1);
    },
  );

  test("~/ is the home, and ${workspaceFolder} in a user's file needs trust", async () => {
    using box = sandbox();
    symlinkSync(process.execPath, box.path("~/node"));
    symlinkSync(fixture().args[0], box.path("~/server.js"));
    box.servers({
      home: { command: "~/node", args: ["~/server.js"], cwd: "~" },
      here: fixture({}, { cwd: "${workspaceFolder}" }),
    });
    await using manager = await startTestManager(box);

    expect(manager.getServerState("home")).toBe("connected");
    expect(manager.getServerProblem("here")).toContain("not trusted");

    await commit(manager, planTrust(manager, true));
    await manager.settled();
    expect(manager.getServerState("here")).toBe("connected");
  });

  test("a command's success is kept until the user reconnects, and its failure is not kept", async () => {
    using box = sandbox({ s: fixture({}, { env: { A: "!printf x >> runs; cat value" } }) });
    await using manager = await startTestManager(box);

    expect(manager.getServerState("s")).toBe("failed");

    box.write("value", " padded\n");
    expect(await manager.text("s", "env", { name: "A" })).toBe("padded");

    await manager.connection("s").stop();
    await manager.connect("s");
    expect(box.read("runs")).toBe("xx");

    await manager.connection("s").reconnect();
    expect(box.read("runs")).toBe("xxx");
  });

  test("a timeout of 1000 or more is milliseconds only in .mcp.json", () => {
    using box = sandbox(
      { user: { command: "x", timeout: 3000 }, plain: { command: "x" } },
      { settings: { requestTimeoutMs: 500 } },
    );
    box.write(".mcp.json", {
      ms: { command: "x", timeout: 3000 },
      seconds: { command: "x", timeout: 30 },
    });
    const manager = createTestManager(box);

    expect(manager.server("user").config.timeoutMs).toBe(3_000_000);
    expect(manager.server("plain").config.timeoutMs).toBe(500);
    expect(manager.server("ms").config.timeoutMs).toBe(3000);
    expect(manager.server("seconds").config.timeoutMs).toBe(30_000);
    expect(manager.server("ms").warnings[0].summary).toContain("milliseconds");
  });
});
