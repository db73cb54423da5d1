// A project's folder is renamed or deleted while mcp-manager runs in it. Its restrictions must not end with it.
import { mkdirSync, renameSync, rmSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { createTerminalHost } from "../../src/hosts/cli/host.ts";
import { findPlaces } from "../../src/shared/files/places.ts";
import { createTestManager } from "../support/manager.ts";
import { sandbox } from "../support/sandbox.ts";
import { connectToServe } from "../support/serve.ts";
import { fixture } from "../support/servers.ts";

const HIDES_ECHO = { mcpServers: { s: { excludeTools: ["echo"] } } };

const rename = (box) => renameSync(box.cwd, `${box.root}/renamed`);
const remove = (box) => rmSync(box.cwd, { recursive: true });

function replace(box) {
  rename(box);
  mkdirSync(box.cwd);
}

function createProject() {
  const box = sandbox({ s: fixture() });
  box.write(".git/HEAD", "ref: refs/heads/main\n");
  box.write(".pi/mcp.json", HIDES_ECHO);
  box.trust();

  return box;
}

async function callEcho(manager) {
  await manager.applyOutsideChanges();

  return manager.text("s", "echo", {}, { kind: "model" });
}

test.each([
  ["renamed", rename],
  ["deleted", remove],
  ["replaced by an empty one", replace],
])("when the folder is %s, a running server is held", async (_, lose) => {
  using box = createProject();
  await using manager = createTestManager(box);
  await manager.connect("s");

  lose(box);

  await expect(callEcho(manager)).rejects.toThrow("s is held");
  expect(manager.getServerProblem("s")).toContain(`${box.cwd} was moved or deleted`);
});

test("a rule from the repository's top folder doesn't end either", async () => {
  using box = createProject();
  const cwd = box.path("sub");
  mkdirSync(cwd);
  await using manager = createTestManager(box, createTerminalHost(findPlaces(cwd, box.env)));
  await manager.connect("s");

  rename(box);

  await expect(callEcho(manager)).rejects.toThrow("s is held");
});

test("a folder whose files go first is noticed too", async () => {
  using box = createProject();
  await using manager = createTestManager(box);
  await manager.connect("s");

  rmSync(box.path(".pi"), { recursive: true });
  expect(await callEcho(manager)).toBe("{}");

  remove(box);
  await expect(callEcho(manager)).rejects.toThrow("s is held");
});

test("an argument rule of the user's own holds the server, since its paths start in that folder", async () => {
  const rule = { tool: "echo", when: { path: { under: "${workspaceFolder}" } }, access: "refuse" };
  using box = sandbox({ s: fixture({}, { argumentRules: [rule] }) });
  await using manager = createTestManager(box);
  await manager.connect("s");

  rename(box);

  await expect(callEcho(manager)).rejects.toThrow("s is held");
});

test("the hold ends when the folder is back, or is cloned again with its file", async () => {
  using box = createProject();
  await using manager = createTestManager(box);
  await manager.connect("s");

  rename(box);
  await manager.applyOutsideChanges();
  renameSync(`${box.root}/renamed`, box.cwd);
  await expect(callEcho(manager)).rejects.toThrow("is hidden");

  replace(box);
  box.write(".pi/mcp.json", HIDES_ECHO);
  await expect(callEcho(manager)).rejects.toThrow("is hidden");
});

test("a folder that had no rules holds nothing", async () => {
  using box = sandbox({ s: fixture() });
  await using manager = createTestManager(box);
  await manager.connect("s");

  rename(box);

  expect(await callEcho(manager)).toBe("{}");
});

test("a project whose only rules are in the private file is held too", async () => {
  using box = sandbox({ s: fixture() });
  box.write(".git/HEAD", "ref: refs/heads/main\n");
  await using manager = createTestManager(box);
  box.write(manager.targets.private.path, { version: 1, ...HIDES_ECHO });
  await expect(callEcho(manager)).rejects.toThrow("is hidden");

  rename(box);

  await expect(callEcho(manager)).rejects.toThrow("s is held");
});

test("through serve, another lost folder holds the servers only until the client closes it", async () => {
  using box = sandbox({ s: fixture() });
  const other = box.path("../other");
  box.write("../other/.pi/mcp.json", { mcpServers: { s: { excludeTools: ["crash"] } } });
  const folders = [box.cwd, other];
  const roots = () => ({ roots: folders.map((folder) => ({ uri: pathToFileURL(folder).href })) });
  await using client = await connectToServe(box, { answers: { roots } });
  const echo = () => client.text("call_tool", { tool: "s__echo" });
  expect(await echo()).toBe("{}");

  rmSync(other, { recursive: true });
  await expect.poll(echo).toContain("is held");

  folders.pop();
  await client.sendRootsListChanged();
  await expect.poll(echo).toBe("{}");
});
