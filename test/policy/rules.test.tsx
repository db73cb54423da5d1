import { describe, expect, test } from "vitest";
import {
  createReadTool,
  db,
  listToolField,
  listToolsWithAccess,
  readCalledTools,
  TOOLS,
} from "../support/access.ts";
import { launch } from "../support/app.tsx";
import { createTestManager } from "../support/manager.ts";
import { call, script, scriptedModel } from "../support/model.ts";
import { ask, runPi } from "../support/pi.ts";
import { CLI, sandbox } from "../support/sandbox.ts";
import { broken, everything } from "../support/servers.ts";

const WRITE_TOOLS = ["drop", "delete_row"];
const READ_ONLY_ALLOW_LIST = {
  exposure: "hidden",
  toolExposure: { "get-env": "direct", list_rows: "direct" },
};

describe("an allow-list", () => {
  test("K makes one, x changes the exposure of only its tools, and K again removes it", async () => {
    using box = sandbox({ db: db({ exposure: "direct" }) });
    await using app = await launch(box);

    await app.press("2", "K", "1");
    expect(app.row("db")).toContain("allow-list");

    await app.press("x", "c");
    expect(await listToolField(box, "exposure")).toEqual({
      "get-env": "codemode",
      list_rows: "codemode",
      drop: "hidden",
      delete_row: "hidden",
    });

    using model = await scriptedModel(box, [
      call("mcp", { tool: "db_drop" }),
      script("return await tools.mcp__db__drop({})"),
      call("mcp", { tool: "db_list_rows" }),
    ]);
    await ask(box);
    expect(model.results()).toHaveLength(3);
    expect(readCalledTools(box)).toEqual(["list_rows"]);

    await app.press("2", "K");
    expect(await listToolsWithAccess("refuse", box)).toEqual([]);
    expect(box.json().mcpServers.db).toMatchObject({ exposure: "codemode", toolExposure: {} });
  });

  test.each([[[]], [["-l"]]])(
    "expose %j changes the exposure of its tools, and allows other tools only with '*'",
    async (flags) => {
      using box = sandbox({ db: db(READ_ONLY_ALLOW_LIST) });
      box.trust();

      await box.cli("expose", "db", "deferred", ...flags);
      expect(Object.values(await listToolField(box, "exposure"))).toEqual([
        "deferred",
        "deferred",
        "hidden",
        "hidden",
      ]);
      expect((await box.cli("list", "--cached")).stdout).toContain("allow-list of 2 tools");

      await box.cli("expose", "db", "codemode", "*", ...flags);
      expect(Object.values(await listToolField(box, "exposure"))).toEqual(
        Array(4).fill("codemode"),
      );
      expect((await runPi(box, ["mcp", "list"])).code).toBe(0);
    },
  );

  test("under a project's exposure, it still follows the user's later edits", async () => {
    using box = sandbox({ db: db(READ_ONLY_ALLOW_LIST) });
    box.trust();

    await box.cli("expose", "db", "codemode", "-l");
    box.servers({ db: db({ ...READ_ONLY_ALLOW_LIST, toolExposure: { list_rows: "direct" } }) });
    expect(await listToolsWithAccess("allow", box)).toEqual(["list_rows"]);
  });

  test.each([[["hidden", "get-env", "list_rows"]], [["inherit", "get-env", "list_rows"]]])(
    "allows nothing after expose %j removes its last tool",
    async (words) => {
      using box = sandbox({ db: db(READ_ONLY_ALLOW_LIST) });

      await box.cli("expose", "db", ...words);
      expect(await box.cli("expose", "db", "direct")).toMatchObject({
        code: 1,
        stderr: expect.stringContaining("'*'"),
      });
      expect(await listToolsWithAccess("allow", box)).toEqual([]);

      await box.cli("expose", "db", "direct", "*");
      expect(await listToolsWithAccess("allow", box)).toEqual(expect.arrayContaining(WRITE_TOOLS));
    },
  );

  test("has the same tools after its server is hidden and exposed again", async () => {
    using box = sandbox({ db: db(READ_ONLY_ALLOW_LIST) });

    await box.cli("expose", "db", "hidden");
    expect(await listToolsWithAccess("allow", box)).toEqual([]);

    await box.cli("expose", "db", "direct");
    expect(box.json().mcpServers.db).toEqual(db(READ_ONLY_ALLOW_LIST));
  });

  test("K asks before it widens one", async () => {
    using box = sandbox({ db: db({ exposure: "hidden", toolExposure: { list_rows: "direct" } }) });
    await using app = await launch(box);

    await app.press("2", "K");
    expect(app.text()).toContain("exposes 3 more tools");

    await app.press("enter");
    expect(await listToolsWithAccess("allow", box)).toEqual(["list_rows"]);
  });

  test("K and ! offer a guess for a server that labels no tools", async () => {
    const tools = ["create_issue", "get_issue", "list_repos", "delete_repo", "search_code"];
    using box = sandbox({ db: db({}, { tools }) });
    await using app = await launch(box);
    await app.press("2", "!");
    expect(app.text()).toMatch(
      /destructive only, by a guess from the names 1 of 5.* delete_repo allow destroys\?/,
    );

    await app.press("K");
    expect(app.text()).toMatch(/a guess from their names.*\[x\] get_issue.*\[ \] create_issue/);
    expect(box.json().mcpServers.db.exposure).toBeUndefined();

    await app.press("down", "space", "enter");
    expect(await listToolsWithAccess("allow", box)).toEqual(["get_issue", "search_code"]);

    await app.press("K", "down", "enter");
    expect(await listToolsWithAccess("refuse", box)).toEqual([]);
  });
});

