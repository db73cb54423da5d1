import {
  cpSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { CLI, sandbox } from "../../support/sandbox.ts";
import { fixture } from "../../support/servers.ts";

const SECRET = "ghp_0123456789abcdefghijklmnopqrstuvwxyz";

/** Runs `list` once, in a sandbox that has a compile cache of its own. */
async function createWarmSandbox() {
  const box = sandbox({ s: fixture({}, { env: { TOKEN: SECRET } }) });
  box.env.NODE_COMPILE_CACHE = box.path("~/compiled");

  expect((await box.cli("list")).code).toBe(0);

  return box;
}

function listSavedFiles(box) {
  const files = readdirSync(box.env.NODE_COMPILE_CACHE, { recursive: true, withFileTypes: true })
    .filter(({ name }) => name.startsWith("mcp-manager-"))
    .map(({ parentPath, name }) => join(parentPath, name));

  expect(files).not.toEqual([]);

  return files;
}

const readSaveTimes = (box) => listSavedFiles(box).map((file) => statSync(file).mtimeMs);

test("the second run takes the saved code, which is private and holds nothing of the config", async () => {
  using box = await createWarmSandbox();
  const savedAt = readSaveTimes(box);

  expect((await box.cli("list")).code).toBe(0);

  expect(readSaveTimes(box)).toEqual(savedAt);
  expect(box.readAllFiles("~/compiled")).not.toContain(SECRET);
  for (const file of listSavedFiles(box)) expect(statSync(file).mode & 0o077).toBe(0);
});

test.each([
  ["emptied", () => ""],
  ["cut short", (bytes) => bytes.subarray(0, bytes.length >> 1)],
  ["half filled with zeros", (bytes) => bytes.fill(0, bytes.length >> 1)],
])("saved code that was %s is replaced, and the command works", async (_, damage) => {
  using box = await createWarmSandbox();
  const expected = await box.cli("list", "--json");
  const damaged = listSavedFiles(box).map((file) => {
    writeFileSync(file, damage(readFileSync(file)));

    return { file, bytes: readFileSync(file) };
  });

  expect(await box.cli("list", "--json")).toEqual(expected);

  for (const { file, bytes } of damaged) expect(readFileSync(file).equals(bytes)).toBe(false);
});

test("old code is saved again", async () => {
  using box = await createWarmSandbox();
  for (const file of listSavedFiles(box)) utimesSync(file, 0, 0);

  await box.cli("list");

  expect(readSaveTimes(box)).not.toContain(0);
});

test("code that was not used for a week is deleted", async () => {
  using box = await createWarmSandbox();
  const files = listSavedFiles(box);
  for (const file of files) utimesSync(file, 0, 0);

  await box.cli("doctor");

  expect(files.filter(box.exists)).toEqual([]);
});

test("a part that an upgrade has removed gives a message with the next step", async () => {
  using box = sandbox({ s: fixture() });
  const isKept = (path) => !basename(path).startsWith("inspect-");
  cpSync(dirname(CLI), box.path("~/dist"), { recursive: true, filter: isKept });
  box.write("~/package.json", { type: "module" });

  const { stderr } = await box.run(process.execPath, [box.path("~/dist/cli.js"), "doctor"]);

  expect(stderr).toContain("files have changed since it started. Restart");
});

test("a link in the cache doesn't lead a write to another file", async () => {
  using box = await createWarmSandbox();
  const notes = box.write("~/notes.txt", "mine");
  for (const file of listSavedFiles(box)) {
    rmSync(file);
    symlinkSync(notes, file);
  }

  expect((await box.cli("list")).code).toBe(0);
  expect(box.read(notes)).toBe("mine");
});

test("nothing is saved when Node's compile cache is turned off", async () => {
  using box = sandbox({ s: fixture() });
  box.env.NODE_COMPILE_CACHE = box.path("~/compiled");
  box.env.NODE_DISABLE_COMPILE_CACHE = "1";

  expect((await box.cli("list")).code).toBe(0);
  expect(box.exists("~/compiled")).toBe(false);
});
