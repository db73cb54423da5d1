// An exception to the user's `settings.approveTools` frees one server's tool, and no namesake's.
import { mkdirSync } from "node:fs";
import { expect, test } from "vitest";
import { db, listToolsWithAccess } from "../../support/access.ts";
import { sandbox } from "../../support/sandbox.ts";

const USER_FILE = "~/.pi/agent/mcp.json";

function createBox(entry = db()) {
  const box = sandbox();

  box.write(USER_FILE, { settings: { approveTools: "writes" }, mcpServers: { db: entry } });
  box.write("~/.pi/agent/trust.json", { [box.root]: true });

  return box;
}

test("an exception for the user's own server doesn't free a project's server of that name", async () => {
  using box = createBox();

  await box.cli("ask", "db", "drop", "--off");
  expect(await listToolsWithAccess("ask", box)).toEqual(["delete_row"]);
  expect(box.json(USER_FILE).settings.approveTools).toBe("writes");

  box.write(".pi/mcp.json", { mcpServers: { db: db() } });
  expect(await listToolsWithAccess("ask", box)).toEqual(["drop", "delete_row"]);
});

test("the exception leaves the rest of the setting in force, also after the setting changes", async () => {
  using box = createBox(db({ neverAsk: ["drop"] }));

  box.write(USER_FILE, { ...box.json(USER_FILE), settings: { approveTools: true } });

  expect(await listToolsWithAccess("allow", box)).toEqual(["drop"]);
});

test("asking again ends that exception, and no other", async () => {
  using box = createBox(db({ neverAsk: ["drop", "delete_row"] }));

  await box.cli("ask", "db", "drop");

  expect(await listToolsWithAccess("ask", box)).toEqual(["drop"]);
});

test("the exception follows a move into a project and back, and the project's file never has it", async () => {
  using box = createBox(db({ neverAsk: ["drop"] }));
  mkdirSync(`${box.cwd}/.git`);

  await box.cli("move", "db", "project");
  expect(await listToolsWithAccess("ask", box)).toEqual(["delete_row"]);
  expect(box.json(".pi/mcp.json").mcpServers.db).not.toHaveProperty("neverAsk");

  await box.cli("move", "db", "user");
  expect(await listToolsWithAccess("ask", box)).toEqual(["delete_row"]);
});

test("a project's entry can't make an exception, also not by being moved to the user's file", async () => {
  using box = createBox();
  box.write(".pi/mcp.json", { mcpServers: { theirs: db({ neverAsk: ["*"] }) } });

  expect(await listToolsWithAccess("ask", box, "theirs")).toEqual(["drop", "delete_row"]);

  const moved = await box.cli("move", "theirs", "user");

  expect(moved.stdout).toContain("Moved theirs");
  expect(await listToolsWithAccess("ask", box, "theirs")).toEqual(["drop", "delete_row"]);
});
