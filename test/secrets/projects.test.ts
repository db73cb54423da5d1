// A project's stored key follows its repository, and the environment's key never stands in for it unnoticed.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, renameSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { STORE } from "../support/canary.ts";
import { CLI, sandbox } from "../support/sandbox.ts";
import { fixture, ROOT } from "../support/servers.ts";

const SANDBOX_KEY = "FAKE-stored";
const PRODUCTION_KEY = "FAKE-production";
const ASKS = "it isn't certain that this is the same project";

/** Folders are named from the sandbox's root, and all of them are trusted. */
function world() {
  const box = sandbox({});
  const at = (folder) => join(box.root, folder);
  const identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"];

  box.env.DB_KEY = PRODUCTION_KEY;
  box.write("~/.pi/agent/trust.json", { [box.root]: true });

  const git = (folder, ...words) =>
    execFileSync("git", [...identity, ...words], { cwd: at(folder), env: box.env, stdio: "pipe" });
  const cli = (folder, words, input = "") =>
    box.run("sh", ["-c", 'cd "$0" && exec "$@"', at(folder), process.execPath, CLI, ...words], {
      input,
    });
  const define = (folder) =>
    box.write(`../${folder}/.pi/mcp.json`, {
      mcpServers: { db: fixture({}, { env: { DB_KEY: "${DB_KEY}" } }) },
    });

  function commitAll(folder, message) {
    git(folder, "init", "-q");
    git(folder, "add", "-A");
    git(folder, "commit", "-qm", message, "--allow-empty");
  }

  return {
    box,
    at,
    git,
    cli,
    define,
    commitAll,
    createRepository(folder) {
      define(folder);
      commitAll(folder, `Start ${folder}`);
    },
    store: (folder, key = SANDBOX_KEY) => cli(folder, ["secret", "set", "db", "DB_KEY"], key),
    /** The key that the server gets there, or why it doesn't start. */
    async keyIn(folder) {
      const { stdout, stderr } = await cli(folder, ["call", "db", "env", '{"name": "DB_KEY"}']);
      return (stdout || stderr).trim();
    },
    [Symbol.dispose]: () => box[Symbol.dispose](),
  };
}

async function withStoredKey() {
  const it = world();

  it.createRepository("app");
  it.git("app", "remote", "add", "origin", "git@git.example:team/app.git");
  it.git("app", "commit", "-qm", "Second", "--allow-empty");
  await it.store("app");

  return it;
}

test.for([
  ["renamed", ({ at }) => renameSync(at("app"), at("other"))],
  ["copied", ({ at }) => cpSync(at("app"), at("other"), { recursive: true })],
  ["given a worktree", ({ git }) => git("app", "worktree", "add", "-q", "../other")],
  ["cloned", ({ git }) => git(".", "clone", "-q", "app", "other")],
  [
    "cloned shallowly from its remote, over HTTPS",
    ({ git, at }) => {
      git(".", "clone", "-q", "--depth=1", `file://${at("app")}`, "other");
      git("other", "remote", "set-url", "origin", "https://name:FAKE@git.example/team/app");
    },
  ],
])("the key follows a repository that is %s", async ([, change]) => {
  using it = await withStoredKey();

  change(it);

  expect(await it.keyIn("other")).toBe(SANDBOX_KEY);
});

test("another repository at the old path doesn't get the key, and the renamed one keeps it", async () => {
  using it = await withStoredKey();
  it.createRepository("stranger");
  renameSync(it.at("app"), it.at("renamed"));
  it.git(".", "clone", "-q", "stranger", "app");

  expect(await it.keyIn("app")).toBe(PRODUCTION_KEY);

  await it.store("app", "FAKE-theirs");
  await it.cli("app", ["move", "db", "user"]);

  expect(await it.keyIn("app")).toBe("FAKE-theirs");
  expect(await it.keyIn("renamed")).toBe(SANDBOX_KEY);
});

test.for([
  [
    "a fork",
    ({ git }) => {
      git(".", "clone", "-q", "app", "other");
      git("other", "remote", "set-url", "origin", "git@git.example:stranger/app.git");
    },
  ],
  [
    "a renamed folder whose history is gone",
    ({ at }) => {
      renameSync(at("app"), at("other"));
      rmSync(at("other/.git"), { recursive: true });
    },
  ],
])("%s gets neither key until the user says so", async ([, change]) => {
  using it = await withStoredKey();
  change(it);

  expect(await it.keyIn("other")).toContain(ASKS);
  expect(it.box.starts()).toEqual([]);

  await it.cli("other", ["secret", "reuse", "db", "DB_KEY"]);
  expect(await it.keyIn("other")).toBe(SANDBOX_KEY);
});

