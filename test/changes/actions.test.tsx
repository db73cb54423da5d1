// `undo` must take back the user's last change, whatever kind it was. If it skipped that change,
// it could lift an earlier restriction by surprise.

import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { commit } from "../../src/changes/commit.ts";
import { preview } from "../../src/changes/preview.ts";
import { planAdd } from "../../src/features/add/add-servers.ts";
import { Editor } from "../../src/hosts/editor.ts";
import { findServerExposure } from "../../src/policy/exposure.ts";
import { db } from "../support/access.ts";
import { launch } from "../support/app.tsx";
import { CANARY, findFilesContaining, readServerVariable, setKey } from "../support/canary.ts";
import { switchToOtherProject } from "../support/import.ts";
import { createTestManager } from "../support/manager.ts";
import { npmRegistry } from "../support/registry.ts";
import { CLI, sandbox } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";

/** The script gets the file's path as $file. */
function setEditorScript(box, script) {
  box.env.EDITOR = box.write("../editor.sh", `#!/bin/sh\nfile=$1\n${script}\n`, { mode: 0o755 });
}

async function createSandboxWithHiddenTool(servers = {}) {
  const box = sandbox({ db: db(), ...servers });
  await box.cli("expose", "db", "hidden", "drop");

  return box;
}

test.for([
  ["adds a comment", 'echo "// mine" >> "$file"'],
  ["breaks the file", `echo "token ${CANARY}" >> "$file"`],
  [
    "saves another file in its place",
    'sed s/hidden/direct/ "$file" > "$file.new"; mv "$file.new" "$file"',
  ],
])("an edit through E that %s is undone and redone by itself", async ([, script]) => {
  using box = await createSandboxWithHiddenTool();
  const hidden = box.read();
  setEditorScript(box, script);
  await using app = await launch(box);

  await app.press("E");
  await app.sees("Edited mcp.json in the editor");
  const edited = box.read();
  expect(edited).not.toBe(hidden);
  expect(JSON.stringify(app.manager.store.getState().changes)).not.toContain(CANARY);

  await app.press("u");
  expect(box.read()).toBe(hidden);

  await box.cli("redo");
  expect(box.read()).toBe(edited);
});

test("undoing an edit through E leaves what another command saved while the editor was open", async () => {
  using box = sandbox({ db: db() });

  setEditorScript(
    box,
    `HOME=${box.home} ${process.execPath} ${CLI} disable db > /dev/null; echo "// mine" >> "$file"`,
  );
  await using app = await launch(box);

  await app.press("E");
  await app.sees("Edited mcp.json in the editor");
  await app.press("u");

  expect(box.json().mcpServers.db.enabled).toBe(false);
});

test("undo after `secret set` brings the old key back", async () => {
  using box = await createSandboxWithHiddenTool({ s: fixture({}, { env: { TOKEN: "${TOKEN}" } }) });
  const hidden = box.read();

  await setKey(box, "s", "TOKEN", "first");
  await setKey(box, "s", "TOKEN", "second");

  await box.cli("undo");

  expect(await readServerVariable(box, "s", "TOKEN")).toBe("first");
  expect(box.read()).toBe(hidden);
});

test("undo after `secret remove` changes nothing, and names what the next undo is for", async () => {
  using box = sandbox({ db: db({ env: { TOKEN: "${TOKEN}" } }) });

  await setKey(box, "db", "TOKEN");
  await box.cli("expose", "db", "hidden", "drop");
  await box.cli("secret", "remove", "db", "TOKEN");
  const hidden = box.read();

  const { code, stderr } = await box.cli("undo");

  expect(code).toBe(1);
  expect(stderr).toContain('The next undo is for "Made db/drop hidden"');
  expect(box.read()).toBe(hidden);
  expect(findFilesContaining(box)).toEqual([]);
  expect((await box.cli("undo")).stdout).toContain("Undid: Made db/drop hidden");
});

test("undo takes trust back, and neither undo nor redo gives it", async () => {
  using box = await createSandboxWithHiddenTool();
  const readTrustDecision = () => box.json("~/.pi/agent/trust.json")[box.cwd];
  box.write("~/.pi/agent/trust.json", {});

  await box.cli("trust");
  await box.cli("undo");
  expect(readTrustDecision()).toBeUndefined();

  expect((await box.cli("redo")).stderr).toContain("only `mcp-manager trust` trusts a project");
  expect(readTrustDecision()).toBeUndefined();

  await box.cli("trust");
  await box.cli("trust", "--revoke");
  expect((await box.cli("undo")).stderr).toContain("only `mcp-manager trust` trusts a project");
  expect(readTrustDecision()).toBe(false);
});

const createRegisteringHost = (config) => ({
  registered: () => [{ name: "ext", config, extensionPath: "ext.ts" }],
});

test("an edit to a registered server is undone by itself, and only in its own session", async () => {
  using box = await createSandboxWithHiddenTool();
  const hidden = box.read();
  await using manager = createTestManager(box, createRegisteringHost(fixture()));

  const isDirect = () => findServerExposure(manager.server("ext").config.policy) === "direct";

  await manager.editor.setExposure("ext", "direct");
  expect(isDirect()).toBe(true);
  expect((await box.cli("undo")).stderr).toContain('The next undo is for "Made db/drop hidden"');

  await manager.editor.reverse("undo");
  expect(isDirect()).toBe(false);
  expect(box.read()).toBe(hidden);
});