describe("spelling", () => {
  test.each(["get_env", "every_get_env", "mcp__every__get_env", "get_e*"])(
    "%s hides get-env from the model",
    async (rule) => {
      using box = sandbox({
        every: everything({ exposure: "direct", toolExposure: { [rule]: "hidden" } }),
      });
      using model = await scriptedModel(box, [call("mcp__every__get_env")]);

      await ask(box);
      expect(model.declared()).toContain("mcp__every__echo");
      expect(model.declared()).not.toContain("mcp__every__get_env");
      expect(model.results()[0]).not.toContain("HOME");
    },
  );

  test("approveTools matches any spelling, and a rule that exposes matches only the exact name", async () => {
    using box = sandbox({
      db: db({
        approveTools: ["mcp__db__get_env"],
        toolExposure: { "delete-row": "direct", "delete*": "hidden" },
      }),
    });

    expect(await listToolField(box)).toEqual({
      "get-env": "ask",
      list_rows: "allow",
      drop: "allow",
      delete_row: "refuse",
    });
  });

  test("doctor flags each restriction that matches nothing", async () => {
    const rules = {
      toolExposure: { dorp: "hidden", get_env: "hidden" },
      excludeTools: ["wipe_*"],
      approveTools: ["writes", "delete_rwo"],
    };
    using box = sandbox(
      { db: db(rules), other: db() },
      { settings: { approveTools: ["drop", "nuke"] } },
    );
    const { findings } = JSON.parse((await box.cli("doctor", "--json")).stdout);
    expect(findings.map(({ summary }) => /^"(.*?)"/.exec(summary)[1])).toEqual([
      "wipe_*",
      "dorp",
      "delete_rwo",
      "nuke",
    ]);
    expect(findings[1].next).toEqual('Did you mean "drop"?');
    expect(findings[2].next).toEqual('Did you mean "delete_row"?');
  });

  test.each(["tools", "allowedTools", "enabled_tools"])(
    "%s lists the only tools that run",
    async (field) => {
      using box = sandbox({ db: db({ [field]: ["list_*", "drop"], disabled_tools: ["drop"] }) });

      expect(await listToolsWithAccess("allow", box)).toEqual(["list_rows"]);
    },
  );

  test.each([
    [{ enable: false }, "disabled"],
    [{ toolExposures: { drop: "hidden" } }, "connected"],
    [{ exclude_tools: ["drop"] }, "connected"],
    [{ disallowedTools: ["drop"] }, "connected"],
    [{ aproveTools: true }, "connected"],
  ])("%j makes its server invalid until F fixes it", async (typo, fixedState) => {
    using box = sandbox({ db: db(typo), other: db({}, { name: "other" }) });
    await using app = await launch(box);
    expect(app.row("db")).toContain("invalid");
    expect(app.row("other")).toContain("connected");
    expect(box.starts()).toEqual([]);

    await app.press("F");
    await expect.poll(() => app.manager.getServerState("db")).toBe(fixedState);
    expect((await box.cli("call", "db", "drop")).code).toBe(1);
  });

  test("a typo in a project's override is fixed there, and one beside the real field gets no automatic fix", async () => {
    using box = sandbox({ db: db(), both: db({ enabled: true, Enabled: false }) });
    box.trust();
    box.write(".pi/mcp.json", { mcpServers: { db: { enable: false } } });
    await using app = await launch(box);

    expect(app.manager.getServerProblem("both")).toContain('Move its value into "enabled"');

    await app.press("/db", "enter", "F");
    expect(box.json(".pi/mcp.json")).toEqual({ mcpServers: { db: { enabled: false } } });
  });

  test.each([
    { settings: { aproveTools: "writes" } },
    { approveTools: "writes" },
    { setings: { approveTools: "writes" } },
  ])("%j holds the servers that it would apply to until F fixes it", async (top) => {
    using box = sandbox({ db: db(), own: db({ approveTools: false }, { name: "own" }) }, top);
    await using app = await launch(box);
    expect(app.manager.getServerState("db")).toBe("held");
    expect(app.manager.getServerState("own")).toBe("connected");

    await app.press("F");
    expect(await listToolsWithAccess("ask", box)).toEqual(WRITE_TOOLS);
  });

  test.each([
    { tools: "*" },
    { _disabled: true },
    { "// excludeTools": ["drop"] },
    { requireApproval: false },
    { blockedTools: [] },
    { roots: ["."] },
  ])("%j restricts nothing, so its server runs", async (extra) => {
    using box = sandbox({ db: db(extra) });
    expect(await listToolsWithAccess("allow", box)).toHaveLength(4);
  });

  test("a pasted typo is refused, not dropped", async () => {
    using box = sandbox();
    const input = JSON.stringify({ db: db({ enable: false }) });

    expect(await box.run(process.execPath, [CLI, "add", "-"], { input })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Did you mean "enabled"'),
    });
  });
});

