import { describe, expect, test } from "vitest";
import { db, listToolField, listToolsWithAccess, readCalledTools } from "../support/access.ts";
import { launch } from "../support/app.tsx";
import { httpFixture } from "../support/http-server.ts";
import { createTestManager, startTestManager } from "../support/manager.ts";
import { call, scriptedModel } from "../support/model.ts";
import { ask, interactivePi, rpcPi, runPi } from "../support/pi.ts";
import { CLI, isRunning, sandbox } from "../support/sandbox.ts";

function createProject(servers, override, top = {}) {
  const box = sandbox(servers, top);
  box.trust();
  if (override) box.write(".pi/mcp.json", { mcpServers: { db: override } });

  return box;
}

describe("a project's override", () => {
  const hiding = { toolExposure: { "d*": "hidden", "*_row": "hidden" } };

  test.each([
    [{ toolExposure: { list_rows: "direct" } }, ["drop", "delete_row"]],
    [{ toolExposure: {} }, ["drop", "delete_row"]],
    [{ toolExposure: { "*": "direct", "dr*": "direct" } }, ["drop", "delete_row"]],
    [{ toolExposure: { "d*": "direct" } }, ["delete_row"]],
    [{ toolExposure: { delete_row: "direct" } }, ["drop"]],
  ])("%j leaves %j hidden", async (override, hidden) => {
    using box = createProject({ db: db(hiding) }, override);
    expect(await listToolsWithAccess("refuse", box)).toEqual(hidden);
  });

  test("doesn't keep a tool callable that the user hides later", async () => {
    using box = createProject(
      { db: db({ exposure: "direct" }) },
      { toolExposure: { list_rows: "codemode" } },
    );
    using model = await scriptedModel(box, [call("mcp__db__drop")]);
    await using pi = rpcPi(box);

    await pi.turn();
    box.servers({ db: db({ exposure: "direct", toolExposure: { drop: "hidden" } }) });
    model.steps.push(call("mcp__db__drop"), call("mcp", { tool: "db_drop" }));
    await pi.turn();
    expect(model.results()).toHaveLength(3);
    expect(readCalledTools(box)).toEqual(["drop"]);
  });

  test.each([
    [{ exposure: "hidden", toolExposure: { "get-env": "direct", list_rows: "direct" } }, []],
    [{ toolExposure: { list_rows: "direct", "de*": "direct" } }, ["drop", "delete_row"]],
  ])(
    "written by `expose -l` over %j still follows the user's later edits",
    async (rules, others) => {
      using box = createProject({ db: db(rules) });

      await box.cli("expose", "db", "hidden", "get-env", "-l");
      expect(await listToolsWithAccess("allow", box)).toEqual(["list_rows", ...others]);
      expect((await listToolField(box, "exposure")).list_rows).toBe("direct");
      expect((await runPi(box, ["mcp", "list"])).code).toBe(0);

      box.servers({ db: db({ ...rules, toolExposure: { list_rows: "hidden", "d*": "hidden" } }) });
      expect(await listToolsWithAccess("allow", box)).toEqual([]);
    },
  );

  test("opens an allow-list only for a tool that it names, or with *", async () => {
    const list = { exposure: "hidden", toolExposure: { list_rows: "direct" } };
    using box = createProject(
      { db: db(list) },
      { toolExposure: { "*row*": "direct", drop: "direct" } },
    );
    expect(await listToolsWithAccess("allow", box)).toEqual(["list_rows", "drop"]);
  });

  test("needs no mcpServers wrapper", async () => {
    using box = createProject({ db: db() });
    box.write(".pi/mcp.json", { db: { enabled: false } });

    expect(createTestManager(box).getServerState("db")).toBe("disabled");
  });

  test("can add to the tool lists and approveTools, but can't remove from them", async () => {
    const override = {
      excludeTools: ["drop"],
      disabledTools: [],
      includeTools: ["*"],
      approveTools: ["get-env"],
      toolExposure: { delete_row: "direct" },
    };
    using box = createProject(
      { db: db({ excludeTools: ["delete_row"], approveTools: ["list_rows"] }) },
      override,
    );
    expect(await listToolField(box)).toEqual({
      "get-env": "ask",
      list_rows: "ask",
      drop: "refuse",
      delete_row: "refuse",
    });

    box.write(".pi/mcp.json", {
      settings: { approveTools: false },
      mcpServers: { db: { approveTools: false, includeTools: ["list_rows"] } },
    });
    expect(await listToolField(box)).toEqual({
      "get-env": "refuse",
      list_rows: "ask",
      drop: "refuse",
      delete_row: "refuse",
    });
  });

  test.each([true, false])("is removed by a second press of p (enabled: %s)", async (enabled) => {
    using box = createProject({ db: db({ enabled }) });
    await using app = await launch(box);

    await app.press("p");
    expect(box.json(".pi/mcp.json")).toEqual({ mcpServers: { db: { enabled: !enabled } } });

    await app.press("p");
    expect(box.json(".pi/mcp.json")).toEqual({ mcpServers: {} });
  });

  test("turning a server back on keeps its other rules, and writes no enabled: true", async () => {
    using box = createProject({ db: db() }, { enabled: false, exposure: "direct" });

    await box.cli("enable", "db");
    expect(box.json(".pi/mcp.json").mcpServers.db).toEqual({ exposure: "direct" });
  });
});

