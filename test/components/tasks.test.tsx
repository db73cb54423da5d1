import { describe, expect, test } from "vitest";
import { launch } from "../support/app.tsx";
import { sandbox } from "../support/sandbox.ts";
import { broken, everything, filesystem, fixture, memory } from "../support/servers.ts";

describe.each([
  [80, 24],
  [160, 40],
])("at %ix%i", (columns, rows) => {
  const size = { columns, rows };

  test("the first screen shows why a server failed and which one costs most", async () => {
    using box = sandbox({
      a_cheap: fixture(),
      files: filesystem({ exposure: "direct" }),
      ledger: broken(),
      memory: memory({ exposure: "direct" }),
    });
    await using app = await launch(box, size);

    expect(app.text()).toContain("Exited with code 1 while starting");
    expect(app.text()).toContain("Error: DATABASE_URL is not set");
    expect(app.text()).toMatch(/From ~\/.pi\/agent\/mcp.json:\d+/);
    expect(
      app
        .screen()
        .split("\n")
        .slice(2, 6)
        .map((row) => row.slice(3).split(" ")[0]),
    ).toEqual(["ledger", "files", "memory", "a_cheap"]);
    expect(app.row("files")).toMatch(/~\d\.\dk +~\d\.\dk/);
    expect(app.screen()).not.toContain("…");
  });

  test("2 ! * h hides a server's destructive tools", async () => {
    using box = sandbox({ files: filesystem({ exposure: "direct" }) });
    await using app = await launch(box, size);

    await app.press("2!*h");
    expect(box.json().mcpServers.files.toolExposure).toEqual({
      write_file: "hidden",
      edit_file: "hidden",
      move_file: "hidden",
    });
    expect(app.text()).toMatch(
      /Made 3 tools of files hidden: ~\d+ fewer tokens in each request u undo/,
    );
    expect(app.row("write_file")).toMatch(/destructive +hidden +rule write_file/);
  });

  test("2 / name Enter d makes one of 5,000 tools direct", async () => {
    using box = sandbox({ big: fixture({ only: true, count: 5000 }) });
    await using app = await launch(box, size);

    await app.press("2", "/", "tool_432", "enter", "d");
    expect(box.json().mcpServers.big.toolExposure).toEqual({ tool_432: "direct" });
    expect(app.text()).toContain("11 of 5000");
  });

  test("p turns a server off in this project, and u undoes it", async () => {
    using box = sandbox({ notes: fixture() });
    box.trust();
    const before = box.read();
    await using app = await launch(box, size);

    await app.press("p");
    expect(box.json(".pi/mcp.json")).toEqual({ mcpServers: { notes: { enabled: false } } });
    expect(app.row("notes")).toMatch(/off here.*user\+project/);

    await app.press("u");
    expect(box.exists(".pi/mcp.json")).toBe(false);
    expect(box.read()).toBe(before);
    await app.sees("● notes connected");
  });

  test("a paste and Enter add a server from a README", async () => {
    using box = sandbox();
    await using app = await launch(box, size);

    await app.paste(JSON.stringify({ mcpServers: { memory: memory() } }, null, 2));
    expect(box.exists(box.userFile)).toBe(false);

    await app.press("enter");
    await app.sees("● memory connected 9");
    expect(box.json().mcpServers).toEqual({ memory: memory() });
  });
});

