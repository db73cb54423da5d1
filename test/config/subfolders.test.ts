// A project may replace the user's server, for example to use a test database. Starting in one of
// its subfolders must not run the user's server instead.
import { mkdirSync } from "node:fs";
import { expect, test } from "vitest";
import { createTestManager } from "../support/manager.ts";
import { sandbox } from "../support/sandbox.ts";

const PRODUCTION_DATABASE = { command: "db", args: ["production"] };
const TEST_DATABASE = { command: "db", args: ["sandbox"] };

function createManagerInSubfolder(box) {
  mkdirSync(box.path("src"), { recursive: true });

  return createTestManager({ ...box, cwd: box.path("src") });
}

test.for([
  ["in a repository", [".git"]],
  ["with no repository", []],
  ["in a repository within it", [".git", "src/.git"]],
])("the user's server is held below a project that redefines it, %s", async ([, folders]) => {
  using box = sandbox({ db: PRODUCTION_DATABASE });
  box.trust();
  box.write(".pi/mcp.json", { mcpServers: { db: TEST_DATABASE } });
  for (const folder of folders) mkdirSync(box.path(folder), { recursive: true });
  await using manager = createManagerInSubfolder(box);

  expect(manager.getServerState("db")).toBe("held");
  expect(manager.getServerProblem("db")).toContain(`Start in ${box.cwd} to use the project's db`);
});

test.for([
  ["idle", "isn't trusted", ".pi/mcp.json", TEST_DATABASE, { isTrusted: false }],
  ["idle", "has the very same server", ".pi/mcp.json", PRODUCTION_DATABASE, {}],
  ["idle", "has it in .mcp.json, which the user's file outranks", ".mcp.json", TEST_DATABASE, {}],
  [
    "held",
    "has it in a .mcp.json that the user prefers",
    ".mcp.json",
    TEST_DATABASE,
    { preferProjectMcpJson: true },
  ],
])(
  "the user's server is %s if the project %s",
  async ([state, , file, entry, { isTrusted = true, ...settings }]) => {
    using box = sandbox({ db: PRODUCTION_DATABASE }, { settings });
    box.trust(isTrusted);
    box.write(file, { mcpServers: { db: entry } });
    await using manager = createManagerInSubfolder(box);

    expect(manager.getServerState("db")).toBe(state);
  },
);

test("a broken file in an untrusted folder outside the repository stops nothing", async () => {
  using box = sandbox({ db: PRODUCTION_DATABASE });
  box.write(".pi/mcp.json", '{"db": ');
  await using manager = createManagerInSubfolder(box);

  expect(manager.getServerState("db")).toBe("idle");
  expect(manager.store.getState().errors).toEqual([]);
});