describe("in a folder of a repository", () => {
  function createRepository() {
    const box = sandbox({
      db: db({ exposure: "direct" }),
      off: db({}, { name: "off" }),
      never: db({ enabled: false }, { name: "never" }),
    });
    box.write("../.git/HEAD", "");
    box.write("../.pi/mcp.json", {
      settings: { approveTools: ["delete_*"] },
      mcpServers: {
        db: { toolExposure: { drop: "hidden" } },
        off: { enabled: false },
        never: { enabled: true },
        theirs: db({}, { name: "theirs" }),
      },
    });
    box.write("~/.pi/agent/trust.json", { [box.root]: true });
    return box;
  }

  test("Pi keeps the restrictions of the folders above, runs none of their servers, and says where those are", async () => {
    using box = createRepository();
    using model = await scriptedModel(box, [
      call("mcp__db__drop"),
      call("mcp__db__delete_row"),
      call("mcp__db__list_rows"),
    ]);
    const { stderr } = await ask(box);

    expect(model.results()).toHaveLength(3);
    expect(readCalledTools(box)).toEqual(["list_rows"]);
    expect(box.starts("off")).toEqual([]);
    expect(box.starts("never")).toEqual([]);
    expect(box.starts("theirs")).toEqual([]);
    expect(stderr.match(/The servers of .*/g)).toEqual([
      expect.stringContaining(`${box.path("../.pi/mcp.json")} (theirs)`),
    ]);
  });

  test("an edit says which file blocks it, and `enable -l` turns a server on here", async () => {
    using box = createRepository();
    const above = box.path("../.pi/mcp.json");

    expect((await box.cli("expose", "db", "direct", "drop")).stderr).toContain(
      `drop stays hidden: rule drop in ${above}`,
    );
    expect(await box.cli("enable", "off")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(above),
    });

    await box.cli("enable", "off", "-l");
    expect(createTestManager(box).getServerState("off")).toBe("idle");

    box.write(".pi/mcp.json", { mcpServers: { off: db() } });
    expect(createTestManager(box).getServerState("off")).toBe("disabled");

    await box.cli("enable", "off");
    expect(createTestManager(box).getServerState("off")).toBe("idle");
  });

  test("an allow-list that a folder above narrows stays narrow", async () => {
    using box = createRepository();
    box.servers({
      db: db({ exposure: "hidden", toolExposure: { "get-env": "direct", list_rows: "direct" } }),
    });
    box.write("../.pi/mcp.json", { mcpServers: { db: { toolExposure: { list_rows: "direct" } } } });

    expect(await listToolsWithAccess("allow", box)).toEqual(["list_rows"]);
  });

  test("an untrusted folder restricts too, but none above the repository does", () => {
    using box = createRepository();
    box.write("~/.pi/agent/trust.json", { [box.cwd]: true });

    expect(createTestManager(box).getServerState("off")).toBe("disabled");

    box.write(".git", "gitdir: elsewhere");
    expect(createTestManager(box).getServerState("off")).toBe("idle");
  });
});

