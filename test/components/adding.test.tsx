import { expect, test } from "vitest";
import { launch } from "../support/app.tsx";
import { STORE } from "../support/canary.ts";
import { sandbox } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";

const listStoredKeys = (box) =>
  box
    .json(STORE)
    .keys.filter(({ expires }) => !expires)
    .map(({ server, name, value }) => `${server} ${name}=${value}`);

test("a paste asks for its placeholders, hides what is typed, and keeps it literal", async () => {
  using box = sandbox({ notes: { command: "x", enabled: false } });
  await using app = await launch(box);
  await app.paste(
    `"notes": ${JSON.stringify(fixture({}, { env: { API_KEY: "YOUR_KEY", SITE: "${input:site}" } }))}`,
  );
  await app.press("enter");
  expect(app.text()).toContain("API_KEY is required");
  await app.press("!pa$s", "enter", "${HOME}");
  expect(app.text()).not.toContain("pa$s");
  await app.press("enter");

  await app.sees(">● notes-2 connected");
  expect(await app.manager.text("notes-2", "env", { name: "API_KEY" })).toBe("!pa$s");
  expect(box.json().mcpServers["notes-2"].env.SITE).toBe("${HOME}");
});

test("the form adds a server, and keeps its secret out of the project's file", async () => {
  using box = sandbox();
  box.trust();
  await using app = await launch(box);
  await app.press("a", `node ${fixture().args[0]}`, "tab", "my notes", "enter");
  expect(app.text()).toContain('Try "my-notes"');
  await app.press("ctrl+w", "backspace", "tab", "API_KEY=abc123", "tab", "right", "enter");
  expect(box.json(".pi/mcp.json").mcpServers).toEqual({
    my: { command: "node", args: [fixture().args[0]], env: { API_KEY: "${API_KEY}" } },
  });
  expect(listStoredKeys(box)).toEqual(["my API_KEY=abc123"]);
});

test("a secret that can't be stored goes into the project's file only after a yes", async () => {
  using box = sandbox();
  box.trust();
  await using app = await launch(box);
  await app.press(
    "a",
    "sh -c 'true # --token abc123'",
    "tab",
    "my",
    "tab",
    "tab",
    "right",
    "enter",
  );
  expect(app.text()).toContain("Write a secret into the project's file?");
  await app.press("enter");
  expect(box.exists(".pi/mcp.json")).toBe(false);

  await app.press("enter", "down", "enter");
  expect(box.json(".pi/mcp.json").mcpServers.my.args).toEqual(["-c", "true # --token abc123"]);
});

test("a server is replaced only after a yes", async () => {
  using box = sandbox({ notes: { command: "old", enabled: false } });
  await using app = await launch(box);
  await app.press("a", "new", "tab", "notes", "enter", "enter");
  expect(box.json().mcpServers.notes.command).toBe("old");
  await app.press("enter", "down", "enter");
  expect(box.json().mcpServers.notes).toEqual({ command: "new", enabled: false });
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
  expect(box.json().mcpServers).toEqual({
    new: { ...entry, args: ["--token", "${NEW_TOKEN}", "--verbose"], expandArgs: true },
  });
  expect(listStoredKeys(box)).toEqual(["new NEW_TOKEN=second-secret"]);
  expect(app.cursor()).toContain("new");
});

test("each use of a placeholder gets its own answer, and a token's prefix is not doubled", async () => {
  using box = sandbox();
  await using app = await launch(box);
  const entry = (env) => ({ command: "x", enabled: false, env });
  await app.paste(
    JSON.stringify({
      a: entry({ KEY: "<your-key>", BOT: "xoxb-your-token" }),
      b: entry({ KEY: "<your-key>" }),
    }),
  );
  await app.press("first", "tab", "xoxb-12", "tab", "second", "enter");
  expect(box.json().mcpServers).toEqual({
    a: entry({ KEY: "${KEY}", BOT: "${BOT}" }),
    b: entry({ KEY: "${KEY}" }),
  });
  expect(listStoredKeys(box)).toEqual(["a KEY=first", "a BOT=xoxb-12", "b KEY=second"]);
});

test("a URL pasted into the form joins its other fields, and a $ in a typed password stays", async () => {
  using box = sandbox();
  await using app = await launch(box);
  await app.press("a");
  await app.paste("http://127.0.0.1:1/mcp");
  await app.press("tab", "mine", "tab", "X-Key=pa$word X-User=$USER", "enter");
  const headers = { "X-Key": "${MINE_KEY}", "X-User": "$USER" };
  expect(listStoredKeys(box)).toEqual(["mine MINE_KEY=pa$word"]);
  expect(box.json().mcpServers).toEqual({ mine: { url: "http://127.0.0.1:1/mcp", headers } });
});

test("the edit form keeps the comments among the arguments, and a hand edit made meanwhile", async () => {
  using box = sandbox();
  const file = (last) =>
    `{"s": {"command": "x", "enabled": false, "args": [\n  "a", // the program\n  // "old",\n  ${last}\n]}}`;
  box.write(box.userFile, file('"b"'));
  await using app = await launch(box);
  await app.press("e", "tab", "space", "c", "enter");
  expect(box.read()).toBe(file('"b",\n  "c"'));

  await app.press("e", "tab", "space", "typed");
  box.write(box.userFile, file('"by hand"'));
  await app.press("enter");
  expect(app.text()).toMatch(/x a b c typed.*"args" was changed in the file meanwhile/);
  expect(box.read()).toBe(file('"by hand"'));
});

