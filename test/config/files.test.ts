import { linkSync, mkdirSync, readdirSync, statSync, utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { httpFixture } from "../support/http-server.ts";
import { startTestManager } from "../support/manager.ts";
import { protectedServer } from "../support/oauth.ts";
import { CLI, sandbox } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";

test("a save that would take the file past 10 MB is refused", async () => {
  using box = sandbox();
  const bare = JSON.stringify({ mcpServers: { s: { command: "true" } } });
  const text = bare.padEnd(10 * 1024 * 1024 - 5);
  box.write(box.userFile, text);
  expect((await box.cli("disable", "s")).stderr).toContain("would be larger than 10 MB");
  expect(box.read() === text).toBe(true);
});

test("an action on 105 servers is undone whole", async () => {
  using box = sandbox(
    Object.fromEntries(Array.from({ length: 105 }, (_, at) => [`s${at}`, { command: "true" }])),
  );
  const original = box.read();
  await box.cli("disable", "*");
  expect(box.read().match(/"enabled": false/g)).toHaveLength(105);
  await box.cli("undo");
  expect(box.read()).toBe(original);
});

test("hard links stay one file, as it grows and shrinks", async () => {
  using box = sandbox({ s: { command: "true" } });
  const original = box.read();
  linkSync(box.userFile, box.path("twin.json"));
  await box.cli("disable", "s");
  expect(box.json("twin.json").mcpServers.s.enabled).toBe(false);
  await box.cli("undo");
  expect(box.read("twin.json")).toBe(original);
  expect(statSync(box.userFile).nlink).toBe(2);
});

test.each([
  ["077", 0o600],
  ["022", 0o644],
])("a new project file follows umask %s", async (umask, mode) => {
  using box = sandbox({ s: { command: "true" } });
  box.trust();
  await box.run("sh", ["-c", `umask ${umask}; node "$0" disable s -l`, CLI]);
  expect(statSync(box.path(".pi/mcp.json")).mode & 0o777).toBe(mode);
});

test("a lock that is dated in the future doesn't block a save", async () => {
  using box = sandbox({ s: { command: "true" } });
  mkdirSync(`${box.userFile}.lock`);
  const tomorrow = new Date(Date.now() + 86_400_000);
  utimesSync(`${box.userFile}.lock`, tomorrow, tomorrow);
  expect(await box.cli("disable", "s")).toMatchObject({ code: 0 });
});

test("a cached list with a null in it is fetched again", async () => {
  using box = sandbox({ s: fixture() });
  await box.cli("list");
  const folder = "~/.pi/agent/mcp-manager/cache";
  const file = `${folder}/${readdirSync(box.path(folder))[0]}`;
  const saved = box.json(file);
  saved.catalog.tools[0].annotations = null;
  box.write(file, saved);
  expect((await box.cli("tools")).stdout).toContain("echo");
  expect(box.starts()).toHaveLength(2);
});

test("logs prints the messages after an incomplete UTF-8 character", async () => {
  using box = sandbox();
  box.write("~/.pi/agent/mcp.log", Buffer.from("t [s] info caf\xc3\nt [s] info later\n", "latin1"));
  expect((await box.cli("logs")).stdout).toContain("later");
});

test("a damaged sign-in file stops only a server that needs it", async () => {
  using open = await httpFixture();
  using closed = await protectedServer();
  using box = sandbox({ open: { url: open.url }, closed: { url: closed.url } });
  box.write("~/.pi/agent/mcp-auth.json", "{");
  await using manager = await startTestManager(box);
  expect(manager.getServerState("open")).toBe("connected");
  expect(manager.getServerProblem("closed")).toContain("mcp-auth.json is damaged");
});