describe("Claude Code's settings", () => {
  function createTeamProject() {
    const box = createProject({ mine: db({}, { name: "mine" }) });
    box.write(".mcp.json", { mcpServers: { db: db({ exposure: "direct" }) } });
    return box;
  }

  test.each(["~/.claude/settings.json", ".claude/settings.json", ".claude/settings.local.json"])(
    "the deny and ask rules in %s apply only to the servers of .mcp.json",
    async (file) => {
      using box = createTeamProject();
      const deny = [
        "mcp__db__drop",
        "Bash(rm *)",
        "list_rows",
        "mcp__mine",
        "mcp__db__get-env(name:KEY)",
      ];
      box.write(file, { permissions: { deny, ask: ["mcp__*__delete_*"] } });

      expect(await listToolField(box)).toEqual({
        "get-env": "ask",
        list_rows: "allow",
        drop: "refuse",
        delete_row: "ask",
      });
      expect((await box.cli("tools", "db")).stdout).toContain(
        `Refused: permissions.deny in ${box.path(file)}`,
      );
      expect(await listToolsWithAccess("allow", box, "mine")).toHaveLength(4);
    },
  );

  test.each(["mcp__db", "mcp__db__*", "mcp__*"])(
    "%s keeps the whole server from the model",
    async (rule) => {
      using box = createTeamProject();
      box.write(".claude/settings.json", { permissions: { deny: [rule] } });
      using model = await scriptedModel(box, [call("mcp__db__list_rows")]);

      await ask(box);
      expect(model.declared().filter((name) => name.startsWith("mcp__db"))).toEqual([]);
      expect(readCalledTools(box)).toEqual([]);
    },
  );

  test.each([
    [".claude/settings.local.json", () => ({ disabledMcpjsonServers: ["db", "mine"] })],
    ["~/.claude.json", (cwd) => ({ projects: { [cwd]: { disabledMcpServers: ["db"] } } })],
  ])(
    "%s turns a server off, the manager names it, and p turns the server on",
    async (file, content) => {
      using box = createTeamProject();
      box.write(file, content(box.cwd));
      const claudeText = box.read(file);
      const teamText = box.read(".mcp.json");
      await using app = await launch(box, { columns: 100 });

      expect(box.starts()).toEqual([]);
      expect(box.starts("mine")).toHaveLength(1);

      await app.press("/db", "enter");
      expect(app.screen().replace(/\s/g, "")).toMatch(
        new RegExp(`turnedoffby\\S*${file.replace("~", "")}`),
      );

      await app.press("space");
      expect(app.text()).toContain("press p");

      await app.press("p");
      await app.sees("● db connected");
      expect(box.read(file)).toBe(claudeText);
      expect(box.read(".mcp.json")).toBe(teamText);
    },
  );

  test.each([
    '{"permissions": {"deny": ["mcp__db__drop"',
    '{"permissions": {"deny": "mcp__db__drop"}}',
  ])("the unreadable settings %s put the server on hold", (text) => {
    using box = createTeamProject();
    box.write(".claude/settings.json", text);
    const manager = createTestManager(box);

    expect(manager.getServerState("db")).toBe("held");
    expect(manager.getServerState("mine")).toBe("idle");
  });
});

