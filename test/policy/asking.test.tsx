import { describe, expect, test } from "vitest";
import {
  createWriteTool,
  db,
  listToolField,
  listToolsWithAccess,
  readCalledTools,
  TOOLS,
} from "../support/access.ts";
import { launch } from "../support/app.tsx";
import { createTestManager, startTestManager } from "../support/manager.ts";
import { call, script, scriptedModel } from "../support/model.ts";
import { ask, interactivePi, rpcPi, runPi } from "../support/pi.ts";
import { CLI, sandbox } from "../support/sandbox.ts";
import { filesystem } from "../support/servers.ts";
import { runInPty } from "../support/terminal.ts";

const ALL_TOOLS = TOOLS.map(({ name }) => name);
const WRITE_TOOLS = ["drop", "delete_row"];
const UNSET = undefined;

test("in real Pi, the filesystem server reads without asking, asks before a write by each route, and writes only after a yes", async () => {
  using box = sandbox({
    files: filesystem({ approveTools: "writes", toolExposure: { write_file: "direct" } }),
  });
  box.write("notes.txt", "Read me");
  const createArgs = (path) => ({ path, content: "first line\nsecond line" });
  const routes = {
    "direct.txt": call("mcp__files__write_file", createArgs("direct.txt")),
    "script.txt": script(
      `return await tools.mcp__files__write_file(${JSON.stringify(createArgs("script.txt"))})`,
    ),
    "gateway.txt": call("mcp", { tool: "files_write_file", args: createArgs("gateway.txt") }),
  };
  const read = call("mcp", { tool: "files_read_text_file", args: { path: "notes.txt" } });
  using model = await scriptedModel(box, [
    read,
    ...Object.values(routes),
    ...Object.values(routes),
  ]);
  await using pi = await interactivePi(box);

  await pi.submit("Go");
  const refuseKeys = ["enter"];
  const allowKeys = ["down", "enter"];

  for (const keys of [refuseKeys, allowKeys]) {
    for (const path of Object.keys(routes)) {
      await pi.sees(`destructive. path: "${path}" content: │ first line │ second line`);
      expect(pi.text()).toContain('Run write_file on the MCP server "files"?');
      expect(box.exists(path)).toBe(false);

      pi.press(...keys);
    }
  }
  await pi.sees("Finished");
  expect(model.results().slice(0, 4)).toEqual([
    "Read me",
    ...Array(3).fill(expect.stringContaining("The user declined")),
  ]);
  expect(Object.keys(routes).map(box.exists)).toEqual([true, true, true]);
});

test("with nobody to ask, every route is refused, and the server sees no call", async () => {
  using box = sandbox(
    { db: db({ toolExposure: { drop: "direct" } }) },
    { settings: { approveTools: true } },
  );
  using model = await scriptedModel(box, [
    call("mcp__db__drop"),
    script("return await tools.mcp__db__drop({})"),
    call("mcp", { tool: "db_drop" }),
  ]);

  await ask(box);
  const { code, stderr } = await box.run(process.execPath, [CLI, "call", "db", "drop"], {
    input: "yes\n",
  });
  expect(model.results()).toEqual(Array(3).fill(expect.stringContaining("nobody to ask")));
  expect(stderr).toContain("nobody to ask");
  expect(code).toBe(1);
  expect(readCalledTools(box)).toEqual([]);
});