describe("the exposure editor", () => {
  const tools = ["get_a", "get_b", "put_a"];

  test("marks tools across servers, and Backspace makes them inherit again", async () => {
    using box = sandbox({
      one: fixture({ only: true, tools }),
      two: fixture({ only: true, tools }),
    });
    await using app = await launch(box);

    await app.press("2", "tab", "/get_a", "enter", "space", "down", "space", "f");
    const readRules = () =>
      Object.values(box.json().mcpServers).map(({ toolExposure }) => toolExposure);
    expect(readRules()).toEqual([{ get_a: "deferred" }, { get_a: "deferred" }]);

    await app.press("backspace", "up", "c");
    expect(readRules()).toEqual([{ get_a: "codemode" }, {}]);
  });

  test("changes all of 5,000 tools at once", async () => {
    using box = sandbox({
      big: fixture({ only: true, count: 5000 }, { toolExposure: { "x*": "direct" } }),
    });
    await using app = await launch(box);

    await app.press("2*h");
    expect(Object.keys(box.json().mcpServers.big.toolExposure)).toHaveLength(5001);

    await app.press("u");
    expect(box.json().mcpServers.big.toolExposure).toEqual({ "x*": "direct" });
  });

  test("adds, orders and deletes pattern rules, counting matches as they are typed", async () => {
    using box = sandbox({ s: fixture({ only: true, tools }) });
    const readRules = () => Object.entries(box.json().mcpServers.s.toolExposure);
    await using app = await launch(box);

    await app.press("2", "g", "a", "get*");
    expect(app.text()).toContain("Matches 2 of 3 tools get_a, get_b");

    await app.press("enter", "a", "*_a", "tab", "left", "enter");
    expect(readRules()).toEqual([
      ["get*", "hidden"],
      ["*_a", "direct"],
    ]);
    expect(app.cursor()).toMatch(/\*_a +direct +matches 2, decides 1/);

    await app.press("K");
    expect(readRules()).toEqual([
      ["*_a", "direct"],
      ["get*", "hidden"],
    ]);
    await app.press("down", "backspace", "escape");
    expect(readRules()).toEqual([["*_a", "direct"]]);
    expect(app.row("get_a")).toMatch(/direct +rule \*_a/);
  });

  test("after K, a new tool stays hidden, and new and changed tools are marked", async () => {
    const reader = { name: "reader", annotations: { readOnlyHint: true } };
    using box = sandbox({ s: fixture({ tools: [reader] }, { toolExposure: { "*": "deferred" } }) });
    await using app = await launch(box, { rows: 40 });

    await app.press("2", "K", "1");
    expect(box.json().mcpServers.s).toMatchObject({ exposure: "hidden" });
    expect(box.json().mcpServers.s.toolExposure).toEqual({
      reader: "deferred",
      "(not read-only)": "hidden",
    });

    await app.manager.call("s", "retool", {
      tools: [{ ...reader, description: "Now sends mail" }, "sneaky"],
    });
    await expect.poll(() => app.manager.getToolNames("s")).toContain("sneaky");

    await app.press("2");
    expect(app.row("sneaky")).toMatch(/new sneaky.*hidden/);
    expect(app.row("reader")).toContain("changed reader");
    expect(app.row("echo")).toMatch(/^. {2}echo/);

    await app.press("1", "2");
    expect(app.row("sneaky")).not.toContain("new");
  });

  test("sorts by cost, and shows where the output limit comes from", async () => {
    const wordy = {
      name: "wordy",
      description: "many words ".repeat(30),
      _meta: { "pi/maxOutputBytes": 99 },
    };
    using box = sandbox({
      s: fixture({ only: true, tools: ["b", wordy, "a"] }, { maxOutputBytes: 5000 }),
    });
    await using app = await launch(box);

    await app.press("2", "o");
    expect(app.cursor()).toMatch(/^> +a /);
    expect(app.text()).toContain("5,000 bytes of output, from the server's maxOutputBytes");

    await app.press("o");
    expect(app.cursor()).toContain("wordy");
    expect(app.text()).toContain("99 bytes of output, from the tool's _meta");
  });
});