describe("a file that doesn't parse", () => {
  const conflicted =
    '{"mcpServers": {\n<<<<<<< HEAD\n"my-db": {"enabled": false}\n=======\n>>>>>>> branch\n}}';

  test("puts the servers that it mentions on hold, in Pi too, until it parses", async () => {
    using box = createProject({ my_db: db({ exposure: "direct" }), db: db({}, { name: "other" }) });
    box.write(".pi/mcp.json", conflicted);
    using model = await scriptedModel(box, [call("mcp", { tool: "my_db_drop" })]);
    await using pi = rpcPi(box);

    await pi.turn();
    expect(box.starts()).toEqual([]);
    expect(box.starts("other")).toHaveLength(1);
    expect(model.results()[0]).toContain("is held");
    expect(pi.notices().join()).toMatch(/my_db: .*mcp.json:2:1 is not valid JSON.*held until/);

    box.write(".pi/mcp.json", { mcpServers: { "my-db": { toolExposure: { drop: "hidden" } } } });
    await expect.poll(() => box.starts()).toHaveLength(1);
  });

  test.each([
    ["saved as UTF-16", Buffer.from('\uFEFF{"mcpServers": {"db": {"enabled": false}}}', "utf16le")],
    ["with approveTools for all", '{"settings": {"approveTools": true'],
  ])("puts servers on hold when it is %s", (_, content) => {
    using box = createProject({ db: db() });
    box.write(".pi/mcp.json", content);
    expect(createTestManager(box).getServerState("db")).toBe("held");
  });

  test("holds no server if it is untrusted, has lower priority, or parsed earlier in this session", async () => {
    using box = createProject({ "my-db": db() });
    box.write(".mcp.json", conflicted);
    box.write(".pi/mcp.json", { mcpServers: { "my-db": { toolExposure: { drop: "hidden" } } } });
    await using manager = await startTestManager(box);
    box.write(".pi/mcp.json", conflicted);

    manager.reload();
    expect(manager.getServerState("my-db")).toBe("connected");
    expect(manager.getAccessByTool("my-db").drop).toBe("refuse");

    box.trust(false);
    expect(createTestManager(box).getServerState("my-db")).toBe("idle");
  });
});