describe("the answers", () => {
  /** Runs the model's steps in Pi. Each of `answers` is the start of the option to pick next. */
  async function runTurn(box, steps, answers) {
    using model = await scriptedModel(box, steps);
    await using pi = rpcPi(box, [], ({ options }) => {
      const wanted = answers.shift();
      return { value: options.find((option) => option.startsWith(wanted)) };
    });

    await pi.turn();
    return {
      asked: pi.events.filter(({ method }) => method === "select"),
      results: model.results(),
    };
  }
  const callTool = (name) => call("mcp", { tool: `db_${name}` });

  test("'Allow once' covers one call, and 'Allow this tool' covers one tool until Pi exits", async () => {
    using box = sandbox({ db: db({ approveTools: "writes" }) });
    const before = box.read();
    const steps = [...Array(4).fill(callTool("drop")), callTool("delete_row")];

    expect((await runTurn(box, steps, ["Allow once", "Allow this tool", "No"])).asked).toHaveLength(
      3,
    );
    expect((await runTurn(box, [callTool("drop")], ["No"])).asked).toHaveLength(1);
    expect(readCalledTools(box)).toEqual(Array(4).fill("drop"));
    expect(box.read()).toBe(before);
  });

  test.each([
    [{ approveTools: "writes" }, UNSET],
    [{ approveTools: ["drop", "delete_*", "wipe"] }, UNSET],
    [{}, { approveTools: "writes" }],
  ])(
    "with entry %j and settings %j, 'Always' allows only that tool, and can be undone",
    async (entry, settings) => {
      using box = sandbox(
        { db: db(entry, { toolsFile: "tools.json" }), other: db() },
        { settings },
      );
      box.write("~/tools.json", TOOLS);
      const before = box.read();
      const otherServerAccess = await listToolField(box, "access", "other");

      expect(
        (await runTurn(box, [callTool("drop"), callTool("drop")], ["Always"])).asked,
      ).toHaveLength(1);

      box.write("~/tools.json", [...TOOLS, createWriteTool("wipe")]);
      expect((await runPi(box, ["mcp", "list"])).code).toBe(0);

      await box.cli("list");
      expect(await listToolsWithAccess("ask", box)).toEqual(["delete_row", "wipe"]);
      expect(await listToolField(box, "access", "other")).toEqual(otherServerAccess);

      await box.cli("undo");
      expect(box.read()).toBe(before);
    },
  );

  test("'Always' isn't offered when the rule is in a file that we don't edit", async () => {
    using box = sandbox({});
    box.trust();
    box.write(".mcp.json", { mcpServers: { db: db() } });
    box.write(".claude/settings.json", { permissions: { ask: ["mcp__db"] } });
    const [{ options, title }] = (await runTurn(box, [callTool("drop")], ["No"])).asked;

    expect(title).toContain("permissions.ask");
    expect(options.join()).not.toContain("Always");
  });

  test.each([
    "await Promise.allSettled(Array.from({ length: 20 }, () => tools.mcp__db__drop({})))",
    "for (let at = 0; at < 20; at++) await tools.mcp__db__drop({}).catch(() => {})",
  ])("'No to all' refuses all the calls of a script, and no later call: %s", async (code) => {
    using box = sandbox({ db: db({ approveTools: "writes" }) });
    const { asked } = await runTurn(
      box,
      [script(code), callTool("delete_row")],
      ["No to all", "Allow once"],
    );
    expect(asked).toHaveLength(2);
    expect(readCalledTools(box)).toEqual(["delete_row"]);
  });

  test("allowing a tool for the session also allows the calls that are waiting", async () => {
    using box = sandbox({ db: db({ approveTools: "writes" }) });
    const burst = script(
      "await Promise.all(Array.from({ length: 5 }, () => tools.mcp__db__drop({})))",
    );

    expect((await runTurn(box, [burst], ["Allow this tool"])).asked).toHaveLength(1);
    expect(readCalledTools(box)).toHaveLength(5);
  });
});

describe("while the question is open", () => {
  const callAndAnswer = (manager, answer, name = "drop") =>
    manager.call("db", name, {}, { kind: "model", ask: async () => ({ value: await answer() }) });

  test("the timeout doesn't run", async () => {
    using box = sandbox({ db: db({ approveTools: true }), clock: db({}, { only: false }) });
    await using manager = await startTestManager(box);

    await manager.editor.update(manager.server("db"), "", [{ path: ["timeout"], value: 1 }]);
    const agreeSlowly = () =>
      manager.call("clock", "steps", { count: 3, ms: 500 }).then(() => "yes");
    expect((await callAndAnswer(manager, agreeSlowly)).content[0].text).toContain("drop got");
  });

  test.each([
    ["hides the tool", { approveTools: true, excludeTools: ["drop"] }],
    ["turns the server off", { approveTools: true, enabled: false }],
    ["points it elsewhere", { approveTools: true, env: { DATABASE: "production" } }],
  ])("an edit that %s stops the call, even after a yes", async (_, entry) => {
    using box = sandbox({ db: db({ approveTools: true }) });
    await using manager = await startTestManager(box);
    const editThenAgree = () => {
      box.servers({ db: db(entry) });
      manager.reload();
      return "session";
    };
    await expect(callAndAnswer(manager, editThenAgree)).rejects.toThrow();
    await expect(callAndAnswer(manager, () => "no")).rejects.toThrow();
    expect(readCalledTools(box)).toEqual([]);
  });
});

