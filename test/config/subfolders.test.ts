// A project's own server never gives way to the user's server of that name in a subfolder.
import { mkdirSync } from "node:fs";
import { expect, test } from "vitest";
import { managerIn } from "../support/manager.ts";
import { sandbox } from "../support/sandbox.ts";

const PRODUCTION = { command: "db", args: ["production"] };
const SANDBOX = { command: "db", args: ["sandbox"] };

function inSubfolder(box) {
  mkdirSync(box.path("src"), { recursive: true });

  return managerIn({ ...box, cwd: box.path("src") });
}

test.for([
  ["in a repository", [".git"]],
  ["with no repository", []],
  ["in a repository within it", [".git", "src/.git"]],
])("the user's server is held below a project that redefines it, %s", async ([, folders]) => {
  using box = sandbox({ db: PRODUCTION });
  box.trust();
  box.write(".pi/mcp.json", { mcpServers: { db: SANDBOX } });
  for (const folder of folders) mkdirSync(box.path(folder), { recursive: true });
  await using manager = inSubfolder(box);

  expect(manager.stateOf("db")).toBe("held");
  expect(manager.problemOf("db")).toContain(`Start in ${box.cwd} to use the project's db`);
});

test.for([
  ["idle", "isn't trusted", ".pi/mcp.json", SANDBOX, { isTrusted: false }],
  ["idle", "has the very same server", ".pi/mcp.json", PRODUCTION, {}],
  ["idle", "has it in .mcp.json, which the user's file outranks", ".mcp.json", SANDBOX, {}],
  [
    "held",
    "has it in a .mcp.json that the user prefers",
    ".mcp.json",
    SANDBOX,
    { preferProjectMcpJson: true },
  ],
])(
  "it is %s if the project %s",
  async ([state, , file, entry, { isTrusted = true, ...settings }]) => {
    using box = sandbox({ db: PRODUCTION }, { settings });
    box.trust(isTrusted);
    box.write(file, { mcpServers: { db: entry } });
    await using manager = inSubfolder(box);

    expect(manager.stateOf("db")).toBe(state);
  },
);

test("a broken file in an untrusted folder outside the repository stops nothing", async () => {
  using box = sandbox({ db: PRODUCTION });
  box.write(".pi/mcp.json", '{"db": ');
  await using manager = inSubfolder(box);

  expect(manager.stateOf("db")).toBe("idle");
  expect(manager.store.getState().errors).toEqual([]);
});
