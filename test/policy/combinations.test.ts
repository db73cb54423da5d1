// Two ordinary actions in a row must not lift a restriction that neither of them names.

import { mkdirSync } from "node:fs";
import { expect, test } from "vitest";
import { isTurnedOn } from "../../src/config/server.ts";
import { createTestManager } from "../support/manager.ts";
import { sandbox } from "../support/sandbox.ts";

const db = (fields = {}) => ({ command: "db", ...fields });
const isOn = (manager, name) => isTurnedOn(manager.server(name));
const renameServer = (manager, name, renameTo) =>
  manager.editor.update(manager.server(name), "Renamed", [], { renameTo });

function createTrustedProject(servers, top = {}) {
  const box = sandbox(servers, top);
  box.trust();

  return box;
}

function createManagerInFolder(box, folder) {
  mkdirSync(box.path(folder), { recursive: true });

  return createTestManager({ ...box, cwd: box.path(folder) });
}

test.each([
  ["a move", ({ editor, targets }) => editor.move("db", targets.project), "Nothing to redo"],
  [
    "an add that shadows an entry",
    ({ editor, targets }) => editor.add([{ name: "db", entry: db() }], { to: targets.project }),
    "would also",
  ],
])("redoing %s doesn't lift a later restriction", async (_, change, message) => {
  using box = createTrustedProject({ db: db() });
  await using manager = createTestManager(box);
  await change(manager);
  await manager.editor.reverse("undo");
  await manager.editor.setEnabled("db", false);
  await expect(manager.editor.reverse("redo")).rejects.toThrow(message);
  expect(isOn(manager, "db")).toBe(false);
});

test("undoing one of a move's two listed changes undoes the whole move", async () => {
  using box = createTrustedProject({ db: db() });
  const before = box.read();
  await using manager = createTestManager(box);

  await manager.editor.move("db", manager.targets.project, {});
  const [{ id }] = manager.store.getState().changes;
  await manager.editor.reverse({ id });
  expect(box.read()).toBe(before);
  expect(box.exists(".pi/mcp.json")).toBe(false);
});

test("undoing a rename doesn't lift a later restriction", async () => {
  using box = createTrustedProject({ db: db() });
  await using manager = createTestManager(box);

  await renameServer(manager, "db", "store");
  await manager.editor.toggleInProject("store");
  const [{ id }] = manager.store.getState().changes;
  await expect(manager.editor.reverse({ id })).rejects.toThrow("would also");
});

test("an undo from another folder undoes the whole action", async () => {
  using box = createTrustedProject({});
  box.write(".pi/mcp.json", { mcpServers: { db: db() } });
  await using here = createTestManager(box);

  await here.editor.move("db", here.targets.user);
  await using elsewhere = createManagerInFolder(box, "~/other");
  await elsewhere.editor.reverse("undo");
  expect(box.json().mcpServers).toEqual({});
  expect(box.json(".pi/mcp.json").mcpServers).toEqual({ db: db() });
});

const CONNECTED_CLAUDE_FILES = {
  "~/.claude.json": { mcpServers: { mm: { command: "mcp-manager", args: ["serve"] } } },
};

test.each([
  ["paused by its name", { env: { MCP_PAUSED: "db" } }],
  ["the profile some", { top: { profiles: { some: ["db/get", "fs*"] } } }],
  [
    ".pi/mcp.json go by name",
    { files: { ".pi/mcp.json": { mcpServers: { db: { enabled: false } } } } },
  ],
  [
    "Claude Code go by name",
    {
      files: {
        ...CONNECTED_CLAUDE_FILES,
        "~/.claude/settings.json": { permissions: { deny: ["mcp__db__get"] } },
      },
    },
  ],
])("a rename is refused: %s", async (message, { env = {}, top = {}, files = {} }) => {
  using box = createTrustedProject({ db: db(), other: db() }, top);
  Object.assign(box.env, env);
  for (const [name, content] of Object.entries(files)) box.write(name, content);
  await using manager = createManagerInFolder(box, "~/other");
  await expect(renameServer(manager, "db", "fsdb")).rejects.toThrow(message);

  await renameServer(manager, "other", "another");
  expect(Object.keys(box.json().mcpServers)).toEqual(["db", "another"]);
});

test("a new entry keeps the inheritEnv of the entry that it shadows", async () => {
  using box = createTrustedProject({ db: db({ inheritEnv: false }) });
  await using manager = createTestManager(box);

  await manager.editor.add([{ name: "db", entry: { command: "newer" } }], {
    to: manager.targets.project,
  });
  expect(manager.server("db").config.target).toMatchObject({ command: "newer", inheritEnv: false });
});

test.each([
  ["holds a secret", { command: "db --token sk-0123456789abcdef" }],
  ["Claude Code starts the servers of .mcp.json by itself", db({ excludeTools: ["drop"] })],
])("a move to the team's file is refused: %s", async (message, entry) => {
  using box = createTrustedProject({ db: entry });
  for (const [name, content] of Object.entries(CONNECTED_CLAUDE_FILES)) box.write(name, content);
  await using manager = createTestManager(box);
  await expect(manager.editor.move("db", manager.targets.team)).rejects.toThrow(message);
  expect(box.exists(".mcp.json")).toBe(false);
});

test("a project's profile applies in its subfolders, until the session chooses another", async () => {
  using box = createTrustedProject({ db: db(), web: db() }, { profiles: { data: ["db"] } });
  box.write(".git/HEAD", "");
  box.write(".pi/mcp.json", { settings: { profile: "data" }, mcpServers: {} });
  await using manager = createManagerInFolder(box, "sub");

  expect(manager.getServerState("db")).toBe("idle");
  expect(manager.getServerState("web")).toBe("outside");

  manager.setProfile("all");
  expect(manager.getServerState("web")).toBe("idle");
});