test("declining the update of a registered server leaves it as it was", async () => {
  using box = sandbox({});
  using _registry = await npmRegistry(box, { notes: { "1.0.0": {}, "2.0.0": {} } });
  const config = { command: "npx", args: ["-y", "notes@1.0.0"] };
  await using app = await launch(box, { host: createRegisteringHost(config) });

  await app.press("V");
  await app.sees("2.0.0 is out");
  await app.press("enter", "down", "enter");
  await app.sees("Save");
  await app.press("escape");
  await app.sees("ext stays at 1.0.0");

  app.manager.reload();
  expect(app.manager.server("ext").raw).toEqual(config);
});

test("a preview changes nothing", async () => {
  using box = sandbox({ db: db() });
  await using manager = createTestManager(box);
  const before = box.readAllFiles(box.root);
  const entry = { command: "x", env: { TOKEN: CANARY } };

  const { changed } = preview(
    manager,
    planAdd(manager, [{ name: "s", entry }], { isImport: true }),
  );

  expect(changed).toBe(true);
  expect(box.readAllFiles(box.root)).toBe(before);
  expect(manager.connections.startOnlyWhenUsed.size).toBe(0);
});

test("of two undos that were planned together, only one is made", async () => {
  using box = await createSandboxWithHiddenTool();
  await using manager = createTestManager(box);
  const planned = await new Editor(manager).reverse("undo");

  await box.cli("undo");

  await expect(commit(manager, planned)).rejects.toThrow("by another running");
});

test("a change to many servers is undone after a hand edit elsewhere", async () => {
  const names = Array.from({ length: 40 }, (_, index) => `s${index}`);
  using box = sandbox(Object.fromEntries(names.map((name) => [name, { command: name }])));
  const editByHand = (text) =>
    text.replace('"s20": {', '"mine": { "command": "y" },\n    "s20": {');
  const original = box.read();

  await box.cli("disable", "*");
  box.write(box.userFile, editByHand(box.read()));
  await box.cli("undo");

  expect(box.read()).toBe(editByHand(original));
});

async function createSandboxWithKeyedServer() {
  const box = sandbox({ s: fixture({}, { env: { TOKEN: "${TOKEN}" } }), db: db() });

  box.env.TOKEN = "another-account";
  box.trust();

  return box;
}

test("undo takes back the last redo, and redo repeats the last undo", async () => {
  using box = await createSandboxWithKeyedServer();

  await box.cli("add", "-l", "x", "--", "x");
  await box.cli("undo");
  await box.cli("expose", "db", "hidden", "drop");

  await box.cli("redo");
  expect((await box.cli("undo")).stdout).toContain("Undid: Added x");

  await box.cli("undo");
  expect((await box.cli("redo")).stdout).toContain("Redid: Made db/drop hidden");
});

test("a change to a project is redone only there, where its trust is checked", async () => {
  using box = await createSandboxWithKeyedServer();

  await box.cli("move", "s", "project");
  await box.cli("undo");
  await using manager = createTestManager(switchToOtherProject(box));

  await expect(manager.editor.reverse("redo")).rejects.toThrow(`Run it in ${box.cwd}`);
  expect(box.exists(".pi/mcp.json")).toBe(false);
});

test("a replaced key follows its server, for an undo of an earlier change and for `secret remove`", async () => {
  using box = await createSandboxWithKeyedServer();

  await setKey(box, "s", "TOKEN");
  await setKey(box, "s", "TOKEN", "second");
  await box.cli("move", "s", "project");
  await using manager = createTestManager(box);

  await manager.editor.reverse({
    id: box.json("~/.pi/agent/mcp-manager/history.json").actions[1].id,
  });
  expect(await readServerVariable(box, "s", "TOKEN")).toBe(CANARY);

  await box.cli("redo");
  await box.cli("secret", "remove", "s", "TOKEN");
  expect(findFilesContaining(box)).toEqual([]);
});

test("`secret remove` deletes the key that is kept for the undo of a removed server", async () => {
  using box = await createSandboxWithKeyedServer();

  await setKey(box, "s", "TOKEN");
  await box.cli("remove", "s");

  await box.cli("secret", "remove", "s", "TOKEN");

  expect(findFilesContaining(box)).toEqual([]);
});

test("changes that can't be undone don't block the ones before them", async () => {
  using box = await createSandboxWithKeyedServer();
  const original = box.read();
  box.write("~/.pi/agent/trust.json", {});

  await box.cli("disable", "db");
  await setKey(box, "s", "TOKEN", "false");
  for (const words of ["secret remove s TOKEN", "trust", "trust --revoke"])
    await box.cli(...words.split(" "));

  for (let count = 0; count < 4; count++)
    expect((await box.cli("undo")).stderr).toContain("The next undo is for");
  await box.cli("undo");

  expect(box.read()).toBe(original);
});

test("a moved server comes back with its key after its new file was deleted", async () => {
  using box = await createSandboxWithKeyedServer();
  const original = box.read();

  await setKey(box, "s", "TOKEN");
  await box.cli("move", "s", "project");
  rmSync(box.path(".pi"), { recursive: true });

  await box.cli("undo");

  expect(box.read()).toBe(original);
  expect(await readServerVariable(box, "s", "TOKEN")).toBe(CANARY);
});