test("Edit doesn't guess which of two masked secrets was deleted", async () => {
  using box = sandbox({
    s: { command: "x", args: ["--key", "first1", "--key", "second2"], enabled: false },
  });
  const before = box.read();
  await using app = await launch(box);
  await app.press("e", "tab", "ctrl+u", "x --key ••••", "enter");
  expect(app.text()).toContain("stands for several secrets");
  expect(box.read()).toBe(before);
});

test("Edit changes a field under the name that the entry has for it", async () => {
  const entry = { serverUrl: "http://127.0.0.1:9/old", Headers: { Accept: "a" }, enabled: false };
  using box = sandbox({ s: { ...entry, requestTimeoutMs: 5000 } });
  await using app = await launch(box);
  await app.press(
    "e",
    "tab",
    "ctrl+u",
    "http://127.0.0.1:9/new",
    "tab",
    "b",
    "tab",
    "tab",
    "tab",
    "0",
    "enter",
  );
  expect(box.json().mcpServers.s).toEqual({
    serverUrl: "http://127.0.0.1:9/new",
    Headers: { Accept: "ab" },
    enabled: false,
    timeout: 50,
  });
});

test("Edit stores a key inside `transport`, and keeps the rest of it", async () => {
  const transport = { type: "sse", url: "http://127.0.0.1:9/", headers: { Accept: "a" } };
  using box = sandbox({ s: { transport, enabled: false } });
  await using app = await launch(box);
  await app.press("e", "tab", "tab", "tab", "X-Token=abc123", "enter");
  expect(box.json().mcpServers.s).toEqual({
    transport: { ...transport, headers: { Accept: "a", "X-Token": "${S_TOKEN}" } },
    enabled: false,
  });
});

test("Edit says when a secret can't be stored", async () => {
  using box = sandbox({ s: { command: "sh", args: ["-c", 'exec x "$@"', "sh"], enabled: false } });
  await using app = await launch(box);
  await app.press("e", "tab", "space", "--token=abc123", "enter");
  expect(app.text()).toContain("still holds a secret");
});

test("an edit that restarts a direct server reports no change in tokens", async () => {
  using box = sandbox({ s: fixture({}, { exposure: "direct" }) });
  await using app = await launch(box);
  await app.press("e", "tab", "tab", "A=1", "enter");
  expect(app.text()).toContain("Edited s u undo");
});

test("one undo reverses all that one command did", async () => {
  using box = sandbox({ a: fixture(), b: fixture(), c: fixture() });
  await box.cli("disable", "c");
  const before = box.read();
  await box.cli("disable", "a", "b");
  const after = box.read();
  await box.cli("undo");
  expect(box.read()).toBe(before);
  await box.cli("redo");
  expect(box.read()).toBe(after);
});

test("the manager imports the user's own servers when the project is not trusted", async () => {
  using box = sandbox();
  box.write("~/.cursor/mcp.json", { mcpServers: { mine: { command: "x" } } });
  box.write(".vscode/mcp.json", { servers: { theirs: { command: "y" } } });
  await using app = await launch(box);
  await app.press("i", "enter", "enter");
  expect(app.text()).toContain("Imported mine");
  expect(app.text()).toContain("Left out theirs");
  expect(Object.keys(box.json().mcpServers)).toEqual(["mine"]);
  expect(box.exists(".pi")).toBe(false);
});

test("the shell also imports the user's own servers without trust, and fails for the project's", async () => {
  using box = sandbox();
  box.write("~/.cursor/mcp.json", { mcpServers: { mine: { command: "x" } } });
  box.write(".vscode/mcp.json", { servers: { theirs: { command: "y" } } });

  const { code, stdout } = await box.cli("import", "--yes", "--json");
  const { servers, notes } = JSON.parse(stdout);

  expect(code).toBe(1);
  expect(servers.filter(({ imported }) => imported)).toMatchObject([{ name: "mine" }]);
  expect(notes.join()).toMatch(/Left out theirs.*mcp-manager trust/);
  expect(Object.keys(box.json().mcpServers)).toEqual(["mine"]);
  expect(box.exists(".pi")).toBe(false);
});

test("an import asks before it writes a secret into the project's file, also behind a name conflict", async () => {
  using box = sandbox({ s: { command: "mine", enabled: false } });
  box.trust();
  const withSecret = { command: "sh", args: ["-c", "true # --token abc123"] };
  box.write(".vscode/mcp.json", { servers: { s: withSecret } });
  await using app = await launch(box);

  await app.press("i", "space", "enter");
  expect(app.text()).toContain("Write a secret into the project's file?");

  await app.press("enter");
  expect(box.exists(".pi/mcp.json")).toBe(false);
});

test("a snippet's form stays open after a mistake, with what was typed", async () => {
  using box = sandbox();
  await using app = await launch(box);
  const entry = { command: "x", enabled: false };
  await app.paste(JSON.stringify({ a: entry, b: entry }));

  await app.press("ctrl+u", "b", "enter");
  expect(app.text()).toContain('Two of the servers are named "b"');

  await app.press("2", "enter");
  expect(Object.keys(box.json().mcpServers)).toEqual(["b2", "b"]);
  expect(app.ui.getState().screens).toEqual([]);
});

test("an address keeps its masked secrets when something is added to it", async () => {
  const url = "https://me:first-secret@example.com/mcp?api_key=second-secret";
  using box = sandbox({ s: { url, enabled: false } });
  await using app = await launch(box);
  await app.press("e", "tab", "&y=2", "enter");
  expect(box.json().mcpServers.s.url).toBe(
    "https://me:${S_PASSWORD}@example.com/mcp?api_key=${S_API_KEY}&y=2",
  );
  expect(listStoredKeys(box)).toEqual(["s S_PASSWORD=first-secret", "s S_API_KEY=second-secret"]);
});