test("`call` asks on a terminal, and ignores what was typed before the question", async () => {
  using box = sandbox({ db: db({ approveTools: ["drop"] }) });
  const exitCodes = [];

  for (const answer of ["", "y", "always"]) {
    await using shell = runInPty(box, process.execPath, [
      CLI,
      "call",
      "db",
      "drop",
      '{"table": "users"}',
    ]);

    shell.press("yes", "enter");
    await shell.sees("Your answer");
    expect(shell.text()).toContain('table: "users"');

    shell.press(answer, "enter");
    exitCodes.push((await shell.exited).exitCode);
  }
  expect(exitCodes).toEqual([1, 0, 0]);
  expect(readCalledTools(box)).toEqual(["drop", "drop"]);
  expect(await listToolsWithAccess("ask", box)).toEqual([]);
});

describe("approveTools", () => {
  test.each([
    // The user's setting, the server's value, the project's setting, its override, the tools that ask.
    [UNSET, UNSET, UNSET, UNSET, []],
    ["Writes", UNSET, UNSET, UNSET, WRITE_TOOLS],
    [true, ["drop"], UNSET, UNSET, ["drop"]],
    [true, false, UNSET, UNSET, []],
    [UNSET, ["!get-env", "!list_*"], UNSET, UNSET, WRITE_TOOLS],
    [["list/*", "delete/row"], UNSET, UNSET, UNSET, []],
    [["db/drop", "other/list_rows"], UNSET, UNSET, UNSET, ["drop"]],
    ["writes", UNSET, false, false, WRITE_TOOLS],
    [UNSET, false, ["get_env"], ["drop"], ["get-env", "drop"]],
  ])(
    "%j, %j, %j and %j ask for %j",
    async (userSetting, serverValue, projectSetting, override, asked) => {
      using box = sandbox(
        { db: db({ approveTools: serverValue }) },
        { settings: { approveTools: userSetting } },
      );
      box.trust();
      box.write(".pi/mcp.json", {
        settings: { approveTools: projectSetting },
        mcpServers: { db: { approveTools: override } },
      });

      expect(await listToolsWithAccess("ask", box)).toEqual(asked);
    },
  );

  test("a project's own server can't turn off the user's approveTools", async () => {
    using box = sandbox(
      { db: db({ approveTools: ["get-env"] }) },
      { settings: { approveTools: "writes" } },
    );
    box.trust();
    box.write(".pi/mcp.json", { mcpServers: { db: db({ approveTools: false }) } });

    expect(await listToolsWithAccess("allow", box)).toEqual(["list_rows"]);

    for (const unreadable of [
      { mcpServers: { db: db({ approveTools: true, enable: false }) } },
      '{"db": {"approveTools": true',
    ]) {
      box.write(box.userFile, unreadable);
      expect(createTestManager(box).getServerState("db")).toBe("held");
    }
  });
});

