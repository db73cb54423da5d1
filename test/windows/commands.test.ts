import assert from "node:assert/strict";
import { test } from "node:test";
import { isRunning } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";
import { eventually, windowsBox } from "./support.ts";

const LAUNCHES = {
  "a plain server": () => fixture(),
  "a .cmd shim": (box) => box.shimmed(),
  "cmd /c": (box) => ({ command: process.env.ComSpec, args: ["/c", box.shimmed().command] }),
};

for (const [launch, createEntry] of Object.entries(LAUNCHES)) {
  test(`${launch} is added, listed, called and checked`, async (t) => {
    const box = windowsBox(t);
    const { command, args } = createEntry(box);
    await box.output("add", "s", "--", command, ...args);
    assert.deepEqual(box.json().mcpServers.s, { command, args });
    assert.match(await box.output("list"), /^s: connected, \d+ tools/);
    assert.equal(await box.output("call", "s", "echo", '{"a":"é & 中"}'), '{"a":"é & 中"}');
    assert.doesNotMatch(await box.output("doctor"), /✗/);
  });
}

test("disable is undone, byte for byte", async (t) => {
  const box = windowsBox(t);
  box.servers({ s: fixture() });
  const before = box.read().replaceAll("\n", "\r\n");
  box.write(box.userFile, before);
  await box.output("disable", "s");
  assert.equal(box.json().mcpServers.s.enabled, false);

  await box.output("undo");
  assert.equal(box.read(), before);
});

test("a project's server waits for trust, and expose -l writes the project's file", async (t) => {
  const box = windowsBox(t);
  box.servers({ mine: fixture() });
  box.write(".pi/mcp.json", { mcpServers: { theirs: fixture({ name: "theirs" }) } });
  await box.cli("list");
  assert.deepEqual(box.starts("theirs"), []);

  await box.output("trust");
  assert.match(await box.output("list"), /theirs: connected/);

  await box.output("expose", "mine", "direct", "-l");
  assert.equal(box.json(".pi/mcp.json").mcpServers.mine.exposure, "direct");
});

test("an entry's variable replaces an inherited one, whatever its case", async (t) => {
  const box = windowsBox(t);
  box.servers({ s: fixture({}, { env: { Path: "C:\\only" } }) });
  assert.equal(await box.output("call", "s", "env", '{"name":"PATH"}'), "C:\\only");
});

test("an imported command line keeps its backslashes", async (t) => {
  const box = windowsBox(t);
  const command = String.raw`node C:\work\s.js "\\host\my files" "say \"hi\""`;
  box.write("~/.cursor/mcp.json", { mcpServers: { s: { command } } });
  await box.output("import", "cursor", "--yes");
  assert.deepEqual(box.json().mcpServers.s.args, [
    "C:\\work\\s.js",
    "\\\\host\\my files",
    'say "hi"',
  ]);
});

test("a pasted command line keeps its backslashes, and the home is shown as ~", async (t) => {
  const box = windowsBox(t);
  box.servers({ s: fixture() });
  const manager = box.manager();
  await manager.sees("1 up");
  await manager.sees("~\\.pi\\agent\\mcp.json");
  manager.press("\x1b[200~node C:\\work\\notes.js\x1b[201~\r");
  await manager.sees("Added");
  assert.deepEqual(Object.values(box.json().mcpServers)[1].args, ["C:\\work\\notes.js"]);
});

test("a session keeps its server between calls, and ends it", async (t) => {
  const box = windowsBox(t);
  box.servers({ s: fixture() });

  assert.equal(await box.output("call", "s", "echo", "a=1", "--session", "job"), '{"a":"1"}');
  assert.equal(await box.output("call", "s", "echo", "a=2", "--session", "job"), '{"a":"2"}');
  assert.equal(box.starts().length, 1);

  await box.output("session", "end", "job");
  await eventually(() => assert.deepEqual(box.starts().filter(isRunning), []));
});
