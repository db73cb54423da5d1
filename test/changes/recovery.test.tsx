// Recovery from a crash when something else, such as a hand edit, happens before the restart.
// test/faults/ tries every command with every fault.
import { chmodSync, linkSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { commit } from "../../src/changes/commit.ts";
import { toEditedConfigFile } from "../../src/changes/context.ts";
import { runWithFault } from "../faults/runner.ts";
import { launch } from "../support/app.tsx";
import { STORE, setKey } from "../support/canary.ts";
import { createTestManager } from "../support/manager.ts";
import { scriptedModel } from "../support/model.ts";
import { rpcPi } from "../support/pi.ts";
import { CLI, sandbox } from "../support/sandbox.ts";

const PROJECT_FILE = ".pi/mcp.json";
const DISABLED_SERVER = { command: "x", enabled: false };

async function createSandboxWithKeyedServer() {
  const box = sandbox({
    s: { ...DISABLED_SERVER, env: { TOKEN: "${TOKEN}" } },
    other: DISABLED_SERVER,
  });

  box.trust();
  box.write(PROJECT_FILE, { mcpServers: { ours: DISABLED_SERVER } });
  await setKey(box, "s", "TOKEN");

  return box;
}

/** The number of the operation that puts the project's file in place. */
const findProjectFileRename = (operations) =>
  1 + operations.findIndex(({ name, file }) => name === "rename" && file.includes(PROJECT_FILE));

/** Kills a move at the first point where the server is in both files. */
async function killMoveHalfway(box) {
  using rehearsal = await createSandboxWithKeyedServer();
  const args = [CLI, "move", "s", "project"];
  const { operations } = await runWithFault(rehearsal, args, {});

  await runWithFault(box, args, { fault: { kind: "kill", at: findProjectFileRename(operations) } });
}

test("an `undo` straight after a crash takes back the interrupted command alone", async () => {
  using box = await createSandboxWithKeyedServer();
  const userText = box.read();
  const projectText = box.read(PROJECT_FILE);
  const storeText = box.read(STORE);

  await killMoveHalfway(box);

  const { stdout, stderr } = await box.cli("undo");

  expect(stderr).toContain("was interrupted, and none of it is saved");
  expect(stdout).toContain("Nothing else was undone");
  expect(box.read()).toBe(userText);
  expect(box.read(PROJECT_FILE)).toBe(projectText);
  expect(box.read(STORE)).toBe(storeText);
});

test("a hand edit elsewhere in the file that was still to be written stays, and the move is taken back", async () => {
  using box = await createSandboxWithKeyedServer();
  const project = box.read(PROJECT_FILE);

  await killMoveHalfway(box);
  const edited = `// Mine\n${box.read()}`;
  box.write(box.userFile, edited);

  expect((await box.cli("list", "--cached")).stderr).toContain(
    `${box.userFile} has been edited since`,
  );
  expect(box.read()).toBe(edited);
  expect(box.read(PROJECT_FILE)).toBe(project);
});

test("a user who finishes the move by hand keeps the server and its key", async () => {
  using box = await createSandboxWithKeyedServer();

  await killMoveHalfway(box);
  box.servers({ other: DISABLED_SERVER, mine: DISABLED_SERVER });

  expect((await box.cli("list", "--cached")).stderr).toContain(
    "whatever part of it was saved stays",
  );
  expect(box.json(PROJECT_FILE).mcpServers).toHaveProperty("s");

  const secrets = JSON.parse((await box.cli("secret", "list", "--json")).stdout);
  expect(secrets.some(({ used }) => used)).toBe(true);
});

test("a hand edit of the file that was already written is left alone", async () => {
  using box = await createSandboxWithKeyedServer();

  await killMoveHalfway(box);
  const edited = `// Mine\n${box.read(PROJECT_FILE)}`;
  box.write(PROJECT_FILE, edited);

  expect((await box.cli("list", "--cached")).stderr).toContain("has been edited since");
  expect(box.read(PROJECT_FILE)).toBe(edited);
  expect(box.json().mcpServers).toHaveProperty("s");
});

test("a file that `git stash -u` changed along with its temporary file doesn't count as written", async () => {
  using box = await createSandboxWithKeyedServer();

  await killMoveHalfway(box);
  const [temporary] = readdirSync(box.path("~/.pi/agent")).filter((name) => name.includes(".tmp-"));
  rmSync(box.path(`~/.pi/agent/${temporary}`));
  box.write(box.userFile, `// Stashed\n${box.read()}`);

  expect((await box.cli("list", "--cached")).stderr).toContain("has been edited since");
  expect(box.json(STORE).keys.map(({ file }) => file)).toContain("~/.pi/agent/mcp.json");
});

test("an `undo` in another folder doesn't take the change before the interrupted one", async () => {
  using box = await createSandboxWithKeyedServer();
  using rehearsal = await createSandboxWithKeyedServer();
  const args = [CLI, "disable", "s", "-l"];
  const { operations } = await runWithFault(rehearsal, args, {});

  await runWithFault(box, args, { fault: { kind: "kill", at: findProjectFileRename(operations) } });
  const keys = box.read(STORE);

  const { stderr } = await box.run("sh", ["-c", `cd "$HOME" && node ${CLI} undo`]);

  expect(stderr).toContain("in the folder where you made that change");
  expect(box.read(STORE)).toBe(keys);
});

test("a manager that is open takes another process's interrupted change back, and says so", async () => {
  using box = await createSandboxWithKeyedServer();
  const project = box.read(PROJECT_FILE);
  await using app = await launch(box, { columns: 140 });

  await killMoveHalfway(box);

  await app.sees("was interrupted");
  expect(box.read(PROJECT_FILE)).toBe(project);
});

test("Pi takes an interrupted change back when it starts, and says so", async () => {
  using box = await createSandboxWithKeyedServer();
  using _model = await scriptedModel(box);
  const project = box.read(PROJECT_FILE);

  await killMoveHalfway(box);

  await using pi = rpcPi(box);
  await pi.turn();

  expect(pi.notices().join()).toContain("was interrupted");
  expect(box.read(PROJECT_FILE)).toBe(project);
});

test.for([
  ["remove", "s"],
  ["move", "s", "project"],
])("%s changes nothing while the key store is read-only", async (words) => {
  using box = await createSandboxWithKeyedServer();
  const before = box.readAllFiles(box.root);
  chmodSync(box.path(STORE), 0o400);

  const { code, stderr } = await box.cli(...words);

  expect(code).toBe(1);
  expect(stderr).toContain("secrets.json is read-only. Nothing was changed.");
  expect(box.readAllFiles(box.root)).toBe(before);
});

test("a move that fails undoes no earlier change, and leaves nothing to redo", async () => {
  using box = await createSandboxWithKeyedServer();

  await box.cli("expose", "other", "hidden", "drop");
  const userText = box.read();
  const projectText = box.read(PROJECT_FILE);
  chmodSync(box.userFile, 0o400);

  expect((await box.cli("move", "s", "project")).code).toBe(1);
  expect((await box.cli("redo")).stderr).toContain("Nothing to redo");
  expect(box.read()).toBe(userText);
  expect(box.read(PROJECT_FILE)).toBe(projectText);
});

test.for([false, true])(
  "a save keeps both edits if another program writes the file meanwhile (hard link: %s)",
  async (isLinked) => {
    using box = sandbox({});
    await using manager = createTestManager(box);

    if (isLinked) linkSync(box.userFile, box.path("twin.json"));

    const original = box.read();
    const file = toEditedConfigFile(manager, manager.targets.user);
    const appendOurs = (shouldInterfere) => {
      const editText = (text) => {
        if (shouldInterfere(text)) writeFileSync(box.userFile, `${text}// theirs\n`);
        return `${text}// ours\n`;
      };

      return commit(manager, [{ summary: "Appended", files: [{ file, editText }] }]);
    };

    await appendOurs((text) => !text.includes("theirs"));
    expect(box.read()).toBe(`${original}// theirs\n// ours\n`);

    await expect(appendOurs(() => true)).rejects.toThrow("keeps changing");
    expect(box.read().match(/ours/g)).toHaveLength(1);
  },
);
