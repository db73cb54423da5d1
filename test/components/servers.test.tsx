import { lstatSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { launch } from "../support/app.tsx";
import { isRunning, sandbox } from "../support/sandbox.ts";
import {
  broken,
  everything,
  everythingOverHttp,
  filesystem,
  fixture,
  memory,
} from "../support/servers.ts";

test("shows each reference server's state, tools, exposure and source", async () => {
  await using remote = await everythingOverHttp();
  using box = sandbox({
    local: everything(),
    remote: { url: remote.url },
    files: filesystem({ exposure: "direct" }),
    memory: memory({ enabled: false }),
  });
  await using app = await launch(box);

  expect(app.row("local")).toMatch(/● local +connected +\d\d +codemode +0 +~1\.\dk +user/);
  expect(app.row("remote")).toMatch(/connected +\d\d/);
  expect(app.row("files")).toMatch(/connected +14 +direct +~\d\.\dk/);
  expect(app.row("memory")).toMatch(/○ memory +disabled/);
  expect(app.screen()).toContain("3 up");
});

test("the token columns name their unit", async () => {
  using box = sandbox({ notes: fixture() });
  await using app = await launch(box);

  expect(app.screen().split("\n")[1]).toMatch(/EXPOSURE +TOKENS +TOKENS IF DIRECT +FROM/);
});

test("a server whose tools differ in exposure is mixed, and its details count each kind", async () => {
  const tools = ["read", "list", "drop"];
  using box = sandbox({ db: fixture({ only: true, tools }, { toolExposure: { drop: "hidden" } }) });
  await using app = await launch(box);

  expect(app.row("db")).toMatch(/connected +3 +mixed /);
  expect(app.text()).toContain("3 tools (2 codemode, 1 hidden)");
});

test("a server that the profile leaves out says so, even at 40 columns", async () => {
  using box = sandbox(
    { db: fixture(), web: fixture() },
    { profiles: { web: ["web"] }, settings: { profile: "web" } },
  );
  await using app = await launch(box, { columns: 40, rows: 12 });

  expect(app.row("db")).toContain("not in profile");
});

test("Space changes one value and no other byte of a hand-formatted, symlinked, CRLF file", async () => {
  using box = sandbox();
  const { command, args } = memory();
  const original = [
    "\uFEFF{ // my servers",
    '\t"mcpServers" : {',
    `\t\t"memory":   {"command":${JSON.stringify(command)}, "args": [ ${JSON.stringify(args[0])} ],`,
    '\t\t             "enabled":true /* for now */, "timeout": 1.50e1, "colour": "teal",},',
    "\t},",
    "}",
  ].join("\r\n");
  const target = box.write("~/dotfiles/mcp.json", original, { mode: 0o640 });
  mkdirSync(box.path("~/.pi/agent"), { recursive: true });
  symlinkSync(target, box.userFile);
  await using app = await launch(box);

  expect(app.row("memory")).toContain("connected");

  await app.press("space");
  expect(app.row("memory")).toContain("disabled");
  expect(readFileSync(target)).toEqual(
    Buffer.from(original.replace('"enabled":true', '"enabled":false')),
  );
  expect(lstatSync(box.userFile).isSymbolicLink()).toBe(true);
  expect(lstatSync(target).mode & 0o777).toBe(0o640);

  await app.press("space");
  expect(readFileSync(target)).toEqual(Buffer.from(original));
  await expect.poll(() => app.row("memory")).toContain("connected");
});

test("takes keys at once while one of 13 servers never answers and another is slow", async () => {
  const quick = Object.fromEntries(
    Array.from({ length: 11 }, (_, index) => [`quick${index}`, fixture()]),
  );
  using box = sandbox({
    a_slow: fixture({ waitFor: "go" }),
    b_never: fixture({ waitFor: "never" }),
    ...quick,
  });
  await using app = await launch(box, { settle: false, rows: 36 });

  await app.press("/", "a_slow", "enter");
  expect(app.cursor()).toMatch(/a_slow +connecting/);

  box.write("~/go", "");
  await expect.poll(app.cursor).toMatch(/a_slow +connected +\d+/);

  await app.press("escape");
  await app.sees("12 up");
  expect(app.row("b_never")).toContain("connecting");
});

test("rows keep their order after the first key, and a key acts on the row that is shown", async () => {
  using box = sandbox({
    alpha: fixture({ count: 9 }),
    beta: fixture({ count: 5 }),
    gamma: fixture(),
  });
  await using app = await launch(box);

  await app.press("space");
  expect(app.screen().split("\n")[2]).toMatch(/^>○ alpha +disabled/);

  await app.press("/gam\r ");
  expect(box.json().mcpServers.gamma.enabled).toBe(false);
  expect(box.json().mcpServers.beta.enabled).toBeUndefined();
});

test("x sets each of the four exposures", async () => {
  using box = sandbox({ notes: fixture() });
  await using app = await launch(box);

  for (const [key, exposure] of Object.entries({
    d: "direct",
    f: "deferred",
    h: "hidden",
    c: "codemode",
  })) {
    await app.press("x", key);
    expect(box.json().mcpServers.notes.exposure).toBe(exposure);
    expect(app.row("notes")).toContain(exposure);
  }
  expect(box.starts()).toHaveLength(1);
});

test("r restarts the selected server, and R restarts every failed one", async () => {
  using box = sandbox({ notes: fixture(), dies: fixture({ name: "dies", exit: 1 }) });
  await using app = await launch(box);

  await app.press("R", "down", "r");
  await app.manager.settled();
  expect(box.starts("dies")).toHaveLength(2);
  expect(box.starts().map(isRunning)).toEqual([false, true]);
});

test("Enter lists what can be done, and ? finds and runs any key", async () => {
  using box = sandbox({ notes: fixture() });
  await using app = await launch(box);

  await app.press("enter");
  expect(app.text()).toContain("Reconnect");
  expect(app.text()).not.toContain("Sign in");

  await app.press("escape", "?", "sign in");
  expect(app.text()).toContain("Local servers have no sign-in");

  await app.press("escape", "?", "lifecycle", "enter", "down", "down", "enter");
  expect(box.json().mcpServers.notes.lifecycle).toBe("eager");

  await app.press("q");
  expect(app.terminal.closed).toBe(true);
});

test("D removes a server only after a yes", async () => {
  using box = sandbox({ notes: fixture() });
  await using app = await launch(box);

  await app.press("D", "enter");
  expect(box.json().mcpServers).toHaveProperty("notes");

  await app.press("D", "down", "enter");
  expect(box.json().mcpServers).toEqual({});
  expect(app.text()).toContain("No MCP servers yet");
});

test("a broken file, entry and server each show their cause while the rest works", async () => {
  using box = sandbox({
    good: fixture(),
    typo: fixture({}, { exposure: "hiden" }),
    ledger: broken(),
  });
  const text = '{\n  "mcpServers": {\n    "a": { "command": "x" }\n    "b": {}\n';
  box.write("~/.config/mcp/mcp.json", text);
  await using app = await launch(box);

  expect(app.text()).toContain("~/.config/mcp/mcp.json:4:5 is not valid JSON: comma expected");
  expect(app.row("good")).toContain("connected");
  expect(app.text()).toContain("Error: DATABASE_URL is not set");

  await app.press("down");
  expect(app.text()).toContain('Did you mean "hidden"?');
  expect(box.read("~/.config/mcp/mcp.json")).toBe(text);
});

describe.each([
  [80, 24],
  [40, 12],
])("at %ix%i", (columns, rows) => {
  test("every one of 40 long and wide names is reachable, with the hints in view", async () => {
    const names = Array.from(
      { length: 40 },
      (_, index) =>
        `${String(index).padStart(2, "0")}${index % 2 ? "日本語のサーバー👩‍👩‍👧" : "-long".repeat(20)}`,
    );
    using box = sandbox(
      Object.fromEntries(names.map((name) => [name, { command: "x", enabled: false }])),
    );
    await using app = await launch(box, { columns, rows });

    for (const name of names) {
      const lines = app.screen().split("\n");
      expect(app.cursor()).toContain(name.slice(0, 4));
      expect(lines).toHaveLength(rows);
      expect(lines.at(-1)).toContain("? keys  q close");

      await app.press("j");
    }
    await app.press("home", "pagedown");
    expect(app.cursor()).not.toContain("00-long");
  });
});

test("terminal escapes from a server never reach the screen", async () => {
  const escapes = "\x1b]52;c;ZXZpbA==\x07\x1b[2J\x1b[41m\u009b1m\u202e\r";
  using box = sandbox({
    evil: fixture({
      only: true,
      tools: [{ name: `a${escapes}b`, description: `c${escapes}d` }],
      stderr: [`e${escapes}f`],
      instructions: `g${escapes}h`,
    }),
  });
  await using app = await launch(box);

  for (const [key, shown] of [
    ["1", "gh"],
    ["2", "cd"],
    ["3", "ef"],
  ]) {
    await app.press(key);
    expect(app.text()).toContain(shown);
    for (const code of ["\x1b]52", "\x1b[2J", "\x1b[41m", "\u009b", "\u202e", "\r"])
      expect(app.raw()).not.toContain(code);
  }
});
