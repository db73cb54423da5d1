import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  statSync,
  symlinkSync,
  truncateSync,
} from "node:fs";
import { expect, test } from "vitest";
import { createTestManager } from "../support/manager.ts";
import { runPi } from "../support/pi.ts";
import { sandbox } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";

const DISABLED_SERVER = { command: "x", enabled: false };

test("a dangling link is written through", async () => {
  using box = sandbox();
  mkdirSync(box.path("~/.pi/agent"), { recursive: true });
  symlinkSync("../../dotfiles/mcp.json", box.userFile);

  await box.cli("add", "a", "--", "x");
  expect(lstatSync(box.userFile).isSymbolicLink()).toBe(true);
  expect(box.json("~/dotfiles/mcp.json").mcpServers).toEqual({ a: { command: "x" } });
});

test("a read-only file is refused", async () => {
  using box = sandbox({ a: { command: "x", description: "long ".repeat(2000) } });
  const before = box.read();
  chmodSync(box.userFile, 0o444);

  expect(await box.cli("disable", "a")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("is read-only"),
  });
  expect(box.read()).toBe(before);
  expect(readdirSync(box.path("~/.pi/agent"))).toEqual(["mcp-manager", "mcp.json"]);
});

test("a hand edit made while the manager is open survives its save, and its undo", async () => {
  using box = sandbox({ a: DISABLED_SERVER });
  await using manager = createTestManager(box);
  box.servers({ a: DISABLED_SERVER, by_hand: DISABLED_SERVER });

  await manager.editor.setExposure("a", "direct");
  expect(box.json().mcpServers).toEqual({
    a: { ...DISABLED_SERVER, exposure: "direct" },
    by_hand: DISABLED_SERVER,
  });

  const edited = box.read().replace("by_hand", "renamed");
  box.write(box.userFile, edited);
  await manager.editor.reverse("undo");
  expect(box.json().mcpServers).toEqual({ a: DISABLED_SERVER, renamed: DISABLED_SERVER });
});

test("history is private and bounded, and undoing a file's creation removes it", async () => {
  using box = sandbox();
  await using manager = createTestManager(box);

  await manager.editor.add([{ name: "a", entry: DISABLED_SERVER }]);
  await manager.editor.reverse("undo");
  expect(box.exists(box.userFile)).toBe(false);

  await manager.editor.reverse("redo");
  for (let edit = 0; edit < 105; edit++) await manager.editor.setEnabled("a", edit % 2 === 0);
  const history = "~/.pi/agent/mcp-manager/history.json";
  expect(box.json(history).actions).toHaveLength(100);
  expect(statSync(box.path(history)).mode & 0o777).toBe(0o600);
});

test("user and project paths that are one file are one source", async () => {
  using box = sandbox({ a: DISABLED_SERVER });
  mkdirSync(box.path(".pi"));
  symlinkSync(box.userFile, box.path(".pi/mcp.json"));
  symlinkSync(box.userFile, box.path(".mcp.json"));
  await using manager = createTestManager(box);

  await manager.editor.setExposure("a", "direct");
  expect(manager.servers()).toMatchObject([
    { name: "a", trusted: true, shadows: [], raw: { exposure: "direct" } },
  ]);
});

test("a project override keeps the user's rules, takes later edits, and is one that `pi mcp` reads", async () => {
  using box = sandbox({
    a: fixture({ only: true, tools: ["one", "two"] }, { toolExposure: { one: "hidden" } }),
  });
  box.trust();
  const before = box.read();

  await box.cli("expose", "a", "direct", "two", "-l");
  await box.cli("expose", "a", "deferred");
  expect(box.json(".pi/mcp.json").mcpServers.a).toEqual({
    toolExposure: { one: "hidden", two: "direct" },
    exposure: "deferred",
  });
  expect(box.read()).toBe(before);
  expect(await runPi(box, ["mcp", "list"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("one [hidden], two [direct]"),
  });
});

test("an edit keeps `disabled` and `directTools` consistent with the new values", async () => {
  using box = sandbox({
    a: { command: "x", disabled: true },
    b: { ...DISABLED_SERVER, directTools: ["one", "two"] },
  });
  await using manager = createTestManager(box);

  await manager.editor.setEnabled("a", true);
  expect(box.json().mcpServers.a).toEqual({ command: "x", disabled: false });

  await manager.editor.setEnabled("a", false);
  expect(box.json().mcpServers.a).toEqual({ command: "x", disabled: true, enabled: false });

  await manager.editor.setToolExposure("b", ["one"], "hidden");
  await manager.editor.setExposure("b", "deferred");
  expect(box.json().mcpServers.b).toEqual({
    ...DISABLED_SERVER,
    directTools: ["two"],
    exposure: "deferred",
    toolExposure: { one: "hidden", two: "direct" },
  });
});

test("a field is edited in the letter case that it is written in", async () => {
  using box = sandbox({ s: { command: "x", Disabled: true } });

  await box.cli("enable", "s");
  expect(box.json().mcpServers.s).toEqual({ command: "x", Disabled: false });
});

test("the fix for a mistyped field changes no byte of its value", async () => {
  using box = sandbox();
  const createFileText = (key) =>
    `{"s": {"command": "x", "${key}": {"ID": 1234567890123456789 /* ours */}}}`;
  box.write(box.userFile, createFileText("envs"));
  await using manager = createTestManager(box);

  await manager.editor.update(manager.server("s"), "", manager.server("s").warnings[0].fix.patches);
  expect(box.read()).toBe(createFileText("env"));
});

test("an undo across two files touches neither when one has changed", async () => {
  using box = sandbox();
  box.trust();
  box.write("~/.cursor/mcp.json", { mcpServers: { mine: { command: "x" } } });
  box.write(".cursor/mcp.json", { mcpServers: { ours: { command: "y" } } });

  await box.cli("import", "--yes");
  box.write(".pi/mcp.json", box.read(".pi/mcp.json").replace('"y"', '"z"'));
  expect((await box.cli("undo")).stderr).toContain("Nothing was touched");
  expect(box.json().mcpServers).toHaveProperty("mine");
});

test("another client's file over 100 MB is refused without being read", async () => {
  using box = sandbox();
  truncateSync(box.write("~/.claude.json", "{}"), 100 * 1024 * 1024 + 1);

  expect(await box.cli("import", "--yes")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("larger than 100 MB"),
  });
});