describe("trying a tool", () => {
  test("uses a form from its schema, or raw JSON, and shows a result that scrolls", async () => {
    using box = sandbox({ every: everything() });
    await using app = await launch(box);

    await app.press("2", "/get-sum", "enter", "t", "two", "enter");
    expect(app.text()).toContain("a must be a number");

    await app.press("ctrl+u", "2", "tab", "3", "enter");
    await expect.poll(app.text).toMatch(/✓ done · \d+ ms · 24 B The sum of 2 and 3 is 5/);

    await app.press("t", "ctrl+r");
    expect(app.text()).toContain('{"a":2,"b":3}');

    await app.press("left", "0", "enter");
    await app.sees("is 32");

    await app.press("escape", "1", "b");
    await app.sees("architecture.md");

    await app.press("features", "enter");
    await app.sees("lines 1–");

    await app.press("end");
    expect(app.text()).toMatch(/lines \d+–(\d+) of \1:/);
  });

  test("asks first unless it is read-only, shows progress, and cancels on Esc", async () => {
    const inputSchema = {
      properties: {
        count: { type: "integer", default: 9999 },
        ms: { type: "number", default: 20 },
      },
    };
    using box = sandbox({
      s: fixture({
        record: "calls",
        tools: [{ name: "slow", inputSchema }],
        aliases: { slow: "steps" },
      }),
    });
    await using app = await launch(box);

    await app.press("2", "end", "t", "enter");
    expect(app.text()).toContain("It runs for real");

    await app.press("enter");
    expect(box.exists("~/calls")).toBe(false);

    await app.press("enter", "down", "enter");
    await expect.poll(app.text).toMatch(/Progress \d+\/9999/);

    await app.press("escape");
    await app.sees("Cancelled");
    expect(JSON.parse(await app.manager.text("s", "stats")).cancelled).toBe(1);
  });
});

test("the Logs view has three logs, a filter, and a key to stop following", async () => {
  using box = sandbox({ s: fixture({ stderr: ["warming up", "ready"] }) });
  await using app = await launch(box);
  const sendLog = async (data) => {
    await app.manager.call("s", "notify", { method: "notifications/message", params: { data } });
    await app.sees(data);
  };
  await app.press("l");
  expect(app.cursor()).toContain("ready");

  await app.press("/WARM", "enter");
  expect(app.text()).toMatch(/1 of 2.*warming up/);

  await app.press("escape", "v");
  await sendLog("first");
  await sendLog("second");
  expect(app.cursor()).toContain("second");

  await app.press("f");
  await sendLog("third");
  expect(app.cursor()).toContain("second");
  expect(app.text()).toContain("paused");

  await app.press("v");
  expect(app.text()).toContain('→ {"method":"initialize"');
});

test("changes show their diff, and undo and redo survive a restart", async () => {
  using box = sandbox({ s: fixture() });
  const original = box.read();
  {
    await using app = await launch(box);

    await app.press("x", "d", "space");
  }
  const edited = box.read();
  await using app = await launch(box);

  await app.press("4");
  expect(app.cursor()).toContain("Disabled s");
  expect(app.text()).toContain('+ "enabled": false');

  await app.press("u", "u");
  expect(box.read()).toBe(original);
  expect(app.cursor()).toContain("(undone)");

  await app.press("U", "U");
  expect(box.read()).toBe(edited);
});

test("another program's edit restarts only the changed server, and a half-written file stops none", async () => {
  const servers = { kept: fixture({ name: "kept" }), changed: fixture({ name: "changed" }) };
  using box = sandbox(servers);
  await using app = await launch(box);

  box.write(box.userFile, box.read().slice(0, -20));
  await app.sees("is not valid JSON");
  expect(app.text()).toContain("2 up");

  box.servers({
    kept: { ...servers.kept, description: "Still here" },
    changed: fixture({ name: "changed", only: true, count: 77 }),
  });
  await app.sees("changed connected 77");
  expect(app.text()).not.toContain("JSON");
  expect(box.starts("kept")).toHaveLength(1);
  expect(box.starts("changed")).toHaveLength(2);

  box.write(".mcp.json", { later: fixture({ name: "later" }) });
  await app.sees("? later untrusted");
  expect(box.starts("later")).toEqual([]);
});