test("a folder with no commit keeps its key by path, and by repository once it has one", async () => {
  using it = world();
  it.define("app");
  await it.store("app");
  it.git("app", "init", "-q");
  expect(await it.keyIn("app")).toBe(SANDBOX_KEY);

  renameSync(it.at("app"), it.at("other"));
  expect(await it.keyIn("other")).toContain(ASKS);

  renameSync(it.at("other"), it.at("app"));
  it.commitAll("app", "First");
  it.git(".", "clone", "-q", "app", "clone");
  expect(await it.keyIn("clone")).toBe(SANDBOX_KEY);
});

test("a repository cloned over a folder that had none doesn't get its key", async () => {
  using it = world();
  it.define("app");
  await it.store("app");
  it.createRepository("stranger");
  rmSync(it.at("app"), { recursive: true });
  it.git(".", "clone", "-q", "stranger", "app");

  expect(await it.keyIn("app")).toContain(ASKS);
});

test("two projects in one repository keep their keys apart", async () => {
  using it = world();
  it.define("mono/one");
  it.define("mono/two");
  it.commitAll("mono", "Start");
  await it.store("mono/one");

  expect(await it.keyIn("mono/two")).toBe(PRODUCTION_KEY);

  renameSync(it.at("mono/one"), it.at("mono/first"));
  expect(await it.keyIn("mono/first")).toContain(ASKS);
});

test.for([
  ["remove", "db"],
  ["move", "db", "user"],
])("`%s` in one worktree leaves the key to the others", async (words) => {
  using it = await withStoredKey();
  it.git("app", "worktree", "add", "-q", "../other");

  expect((await it.cli("app", words)).code).toBe(0);
  expect(await it.keyIn("other")).toBe(SANDBOX_KEY);
  if (words[0] === "move") expect(await it.keyIn("app")).toBe(SANDBOX_KEY);
});

test("a new key that is entered in one checkout holds in all", async () => {
  using it = await withStoredKey();
  it.git("app", "worktree", "add", "-q", "../other");

  await it.store("other", "FAKE-newer");
  expect(await it.keyIn("app")).toBe("FAKE-newer");

  await it.cli("other", ["undo"]);
  expect(await it.keyIn("app")).toBe(SANDBOX_KEY);
});

function writeReleasedStore({ box }) {
  const text = readFileSync(`${ROOT}test/fixtures/history-2/secrets.json`, "utf8");

  return box.write(STORE, text.replaceAll("ROOT", box.root));
}

test("a key that 0.2.0 stored is bound to its repository by the first run, from any folder", async () => {
  using it = world();
  it.createRepository("project");
  writeReleasedStore(it);
  mkdirSync(it.at("elsewhere"));

  await it.cli("elsewhere", ["list", "--cached"]);
  renameSync(it.at("project"), it.at("renamed"));
  mkdirSync(it.at("project"));

  expect(it.box.json(STORE).version).toBe(2);
  expect(await it.keyIn("renamed")).toBe(SANDBOX_KEY);
  expect((await it.cli("renamed", ["secret", "list"])).stdout).toContain("notes NOTES_TOKEN");
});

test("a key that 0.2.0 stored doesn't go to a repository that has come to its path since", async () => {
  using it = world();
  const anHourAgo = Date.now() / 1000 - 3600;
  utimesSync(writeReleasedStore(it), anHourAgo, anHourAgo);
  it.createRepository("project");

  expect(await it.keyIn("project")).toContain(ASKS);
  expect(await it.keyIn("project")).toContain(ASKS);
});

test("a server that comes back after its key's day is over asks for the key", async () => {
  using it = await withStoredKey();
  await it.cli("app", ["remove", "db"]);
  it.box.write(STORE, it.box.read(STORE).replace(/(?<="expires": )\d+/, "1"));
  await it.cli("app", ["list"]);
  expect(it.box.read(STORE)).not.toContain(SANDBOX_KEY);

  await it.cli("app", ["undo"]);
  expect(await it.keyIn("app")).toContain("The stored key DB_KEY is no longer kept");

  await it.store("app", "FAKE-again");
  expect(await it.keyIn("app")).toBe("FAKE-again");
});