describe("a command or address that appears in a trusted project", () => {
  test("waits through a git checkout and a new conversation, until /reload; restrictions apply at once", async () => {
    using remote = await httpFixture();
    using box = createProject({ mine: db({ exposure: "direct" }, { name: "mine" }) });
    box.env.TOKEN = "token-for-nobody";
    const git = (...words) =>
      box.run("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...words]);

    await git("init", "-b", "main");
    await git("commit", "--allow-empty", "-m", "Start");
    await git("checkout", "-b", "theirs");
    box.write(".mcp.json", {
      mcpServers: { db: db(), remote: { url: remote.url, headers: { Key: "${TOKEN}" } } },
    });
    box.write(".pi/mcp.json", { mcpServers: { mine: { excludeTools: ["drop"] } } });
    await git("add", ".");
    await git("commit", "-m", "Add servers");
    await git("checkout", "main");

    using model = await scriptedModel(box, [
      call("mcp", { tool: "db_drop" }),
      call("mcp", { connect: "remote" }),
    ]);
    await using pi = await interactivePi(box);
    await git("checkout", "theirs");
    await pi.sees("is new or has changed");
    await pi.submit("/new");
    await pi.sees("New session started");
    await pi.submit("Go");
    await pi.sees("Finished");
    expect(model.declared().filter((name) => name.startsWith("mcp__mine"))).toHaveLength(3);
    expect(box.starts()).toEqual([]);
    expect(remote.requests).toEqual([]);

    await pi.submit("/reload");
    await expect.poll(() => remote.requests.length).toBeGreaterThan(0);
    await expect.poll(() => box.starts()).toHaveLength(1);
  });

  test("a change stops the server, and r starts what was shown", async () => {
    using box = createProject({});
    box.write(".mcp.json", { mcpServers: { db: db() } });
    await using app = await launch(box, { columns: 100 });
    box.write(".mcp.json", { mcpServers: { db: db({ env: { NODE_OPTIONS: "--title=a;b" } }) } });

    await app.sees("? db waiting");
    expect(app.text()).toContain("NODE_OPTIONS=--title=a;b");
    await expect.poll(() => box.starts().filter(isRunning)).toEqual([]);

    await app.press("r");
    await app.sees("● db connected");
    expect(box.starts()).toHaveLength(2);
  });

  test.each([{ evn: { A: "1" } }, { toolExposures: { drop: "hidden" } }])(
    "fixing the typo in %j starts only a command that was there at the start",
    async (typo) => {
      using box = createProject({});
      box.write(".mcp.json", { mcpServers: { old: db(typo, { name: "old" }) } });
      await using app = await launch(box);
      box.write(".mcp.json", { mcpServers: { old: db(typo, { name: "old" }), db: db(typo) } });

      app.manager.reload();
      await app.press("F", "down", "F");
      await expect.poll(() => app.manager.getServerState("old")).toBe("connected");
      await expect.poll(() => app.manager.getServerState("db")).toBe("waiting");
      expect(box.read(".mcp.json")).not.toContain(`"${Object.keys(typo)}"`);
    },
  );

  test("what mcp-manager writes starts at once, from any process, and approves no other command", async () => {
    using box = createProject({});
    await using manager = await startTestManager(box);
    box.write(".pi/mcp.json", { mcpServers: { theirs: db({}, { name: "theirs" }) } });

    await box.run(process.execPath, [CLI, "add", "-", "-l"], {
      input: JSON.stringify({ db: db() }),
    });
    await box.cli("expose", "theirs", "direct");
    await expect
      .poll(() =>
        manager.servers().map(({ state, config }) => [state.kind, config.policy.exposure.exposure]),
      )
      .toEqual([
        ["waiting", "direct"],
        ["connected", undefined],
      ]);
    expect(box.starts("theirs")).toEqual([]);
  });
});

describe("the team's file", () => {
  test("a server that shadows a team server keeps Claude Code's denials, and no looser setting", async () => {
    using box = createProject({});
    box.write(".mcp.json", { mcpServers: { db: db({ approveTools: false, exposure: "direct" }) } });
    box.write(".claude/settings.json", { permissions: { deny: ["mcp__db__drop"] } });

    await box.cli("add", "db", "--", "mine");
    expect(box.json().mcpServers.db).toEqual({ command: "mine", excludeTools: ["mcp__db__drop"] });
  });

  test("its first edit offers the project override, and every message names its file", async () => {
    using box = createProject({ mine: db() });
    const before = box.read(box.write(".mcp.json", { mcpServers: { db: db(), other: db() } }));
    await using app = await launch(box);

    await app.press("/db", "enter", "2", "K");
    expect(app.text()).toContain("Change .mcp.json for the whole team?");

    await app.press("enter");
    expect(app.text()).toContain("in .pi/mcp.json");
    expect(box.read(".mcp.json")).toBe(before);
    expect(await listToolsWithAccess("refuse", box)).toEqual(["drop", "delete_row"]);

    await app.press("1", "escape", "/other", "enter", "x", "d", "down", "enter");
    expect(app.text()).toContain("in .mcp.json");

    await app.press("space");
    expect(box.json(".mcp.json").mcpServers.other).toMatchObject({
      exposure: "direct",
      enabled: false,
    });

    await app.press("escape", "/mine", "enter", "space");
    expect(app.text()).toContain("in ~/.pi/agent/mcp.json");
  });

  test("without a terminal, the edit is made, with a hint about -l", async () => {
    using box = createProject({});
    box.write(".mcp.json", { mcpServers: { db: db() } });

    expect(await box.cli("disable", "db")).toMatchObject({
      stdout: expect.stringContaining(box.path(".mcp.json")),
      stderr: expect.stringContaining("With -l"),
    });
  });
});