describe("expose", () => {
  test("lists the tools first: a wrong name fails, and a pattern that matches nothing warns", async () => {
    using box = sandbox({ db: db() });
    const before = box.read();

    expect(await box.cli("expose", "db", "hidden", "list_rows", "dorp")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Did you mean "drop"?'),
    });
    expect(box.read()).toBe(before);
    expect(await box.cli("expose", "db", "hidden", "wipe_*", "mcp__db__get_env")).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('"wipe_*" matches none'),
    });
    expect(box.json().mcpServers.db.toolExposure).toEqual({
      "get-env": "hidden",
      "wipe_*": "hidden",
    });
  });

  test("asks the server about a name that the cache lacks, and says so when it can't", async () => {
    using box = sandbox({ db: db({}, { toolsFile: "tools.json" }), down: broken() });
    box.write("~/tools.json", TOOLS);

    await box.cli("list", "db");
    box.write("~/tools.json", [...TOOLS, createReadTool("fresh")]);
    expect((await box.cli("expose", "db", "hidden", "fresh")).code).toBe(0);
    expect(await box.cli("expose", "down", "hidden", "drop")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("unchecked"),
    });
  });

  test.each([
    { delete_row: "direct", drop: "deferred" },
    { "*": "direct" },
    { "delete_r*": "direct", "*p": "direct" },
    { "*": "direct", "d*": "hidden" },
  ])("a hiding pattern beats %j", async (toolExposure) => {
    using box = sandbox({ db: db({ toolExposure }) });
    await box.cli("expose", "db", "hidden", "d*");
    expect(await listToolsWithAccess("refuse", box)).toEqual(WRITE_TOOLS);
  });

  test("hiding a server removes a rule that exposes all its tools", async () => {
    using box = sandbox({ db: db({ toolExposure: { "*": "direct" } }) });

    await box.cli("expose", "db", "hidden");
    expect(await listToolsWithAccess("allow", box)).toEqual([]);
  });

  test("inherit removes a tool's rule in another spelling", async () => {
    using box = sandbox({ db: db({ toolExposure: { get_env: "hidden", drop: "hidden" } }) });

    await box.cli("expose", "db", "inherit", "get-env");
    expect(await listToolsWithAccess("refuse", box)).toEqual(["drop"]);
  });

  test("the rule editor keeps a rule that was added while it was open", async () => {
    using box = sandbox({ db: db({ toolExposure: { "get*": "direct", "list*": "direct" } }) });
    await using app = await launch(box);

    await app.press("2", "g");
    await box.cli("expose", "db", "hidden", "d*");
    await app.press("J");
    expect(Object.keys(box.json().mcpServers.db.toolExposure)).toEqual(["list*", "get*", "d*"]);
  });
});

describe("add", () => {
  test("--replace keeps the off switch and the rules, with their comments", async () => {
    using box = sandbox();
    const rules =
      '"enabled": false,\n    "toolExposure": { "drop": "hidden" }, // never\n    "approveTools": "writes"';
    box.write(
      box.userFile,
      `{"mcpServers": {\n  "db": {\n    "command": "old",\n    "env": { "A": "1" },\n    ${rules}\n  }\n}}`,
    );
    const { stderr } = await box.cli("add", "db", "--replace", "--", "new");

    expect(stderr).toContain("from the entry before it: enabled, toolExposure, approveTools.");
    expect(box.read()).toBe(
      `{"mcpServers": {\n  "db": {\n    "command": "new",\n    ${rules}\n  }\n}}`,
    );
  });

  test("an entry that shadows another keeps that one's rules, and its own", async () => {
    using box = sandbox({ db: db({ excludeTools: ["drop"], ...READ_ONLY_ALLOW_LIST }) });
    box.trust();
    const input = JSON.stringify({ db: db({ exposure: "direct", excludeTools: ["get-env"] }) });

    await box.run(process.execPath, [CLI, "add", "-", "-l"], { input });
    expect(createTestManager(box).server("db").origin.source.path).toBe(box.path(".pi/mcp.json"));
    expect(await listToolsWithAccess("allow", box)).toEqual(["list_rows"]);
  });
});
