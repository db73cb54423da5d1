import { expect, test } from "vitest";
import { launch } from "../support/app.tsx";
import { sandbox } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";

test("a paste asks for its placeholders, hides what is typed, and keeps it literal", async () => {
  using box = sandbox({ notes: { command: "x", enabled: false } });
  await using app = await launch(box);
  await app.paste(`"notes": ${JSON.stringify(fixture({}, { env: { API_KEY: "YOUR_KEY", SITE: "${input:site}" } }))}`);
  await app.press("enter");
  expect(app.text()).toContain("YOUR_KEY is required");
  await app.press("!pa$s", "enter", "${HOME}");
  expect(app.text()).not.toContain("pa$s");
  await app.press("enter");

  await app.sees(">● notes-2 connected");
  expect(await app.manager.text("notes-2", "env", { name: "API_KEY" })).toBe("!pa$s");
  expect(box.json().mcpServers["notes-2"].env.SITE).toBe("${HOME}");
});

test("the form adds a server, and warns before a secret goes into the project's file", async () => {
  using box = sandbox();
  box.trust();
  await using app = await launch(box);
  await app.press("a", `node ${fixture().args[0]}`, "tab", "my notes", "enter");
  expect(app.text()).toContain('Try "my-notes"');
  await app.press("ctrl+w", "backspace", "tab", "API_KEY=abc123", "tab", "right", "enter");
  expect(app.text()).toContain("Write a secret into the project's file?");
  await app.press("enter");
  expect(box.exists(".pi/mcp.json")).toBe(false);

  await app.press("enter", "down", "enter");
  expect(box.json(".pi/mcp.json").mcpServers).toEqual({
    my: { command: "node", args: [fixture().args[0]], env: { API_KEY: "abc123" } },
  });
});

test("a server is replaced only after a yes", async () => {
  using box = sandbox({ notes: { command: "old", enabled: false } });
  await using app = await launch(box);
  await app.press("a", "new", "tab", "notes", "enter", "enter");
  expect(box.json().mcpServers.notes.command).toBe("old");
  await app.press("enter", "down", "enter");
  expect(box.json().mcpServers.notes).toEqual({ command: "new" });
});

test("editing a server whose secrets are masked keeps them, and never saves a mask", async () => {
  const entry = {
    command: "x",
    args: ["--key", "first-secret", "--token", "second-secret"],
    env: { PASSWORD: "third-secret" },
    enabled: false,
  };
  using box = sandbox({ old: entry });
  await using app = await launch(box);
  await app.press("e");
  expect(app.text()).toContain("x --key •••• --token ••••");
  expect(app.text()).not.toContain("-secret");
  await app.press("ctrl+u", "new", "tab", "tab", "x", "enter");
  expect(app.text()).toContain("Type its hidden part again");

  await app.press("backspace", "up", "ctrl+u", "x --token •••• --verbose", "enter");
  expect(box.json().mcpServers).toEqual({ new: { ...entry, args: ["--token", "second-secret", "--verbose"] } });
  expect(app.cursor()).toContain("new");
});
