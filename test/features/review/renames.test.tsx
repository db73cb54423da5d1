// A restricted tool that comes back under another name asks first, until the user has reviewed it.

import { renameSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { launch } from "../../support/app.tsx";
import { runGit } from "../../support/git.ts";
import { startTestManager } from "../../support/manager.ts";
import { CLI, sandbox } from "../../support/sandbox.ts";
import { readAccess, release, tool, upgradable } from "./support.ts";

async function upgrade(box, before, after) {
  release(box, before);
  await (await startTestManager(box)).close();
  release(box, after);
}

const HIDES_DROP = { excludeTools: ["drop_table"] };

test.each([
  ["a hidden tool", HIDES_DROP, "ask"],
  ["a tool that asked", { approveTools: ["drop_*"] }, "ask"],
  ["a rule that hides the new name too", { excludeTools: ["drop_table", "delete_*"] }, "refuse"],
  ["an allow-list", { includeTools: ["read"] }, "refuse"],
  ["no rule", {}, "allow"],
  ["a rule for a tool that stays", { excludeTools: ["read"] }, "allow"],
])("with %s, the new tool's access", async (_, rules, access) => {
  using box = sandbox({ db: upgradable(rules) });
  await upgrade(box, ["read", "drop_table"], ["read", "delete_table"]);

  await using manager = await startTestManager(box);

  expect(manager.getAccessByTool("db").delete_table).toBe(access);
  expect(manager.server("db").review?.length).toBe(access === "ask" ? 1 : undefined);
});

test("a new tool runs when nothing has gone, or when it would be no freer", async () => {
  using box = sandbox({ db: upgradable(HIDES_DROP), asking: upgradable({ approveTools: true }) });
  await upgrade(box, ["drop_table", "old"], ["drop_table", "new"]);

  await using manager = await startTestManager(box);

  expect(manager.getAccessByTool("db").new).toBe("allow");
  expect(manager.server("asking").review).toBeUndefined();
});

test("the hold outlasts the cache and a second rename, and ends with an accept that can be undone", async () => {
  using box = sandbox({ db: upgradable(HIDES_DROP) });
  await upgrade(box, ["read", "drop_table"], ["read", "delete_table"]);

  expect((await box.cli("call", "db", "delete_table")).stderr).toContain("mcp-manager review");

  rmSync(box.path("~/.pi/agent/mcp-manager/cache"), { recursive: true });
  release(box, ["read", "purge"]);
  expect(await readAccess(box)).toEqual({ read: "allow", purge: "ask" });

  const shown = await box.cli("review");
  expect(shown.stdout).toContain("-drop_table\n  +purge");

  await box.cli("review", "db", "--accept");
  release(box, ["read", "purge", "later"]);
  expect(await readAccess(box)).toEqual({ read: "allow", purge: "allow", later: "allow" });

  await box.cli("undo");
  expect((await readAccess(box)).purge).toBe("ask");
});

test("a project's rule is guarded although the upgrade happened in another folder", async () => {
  using box = sandbox({ db: upgradable() });
  await upgrade(box, ["drop_table"], ["delete_table"]);
  await box.cli("list");

  box.write(".pi/mcp.json", { mcpServers: { db: HIDES_DROP } });
  box.trust();

  expect(await readAccess(box)).toEqual({ delete_table: "ask" });
});

test("a tool asks when it loses the parameter that a rule for all tools tests", async () => {
  const rule = { tool: "*", when: { path: { glob: "**/.env" } }, access: "refuse" };
  const withParameter = (name) =>
    tool("read", { inputSchema: { type: "object", properties: { [name]: {} } } });
  using box = sandbox({ db: upgradable({ argumentRules: [rule] }) });
  await upgrade(box, [withParameter("path")], [withParameter("file")]);

  expect(await readAccess(box)).toEqual({ read: "ask" });
});

test("a server that changes its list while it runs is held too, also under a new name", async () => {
  using box = sandbox({ db: upgradable(HIDES_DROP) });
  release(box, ["retool", "drop_table"]);
  await using manager = await startTestManager(box);

  await manager.call("db", "retool", { tools: ["retool", "delete_table"] });
  await expect.poll(() => manager.getAccessByTool("db").delete_table).toBe("ask");

  release(box, ["retool", "delete_table"]);
  await manager.editor.update(manager.server("db"), "Renamed", [], { renameTo: "base" });
  await manager.connect("base");
  expect(manager.getAccessByTool("base").delete_table).toBe("ask");
});

test("the manager marks what waits, and accepts, hides or asks for each tool", async () => {
  using box = sandbox({ db: upgradable(HIDES_DROP) });
  await upgrade(box, ["drop_table"], ["one", "two", "three"]);
  await using app = await launch(box);
  await app.sees("Changes to db wait for you");

  await app.press("I", "enter");
  await app.sees("-drop_table +one");
  await app.press("down", "enter");
  await app.sees("Accepted the change to db/one");

  await app.press("home", "enter", "down", "down", "enter");
  await app.sees("Now asks before db/two");

  await app.press("home", "enter", "end", "enter");
  await app.sees("Made db/three hidden");

  expect(app.manager.getAccessByTool("db")).toEqual({ one: "allow", two: "ask", three: "refuse" });
  expect(app.text()).not.toContain("wait for you");
});

test("accepting one tool doesn't free another that a profile kept out of the review", async () => {
  using box = sandbox();
  box.write(box.userFile, {
    mcpServers: { db: upgradable(HIDES_DROP) },
    profiles: { reading: ["db/list_*"] },
  });
  await upgrade(box, ["drop_table"], ["list_views", "delete_table"]);

  await box.cli("--profile", "reading", "review", "db", "--accept");

  expect(await readAccess(box)).toEqual({ list_views: "allow", delete_table: "ask" });
});

test("a review of another server of the same name doesn't end the guard", async () => {
  using box = sandbox({ db: upgradable(HIDES_DROP) });
  await upgrade(box, ["read", "drop_table"], ["find"]);
  await box.cli("review", "db", "--accept");

  release(box, ["read", "delete_table"]);

  expect((await readAccess(box)).delete_table).toBe("ask");
});

test("while a new tool waits, the old rule can't be dropped, and an export keeps the question", async () => {
  using box = sandbox({ db: upgradable({ toolExposure: { drop_table: "hidden" } }) });
  await upgrade(box, ["drop_table"], ["delete_table"]);
  await box.cli("list");

  expect((await box.cli("expose", "db", "inherit", "drop_table")).stderr).toContain(
    "mcp-manager review db",
  );
  expect((await box.cli("ask", "db", "delete_table", "--off")).stderr).toContain(
    "mcp-manager review db",
  );
  expect((await box.cli("export", "claude-code", "db")).stderr).toContain("delete_table");
  expect(await readAccess(box)).toEqual({ delete_table: "ask" });
});

const runElsewhere = (box, ...args) =>
  box.run(process.execPath, [CLI, ...args], { cwd: box.path("../other") });

test.each([
  ["hides", HIDES_DROP],
  ["asks about", { approveTools: ["drop_table"] }],
])("accepting in a project that %s the tool frees nothing in another", async (_, rules) => {
  using box = sandbox({ db: upgradable() });
  box.write("~/.pi/agent/trust.json", { [box.root]: true });
  box.write(".pi/mcp.json", { mcpServers: { db: HIDES_DROP } });
  box.write("../other/.pi/mcp.json", { mcpServers: { db: rules } });
  await upgrade(box, ["drop_table"], ["delete_table"]);

  await runElsewhere(box, "review", "db", "--accept");

  expect((await runElsewhere(box, "call", "db", "delete_table")).code).toBe(0);
  expect(await readAccess(box)).toEqual({ delete_table: "ask" });

  await box.cli("review", "db", "--accept");
  expect(await readAccess(box)).toEqual({ delete_table: "allow" });
});

test("a rule in the user's own file needs one review, in any folder", async () => {
  using box = sandbox({ db: upgradable(HIDES_DROP) });
  box.write("../other/README.md", "");
  await upgrade(box, ["drop_table"], ["delete_table"]);

  await runElsewhere(box, "review", "db", "--accept");

  expect(await readAccess(box)).toEqual({ delete_table: "allow" });
});

test("while no history can be saved, a rule that matches no tool makes the tools ask", async () => {
  using box = sandbox({ db: upgradable(HIDES_DROP) });
  box.write("~/.pi/agent/mcp-manager/tool-history", "A file where the folder belongs");

  release(box, ["read", "drop_table"]);
  expect(await readAccess(box)).toEqual({ read: "allow", drop_table: "refuse" });

  release(box, ["delete_table"]);
  expect(await readAccess(box)).toEqual({ delete_table: "ask" });
});

test("an acceptance follows its project's folder, and doesn't stay with the path", async () => {
  using box = sandbox({ db: upgradable() });
  box.write("~/.pi/agent/trust.json", { [box.root]: true });
  for (const folder of [".", "../other"])
    box.write(`${folder}/.pi/mcp.json`, { mcpServers: { db: HIDES_DROP } });
  await upgrade(box, ["drop_table"], ["delete_table"]);
  await box.cli("review", "db", "--accept");

  renameSync(box.cwd, `${box.root}/aside`);
  renameSync(`${box.root}/other`, box.cwd);
  renameSync(`${box.root}/aside`, `${box.root}/other`);

  expect(await readAccess(box)).toEqual({ delete_table: "ask" });
  expect((await runElsewhere(box, "call", "db", "delete_table")).code).toBe(0);
});

test("an acceptance holds in the project's worktrees", async () => {
  using box = sandbox({ db: upgradable() });
  box.write("~/.pi/agent/trust.json", { [box.root]: true });
  box.write(".pi/mcp.json", { mcpServers: { db: HIDES_DROP } });
  for (const words of ["init", "add .", "commit -m Start", "worktree add ../other"])
    runGit(box, words.split(" "));
  await upgrade(box, ["drop_table"], ["delete_table"]);
  expect((await runElsewhere(box, "call", "db", "delete_table")).code).toBe(1);

  await box.cli("review", "db", "--accept");

  expect((await runElsewhere(box, "call", "db", "delete_table")).code).toBe(0);
});
