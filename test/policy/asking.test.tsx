import { describe, expect, test } from "vitest";
import { callsIn, db, having, listed, TOOLS, writes } from "../support/access.ts";
import { launch } from "../support/app.tsx";
import { managerIn, running } from "../support/manager.ts";
import { call, script, scriptedModel } from "../support/model.ts";
import { ask, interactivePi, rpcPi, runPi } from "../support/pi.ts";
import { CLI, sandbox } from "../support/sandbox.ts";
import { filesystem } from "../support/servers.ts";
import { runInPty } from "../support/terminal.ts";

const ALL = TOOLS.map(({ name }) => name);
const WRITING = ["drop", "delete_row"];
const _ = undefined;

test("in real Pi, the filesystem server reads unasked, asks before a write by each route, and writes only after a yes", async () => {
  using box = sandbox({
    files: filesystem({ approveTools: "writes", toolExposure: { write_file: "direct" } }),
  });
  box.write("notes.txt", "Read me");
  const args = (path) => ({ path, content: "first line\nsecond line" });
  const routes = {
    "direct.txt": call("mcp__files__write_file", args("direct.txt")),
    "script.txt": script(
      `return await tools.mcp__files__write_file(${JSON.stringify(args("script.txt"))})`,
    ),
    "gateway.txt": call("mcp", { tool: "files_write_file", args: args("gateway.txt") }),
  };
  const read = call("mcp", { tool: "files_read_text_file", args: { path: "notes.txt" } });
  using model = await scriptedModel(box, [
    read,
    ...Object.values(routes),
    ...Object.values(routes),
  ]);
  await using pi = await interactivePi(box);
  await pi.submit("Go");
  for (const keys of [["enter"], ["down", "enter"]]) {
    for (const path of Object.keys(routes)) {
      await pi.sees(`destructive. path: "${path}" content: │ first line │ second line`);
      expect([pi.text(), box.exists(path)]).toEqual([
        expect.stringContaining('Run write_file on the MCP server "files"?'),
        false,
      ]);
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
  expect([...model.results(), stderr]).toEqual(
    Array(4).fill(expect.stringContaining("nobody to ask")),
  );
  expect([code, callsIn(box)]).toEqual([1, []]);
});

describe("the answers", () => {
  /** Plays the steps in Pi, answering each question with the option that starts with the next of `answers`. */
  async function play(box, steps, answers) {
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
  const use = (name) => call("mcp", { tool: `db_${name}` });

  test("once is for one call, and the session's is for one tool until Pi exits", async () => {
    using box = sandbox({ db: db({ approveTools: "writes" }) });
    const before = box.read();
    const steps = [...Array(4).fill(use("drop")), use("delete_row")];
    expect((await play(box, steps, ["Allow once", "Allow this tool", "No"])).asked).toHaveLength(3);
    expect((await play(box, [use("drop")], ["No"])).asked).toHaveLength(1);
    expect([callsIn(box), box.read()]).toEqual([Array(4).fill("drop"), before]);
  });

  test.each([
    [{ approveTools: "writes" }, _],
    [{ approveTools: ["drop", "delete_*", "wipe"] }, _],
    [{}, { approveTools: "writes" }],
  ])(
    "always is an edit of %j and %j that frees that tool alone, and can be undone",
    async (entry, settings) => {
      using box = sandbox({ db: db(entry, { toolsIn: "tools.json" }), other: db() }, { settings });
      box.write("~/tools.json", TOOLS);
      const [before, others] = [box.read(), await listed(box, "access", "other")];
      expect((await play(box, [use("drop"), use("drop")], ["Always"])).asked).toHaveLength(1);
      box.write("~/tools.json", [...TOOLS, writes("wipe")]);
      expect((await runPi(box, ["mcp", "list"])).code).toBe(0);
      await box.cli("list");
      expect([await having("ask", box), await listed(box, "access", "other")]).toEqual([
        ["delete_row", "wipe"],
        others,
      ]);
      await box.cli("undo");
      expect(box.read()).toBe(before);
    },
  );

  test("always isn't offered for a question in a file that we don't edit", async () => {
    using box = sandbox({});
    box.trust();
    box.write(".mcp.json", { mcpServers: { db: db() } });
    box.write(".claude/settings.json", { permissions: { ask: ["mcp__db"] } });
    const [{ options, title }] = (await play(box, [use("drop")], ["No"])).asked;
    expect([title, options.join()]).toEqual([
      expect.stringContaining("permissions.ask"),
      expect.not.stringContaining("Always"),
    ]);
  });

  test.each([
    "await Promise.allSettled(Array.from({ length: 20 }, () => tools.mcp__db__drop({})))",
    "for (let at = 0; at < 20; at++) await tools.mcp__db__drop({}).catch(() => {})",
  ])("one stroke refuses a script's burst, and no later call: %s", async (code) => {
    using box = sandbox({ db: db({ approveTools: "writes" }) });
    const { asked } = await play(
      box,
      [script(code), use("delete_row")],
      ["No to all", "Allow once"],
    );
    expect([asked.length, callsIn(box)]).toEqual([2, ["delete_row"]]);
  });

  test("the session's answer settles the calls that are waiting", async () => {
    using box = sandbox({ db: db({ approveTools: "writes" }) });
    const burst = script(
      "await Promise.all(Array.from({ length: 5 }, () => tools.mcp__db__drop({})))",
    );
    expect((await play(box, [burst], ["Allow this tool"])).asked).toHaveLength(1);
    expect(callsIn(box)).toHaveLength(5);
  });
});

describe("while the question is open", () => {
  const asking = (manager, answer, name = "drop") =>
    manager.call("db", name, {}, { kind: "model", ask: async () => ({ value: await answer() }) });

  test("the timeout doesn't run", async () => {
    using box = sandbox({ db: db({ approveTools: true }), clock: db({}, { only: false }) });
    await using manager = await running(box);
    await manager.editor.update(manager.server("db"), "", [{ path: ["timeout"], value: 1 }]);
    const slowly = () => manager.call("clock", "steps", { count: 3, ms: 500 }).then(() => "yes");
    expect((await asking(manager, slowly)).content[0].text).toContain("drop got");
  });

  test.each([
    ["hides the tool", { approveTools: true, excludeTools: ["drop"] }],
    ["turns the server off", { approveTools: true, enabled: false }],
    ["points it elsewhere", { approveTools: true, env: { DATABASE: "production" } }],
  ])("an edit that %s beats the yes", async (_, entry) => {
    using box = sandbox({ db: db({ approveTools: true }) });
    await using manager = await running(box);
    const editThenAgree = () => {
      box.servers({ db: db(entry) });
      manager.reload();
      return "session";
    };
    await expect(asking(manager, editThenAgree)).rejects.toThrow();
    await expect(asking(manager, () => "no")).rejects.toThrow();
    expect(callsIn(box)).toEqual([]);
  });
});

test("call asks on a terminal, and what was typed ahead is no answer", async () => {
  using box = sandbox({ db: db({ approveTools: ["drop"] }) });
  const exits = [];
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
    exits.push((await shell.exited).exitCode);
  }
  expect([exits, callsIn(box), await having("ask", box)]).toEqual([
    [1, 0, 0],
    ["drop", "drop"],
    [],
  ]);
});

describe("approveTools", () => {
  test.each([
    // the user's setting, the server's value, the project's setting, its override: what asks
    [_, _, _, _, []],
    ["Writes", _, _, _, WRITING],
    [true, ["drop"], _, _, ["drop"]],
    [true, false, _, _, []],
    [_, ["!get-env", "!list_*"], _, _, WRITING],
    [["list/*", "delete/row"], _, _, _, []],
    [["db/drop", "other/list_rows"], _, _, _, ["drop"]],
    ["writes", _, false, false, WRITING],
    [_, false, ["get_env"], ["drop"], ["get-env", "drop"]],
  ])("%j, %j, %j and %j ask for %j", async (setting, own, projects, override, asked) => {
    using box = sandbox({ db: db({ approveTools: own }) }, { settings: { approveTools: setting } });
    box.trust();
    box.write(".pi/mcp.json", {
      settings: { approveTools: projects },
      mcpServers: { db: { approveTools: override } },
    });
    expect(await having("ask", box)).toEqual(asked);
  });

  test("a project's own server can't shed the user's questions", async () => {
    using box = sandbox(
      { db: db({ approveTools: ["get-env"] }) },
      { settings: { approveTools: "writes" } },
    );
    box.trust();
    box.write(".pi/mcp.json", { mcpServers: { db: db({ approveTools: false }) } });
    expect(await having("allow", box)).toEqual(["list_rows"]);
    for (const unreadable of [
      { mcpServers: { db: db({ approveTools: true, enable: false }) } },
      '{"db": {"approveTools": true',
    ]) {
      box.write(box.userFile, unreadable);
      expect(managerIn(box).stateOf("db")).toBe("held");
    }
  });
});

describe("mcp-manager ask", () => {
  test("sets a server, its writes or its tools, and --off takes each away", async () => {
    using box = sandbox({ db: db() });
    const steps = [
      [[], true, ALL],
      [["--writes"], "writes", WRITING],
      [["get_env"], ["writes", "get-env"], ["get-env", ...WRITING]],
      [
        ["drop", "--off"],
        ["writes", "get-env", "!drop"],
        ["get-env", "delete_row"],
      ],
      [["dr*"], ["writes", "get-env", "dr*"], ["get-env", ...WRITING]],
      [
        ["--writes", "--off"],
        ["get-env", "dr*"],
        ["get-env", "drop"],
      ],
      [["--off"], _, []],
      [[], true, ALL],
      [
        ["get_env", "--writes"],
        ["writes", "get-env"],
        ["get-env", ...WRITING],
      ],
      [["--off"], _, []],
    ];
    for (const [words, value, asked] of steps) {
      expect((await box.cli("ask", "db", ...words)).stdout).toContain(box.userFile);
      expect([box.json().mcpServers.db.approveTools, await having("ask", box)]).toEqual([
        value,
        asked,
      ]);
    }
    expect(await box.cli("ask", "db", "dorp", "--writes")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('"drop"'),
    });
    expect(await having("ask", box)).toEqual([]);
  });

  test("a server's first value keeps what the setting asked for", async () => {
    using box = sandbox(
      { db: db(), other: db() },
      { settings: { approveTools: ["writes", "other/drop"] } },
    );
    await box.cli("ask", "db", "get-env");
    expect(box.json().mcpServers.db.approveTools).toEqual(["writes", "get-env"]);
    expect(await having("allow", box)).toEqual(["list_rows"]);
    await box.cli("ask", "db", "--off");
    expect([await having("ask", box), await having("ask", box, "other")]).toEqual([[], WRITING]);
  });

  test("-l adds a question, says what pi mcp makes of that, and can't end the user's", async () => {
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
    expect(await listed(box, "reason")).toMatchObject({
      list_rows: { file: box.path(".pi/mcp.json") },
      drop: { file: box.userFile },
    });
    await box.cli("ask", "db", "--off");
    expect([await having("ask", box), box.json(".pi/mcp.json")]).toEqual([[], { mcpServers: {} }]);
  });
});

test("A sets it for a server and for marked tools, and the Tools view shows access and why", async () => {
  using box = sandbox({ db: db({ excludeTools: ["delete_row"] }) });
  await using app = await launch(box);
  await app.press("A", "w");
  expect(app.text()).toContain("asks first for tools that aren't read-only");
  await app.press("2");
  expect(ALL.map(app.row)).toEqual(
    [/allow/, /allow/, /ask .* approveTools/, /refuse .* excludeTools/].map((row) =>
      expect.stringMatching(row),
    ),
  );
  await app.press("space", "down", "space", "A");
  expect(await having("allow", box)).toEqual([]);
  await app.press("A");
  expect(await having("allow", box)).toEqual(["list_rows"]);
  await app.press("1", "A", "n");
  expect(box.json().mcpServers.db.approveTools).toBeUndefined();
});

test("the session's answer shows in the Tools view, and A or a wider question ends it", async () => {
  using box = sandbox({ db: db({ approveTools: "writes" }) });
  await using app = await launch(box);
  let asked = 0;
  const use = () =>
    app.manager.call(
      "db",
      "drop",
      {},
      { kind: "model", ask: async () => ++asked && { value: "session" } },
    );
  await use();
  await use();
  await app.press("2", "/drop", "enter");
  expect([asked, app.text()]).toEqual([1, expect.stringContaining("allowed for this session")]);
  await app.press("A");
  await use();
  await app.press("1", "A", "a");
  await use();
  expect(asked).toBe(3);
});