describe("mcp-manager ask", () => {
  test("asks for a whole server, its writing tools or named tools, and --off removes each rule", async () => {
    using box = sandbox({ db: db() });
    // Each row: the arguments, the saved approveTools, and the tools that then ask.
    const steps = [
      [[], true, ALL_TOOLS],
      [["--writes"], "writes", WRITE_TOOLS],
      [["get_env"], ["writes", "get-env"], ["get-env", ...WRITE_TOOLS]],
      [
        ["drop", "--off"],
        ["writes", "get-env", "!drop"],
        ["get-env", "delete_row"],
      ],
      [["dr*"], ["writes", "get-env", "dr*"], ["get-env", ...WRITE_TOOLS]],
      [
        ["--writes", "--off"],
        ["get-env", "dr*"],
        ["get-env", "drop"],
      ],
      [["--off"], UNSET, []],
      [[], true, ALL_TOOLS],
      [
        ["get_env", "--writes"],
        ["writes", "get-env"],
        ["get-env", ...WRITE_TOOLS],
      ],
      [["--off"], UNSET, []],
    ];

    for (const [words, value, asked] of steps) {
      expect((await box.cli("ask", "db", ...words)).stdout).toContain(box.userFile);
      expect(box.json().mcpServers.db.approveTools).toEqual(value);
      expect(await listToolsWithAccess("ask", box)).toEqual(asked);
    }
    expect(await box.cli("ask", "db", "dorp", "--writes")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('"drop"'),
    });
    expect(await listToolsWithAccess("ask", box)).toEqual([]);
  });

  test("a server's first approveTools still asks for what the global setting asked for", async () => {
    using box = sandbox(
      { db: db(), other: db() },
      { settings: { approveTools: ["writes", "other/drop"] } },
    );

    await box.cli("ask", "db", "get-env");
    expect(box.json().mcpServers.db.approveTools).toEqual(["writes", "get-env"]);
    expect(await listToolsWithAccess("allow", box)).toEqual(["list_rows"]);

    await box.cli("ask", "db", "--off");
    expect(await listToolsWithAccess("ask", box)).toEqual([]);
    expect(await listToolsWithAccess("ask", box, "other")).toEqual(WRITE_TOOLS);
  });

  test("-l adds a rule, warns that Pi would reject it, and can't remove the user's rule", async () => {
    using box = sandbox({ db: db({ approveTools: ["drop"] }) });
    box.trust();
    box.write("~/.pi/agent/settings.json", {});

    expect((await box.cli("ask", "db", "list_rows", "-l")).stderr).toContain(
      "Pi would reject this override",
    );
    expect(await box.cli("ask", "db", "drop", "--off", "-l")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`${box.userFile} still asks`),
    });
    expect(await listToolField(box, "reason")).toMatchObject({
      list_rows: { file: box.path(".pi/mcp.json") },
      drop: { file: box.userFile },
    });

    await box.cli("ask", "db", "--off");
    expect(await listToolsWithAccess("ask", box)).toEqual([]);
    expect(box.json(".pi/mcp.json")).toEqual({ mcpServers: {} });
  });
});

test("the A key sets approveTools for a server and for marked tools, and the Tools view shows access and why", async () => {
  using box = sandbox({ db: db({ excludeTools: ["delete_row"] }) });
  await using app = await launch(box);

  await app.press("A", "w");
  expect(app.text()).toContain("asks first for tools that aren't read-only");

  await app.press("2");
  expect(app.row("get-env")).toMatch(/allow/);
  expect(app.row("list_rows")).toMatch(/allow/);
  expect(app.row("drop")).toMatch(/ask .* approveTools/);
  expect(app.row("delete_row")).toMatch(/refuse .* excludeTools/);

  await app.press("space", "down", "space", "A");
  expect(await listToolsWithAccess("allow", box)).toEqual([]);

  await app.press("A");
  expect(await listToolsWithAccess("allow", box)).toEqual(["list_rows"]);

  await app.press("1", "A", "n");
  expect(box.json().mcpServers.db.approveTools).toBeUndefined();
});

test("the Tools view shows an approval for the session, and A on the tool or its server ends it", async () => {
  using box = sandbox({ db: db({ approveTools: "writes" }) });
  await using app = await launch(box);
  let asked = 0;
  const allowForSession = async () => {
    asked++;
    return { value: "session" };
  };
  const callTool = () =>
    app.manager.call("db", "drop", {}, { kind: "model", ask: allowForSession });

  await callTool();
  await callTool();
  await app.press("2", "/drop", "enter");
  expect(asked).toBe(1);
  expect(app.text()).toContain("allowed for this session");

  await app.press("A");
  await callTool();
  await app.press("1", "A", "a");
  await callTool();
  expect(asked).toBe(3);
});
