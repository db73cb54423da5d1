// Our own stored files: those of older releases, and those that are damaged.
import { readdirSync, readFileSync, utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { CANARY, findFilesContaining, STORE, setKey } from "../support/canary.ts";
import { sandbox } from "../support/sandbox.ts";
import { fixture, ROOT } from "../support/servers.ts";

const DATA = "~/.pi/agent/mcp-manager";
const HISTORY = `${DATA}/history.json`;

const createKeyedServer = () => fixture({}, { env: { TOKEN: "${TOKEN}" } });

test("a history and keys that 0.2.0 wrote can be redone and undone", async () => {
  using box = sandbox();
  const readReleasedFile = (name) =>
    readFileSync(`${ROOT}test/fixtures/history-2/${name}.json`, "utf8")
      .replaceAll("ROOT", box.root)
      .replace(/(?<="expires": ?)\d+/g, Date.now() + 3600_000);

  box.trust();
  box.write(box.userFile, readReleasedFile("user"));
  box.write(".pi/mcp.json", readReleasedFile("project"));
  box.write(HISTORY, readReleasedFile("history"));
  box.write(STORE, readReleasedFile("secrets"));

  expect((await box.cli("redo")).stdout).toContain("Redid: Removed docs");

  for (const summary of [
    "Removed docs",
    "Moved db",
    "Moved 1 secret",
    "Disabled notes; Disabled docs",
  ])
    expect((await box.cli("undo")).stdout).toContain(`Undid: ${summary}`);

  expect(box.read()).toBe(readReleasedFile("first"));
  expect(box.exists(".pi/mcp.json")).toBe(false);
  expect((await box.cli("secret", "list")).stdout).toBe("db DB_KEY (~/.pi/agent/mcp.json)\n");
});

test.for([
  ["is damaged", ""],
  ["is damaged", '{"version":3,"actions":[{"id":"a"'],
  ["is damaged", Buffer.from([0x7b, 0xff, 0xfe])],
  ["is from a newer mcp-manager", '{"version":99,"expires":1}'],
])("a history that %s is set aside, and the command goes on", async ([fault, content]) => {
  using box = sandbox({ s: { command: "x" } });
  const original = box.read();
  box.write(HISTORY, content);

  expect((await box.cli("undo")).stderr).toContain(fault);

  const { code, stderr } = await box.cli("disable", "s");
  const setAsideName = readdirSync(box.path(DATA)).find((name) => name.includes("set-aside"));

  expect(code).toBe(0);
  expect(stderr).toContain(`${fault}, so it is now ${box.path(`${DATA}/${setAsideName}`)}`);
  expect(readFileSync(box.path(`${DATA}/${setAsideName}`))).toEqual(Buffer.from(content));

  await box.cli("undo");
  expect(box.read()).toBe(original);
});

test.for(["", "\n", '{"version": 1, "keys": [{"id": "a"'])(
  "a key store that holds only %j is damaged, and the environment's key isn't used",
  async (content) => {
    using box = sandbox({ s: createKeyedServer() });
    box.env.TOKEN = "another-account";
    box.write(STORE, content);

    expect((await box.cli("list")).stdout).toContain("secrets.json is damaged");
    expect((await setKey(box, "s", "TOKEN")).stderr).toContain("secrets.json is damaged");
    expect(box.starts()).toEqual([]);
    expect(box.read(STORE)).toBe(content);
  },
);

test("an empty serve-token is damaged, and an empty trust.json is not written over", async () => {
  using box = sandbox({});
  box.write(`${DATA}/serve-token`, "");
  box.write("~/.pi/agent/trust.json", "");

  expect((await box.cli("serve", "--http")).stderr).toContain("serve-token is damaged");
  expect((await box.cli("trust")).stderr).toContain("trust.json is empty");
});

test("an empty mcp.json is valid, and empty caches are rebuilt", async () => {
  using box = sandbox();
  const { command, args } = fixture();
  box.write(box.userFile, "");

  await box.cli("add", "s", "--", command, ...args);
  await box.cli("list");

  for (const folder of ["cache", "current"])
    for (const name of readdirSync(box.path(`${DATA}/${folder}`)))
      box.write(`${DATA}/${folder}/${name}`, "");

  expect((await box.cli("list")).code).toBe(0);
  expect((await box.cli("list", "--cached")).stdout).toContain("echo");
});

test("temporary files that a crash left behind are removed, and a user's own stay", async () => {
  using box = sandbox({});
  const leftovers = [
    `${STORE}.tmp-0123456789ab.tmp-1798757443abcdef`,
    `${HISTORY}.tmp-1798757443abcdef`,
    `${DATA}/cache/list.json.tmp-01234567-1-01234567`,
    ".mcp.json.tmp-0123456789ab",
  ];

  for (const name of [...leftovers, "notes.json.tmp-0123456789ab"])
    utimesSync(box.write(name, CANARY), 0, 0);
  await box.cli("list", "--cached");

  expect(findFilesContaining(box)).toEqual(["notes.json.tmp-0123456789ab"]);
});

test("a key's length is counted in bytes", async () => {
  using box = sandbox({ s: createKeyedServer() });

  expect((await setKey(box, "s", "TOKEN", "漢".repeat(50_000))).stderr).toContain(
    "longer than 64 KB",
  );
  expect(box.exists(STORE)).toBe(false);

  await setKey(box, "s", "TOKEN", "漢".repeat(21_000));
  expect((await box.cli("list")).code).toBe(0);
});
