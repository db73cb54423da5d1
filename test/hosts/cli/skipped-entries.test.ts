import { expect, test } from "vitest";
import { sandbox } from "../../support/sandbox.ts";
import { fixture } from "../../support/servers.ts";

const NOTICE = /mcp\.json is not in use, because the project is not trusted.*mcp-manager trust/;

function createProjectThatRedefinesDb() {
  const box = sandbox({ db: fixture(), notes: fixture() });
  box.write(".pi/mcp.json", { mcpServers: { db: fixture({ tools: ["sandboxed"] }) } });

  return box;
}

test.each([
  [["call", "db", "echo", "--json"]],
  [["tools", "db"]],
  [["tools"]],
  [["disable", "d*"]],
  [["secret", "list", "db"]],
])("%j warns that an untrusted project's entry was skipped", async (words) => {
  using box = createProjectThatRedefinesDb();

  const { code, stdout, stderr } = await box.cli(...words);

  expect(code).toBe(0);
  expect(stderr).toMatch(NOTICE);
  expect(stdout).not.toMatch(NOTICE);
});

test.each([
  ["another server is used", ["call", "notes", "echo"]],
  ["the project is trusted", ["call", "db", "echo", "--approve"]],
  ["the notice is in the output already", ["list", "--cached"]],
])("there is no warning when %s", async (_, words) => {
  using box = createProjectThatRedefinesDb();

  expect((await box.cli(...words)).stderr).toBe("");
});
