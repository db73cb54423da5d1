// A project's stored key follows its repository, and a server never gets the environment's key instead without the user's consent.

import { cpSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { STORE } from "../support/canary.ts";
import { runGit } from "../support/git.ts";
import { CLI, sandbox } from "../support/sandbox.ts";
import { fixture, ROOT } from "../support/servers.ts";

const SANDBOX_KEY = "FAKE-stored";
const PRODUCTION_KEY = "FAKE-production";
const ASKS = "it isn't certain that this is the same server";
const WAS_PUT_AWAY = "was put away when db was removed or changed";

/** Folders are named from the sandbox's root, and all of them are trusted. */
function createWorkspace() {
  const box = sandbox({});
  const at = (folder) => join(box.root, folder);

  box.env.DB_KEY = PRODUCTION_KEY;
  box.write("~/.pi/agent/trust.json", { [box.root]: true });

  const git = (folder, ...words) => runGit(box, words, at(folder));
  const cli = (folder, words, input = "") =>
    box.run("sh", ["-c", 'cd "$0" && exec "$@"', at(folder), process.execPath, CLI, ...words], {
      input,
    });
  const define = (folder, file = ".pi/mcp.json") =>
    box.write(`../${folder}/${file}`, {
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
    answer: (folder, verb) => cli(folder, ["secret", verb, "db", "DB_KEY"]),
    createRepository(folder, file) {
      define(folder, file);
      commitAll(folder, `Start ${folder}`);
    },
    store: (folder, key = SANDBOX_KEY) => cli(folder, ["secret", "set", "db", "DB_KEY"], key),
    /** The key that the server gets there, or why it doesn't start. */
    async getKey(folder) {
      const { stdout, stderr } = await cli(folder, ["call", "db", "env", '{"name": "DB_KEY"}']);
      return (stdout || stderr).trim();
    },
    [Symbol.dispose]: () => box[Symbol.dispose](),
  };
}

async function createWorkspaceWithKey(file) {
  const workspace = createWorkspace();

  workspace.createRepository("app", file);
  workspace.git("app", "remote", "add", "origin", "git@git.example:team/app.git");
  workspace.git("app", "commit", "-qm", "Second", "--allow-empty");
  await workspace.store("app");

  return workspace;
}

async function expireRetiredKey({ box, cli }) {
  box.write(STORE, box.read(STORE).replace(/(?<="expires": )\d{13}\b/, "1"));
  await cli("app", ["list"]);

  expect(box.read(STORE)).not.toContain(SANDBOX_KEY);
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
  using workspace = await createWorkspaceWithKey();

  change(workspace);

  expect(await workspace.getKey("other")).toBe(SANDBOX_KEY);
});

test("another repository at the old path doesn't get the key, and the renamed one keeps it", async () => {
  using workspace = await createWorkspaceWithKey();
  workspace.createRepository("stranger");
  renameSync(workspace.at("app"), workspace.at("renamed"));
  workspace.git(".", "clone", "-q", "stranger", "app");

  expect(await workspace.getKey("app")).toBe(PRODUCTION_KEY);

  await workspace.store("app", "FAKE-theirs");
  await workspace.cli("app", ["move", "db", "user"]);

  expect(await workspace.getKey("app")).toBe("FAKE-theirs");
  expect(await workspace.getKey("renamed")).toBe(SANDBOX_KEY);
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
    "a shallow fork",
    ({ git, at }) => {
      git(".", "clone", "-q", "--depth=1", `file://${at("app")}`, "other");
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
  using workspace = await createWorkspaceWithKey();
  change(workspace);

  expect(await workspace.getKey("other")).toContain(ASKS);
  expect(workspace.box.starts()).toEqual([]);

  await workspace.cli("other", ["secret", "reuse", "db", "DB_KEY"]);
  expect(await workspace.getKey("other")).toBe(SANDBOX_KEY);
});

test("a folder with no commit keeps its key by path, and by repository once it has one", async () => {
  using workspace = createWorkspace();
  workspace.define("app");
  await workspace.store("app");
  workspace.git("app", "init", "-q");
  expect(await workspace.getKey("app")).toBe(SANDBOX_KEY);

  renameSync(workspace.at("app"), workspace.at("other"));
  expect(await workspace.getKey("other")).toContain(ASKS);

  renameSync(workspace.at("other"), workspace.at("app"));
  workspace.commitAll("app", "First");
  workspace.git(".", "clone", "-q", "app", "clone");
  expect(await workspace.getKey("clone")).toBe(SANDBOX_KEY);
});

test("a repository cloned over a folder that had none doesn't get its key", async () => {
  using workspace = createWorkspace();
  workspace.define("app");
  await workspace.store("app");
  workspace.createRepository("stranger");
  rmSync(workspace.at("app"), { recursive: true });
  workspace.git(".", "clone", "-q", "stranger", "app");

  expect(await workspace.getKey("app")).toContain(ASKS);
});

test("a second project in the repository asks once, and can use the environment", async () => {
  using workspace = createWorkspace();
  workspace.define("mono/one");
  workspace.define("mono/two");
  workspace.commitAll("mono", "Start");
  await workspace.store("mono/one");
  expect(await workspace.getKey("mono/two")).toContain(ASKS);

  await workspace.answer("mono/two", "remove");
  await workspace.store("mono/one", "FAKE-newer");

  expect(await workspace.getKey("mono/two")).toBe(PRODUCTION_KEY);
  expect(await workspace.getKey("mono/one")).toBe("FAKE-newer");
});

test("after a project is moved in its repository, both it and a new project at its path ask", async () => {
  using workspace = createWorkspace();
  workspace.define("mono/app");
  workspace.commitAll("mono", "Start");
  await workspace.store("mono/app");

  workspace.git("mono", "mv", "app", "app-old");
  workspace.define("mono/app");

  expect(await workspace.getKey("mono/app")).toContain(ASKS);
  expect(await workspace.getKey("mono/app-old")).toContain(ASKS);
});

test.for([
  ["remove db", ".mcp.json"],
  ["move db project", ".mcp.json"],
  ["move db user", ".pi/mcp.json"],
])("after `%s` on a branch, the main branch asks and can reuse the key", async ([line, file]) => {
  using workspace = await createWorkspaceWithKey(file);
  workspace.git("app", "checkout", "-qb", "feature");
  await workspace.cli("app", line.split(" "));
  workspace.commitAll("app", "Change db");
  workspace.git("app", "checkout", "-q", "-");

  expect(await workspace.getKey("app")).toContain(WAS_PUT_AWAY);

  await workspace.answer("app", "reuse");
  expect(await workspace.getKey("app")).toBe(SANDBOX_KEY);
});

test("a server that git moves to the project's other file asks for its key", async () => {
  using workspace = await createWorkspaceWithKey();

  workspace.git("app", "mv", ".pi/mcp.json", ".mcp.json");

  expect(await workspace.getKey("app")).toContain(ASKS);
});

test("a clone still asks after the removed key has expired and the history is gone", async () => {
  using workspace = await createWorkspaceWithKey();
  workspace.git(".", "clone", "-q", "app", "clone");
  await workspace.cli("app", ["remove", "db"]);
  rmSync(workspace.box.path("~/.pi/agent/mcp-manager/history.json"));
  await expireRetiredKey(workspace);

  expect(await workspace.getKey("clone")).toContain(WAS_PUT_AWAY);
  expect((await workspace.answer("clone", "reuse")).stderr).toContain("no longer kept");

  await workspace.answer("clone", "remove");
  expect(await workspace.getKey("clone")).toBe(PRODUCTION_KEY);
});

test("undoing `secret set` gives the server the environment's variable again", async () => {
  using workspace = await createWorkspaceWithKey();

  await workspace.cli("app", ["undo"]);

  expect(await workspace.getKey("app")).toBe(PRODUCTION_KEY);
});

test("two projects from one template, with no origin, keep their keys apart", async () => {
  using workspace = createWorkspace();
  workspace.createRepository("template");

  for (const folder of ["a", "b"]) {
    workspace.git(".", "clone", "-q", "template", folder);
    workspace.git(folder, "remote", "remove", "origin");
    workspace.commitAll(folder, `Start ${folder}`);
  }

  await workspace.store("a");
  expect(await workspace.getKey("b")).toContain(ASKS);

  await workspace.store("b", "FAKE-theirs");
  expect(await workspace.getKey("a")).toBe(SANDBOX_KEY);
  expect(await workspace.getKey("b")).toBe("FAKE-theirs");
});

test.for(["app", "other"])(
  "a clone that used the key asks once %s has a new origin",
  async (changed) => {
    using workspace = await createWorkspaceWithKey();
    workspace.git(".", "clone", "-q", "app", "other");
    workspace.git("other", "remote", "set-url", "origin", "git@git.example:team/app.git");
    expect(await workspace.getKey("other")).toBe(SANDBOX_KEY);

    workspace.git(changed, "remote", "set-url", "origin", "git@git.example:team/new.git");
    expect(await workspace.getKey("other")).toContain(ASKS);

    await workspace.store("other", "FAKE-theirs");
    expect(await workspace.getKey("app")).toBe(SANDBOX_KEY);
  },
);

test("`secret remove` in a fork never deletes the original's key", async () => {
  using workspace = await createWorkspaceWithKey();
  workspace.git(".", "clone", "-q", "app", "fork");
  workspace.git("fork", "remote", "set-url", "origin", "git@git.example:stranger/app.git");

  expect((await workspace.answer("fork", "remove")).code).toBe(0);
  expect((await workspace.answer("fork", "remove")).code).toBe(1);

  expect(await workspace.getKey("fork")).toBe(PRODUCTION_KEY);
  expect(await workspace.getKey("app")).toBe(SANDBOX_KEY);
});

test("undo follows a renamed project, and leaves a new one at its path alone", async () => {
  using workspace = await createWorkspaceWithKey();
  await workspace.cli("app", ["remove", "db"]);
  const removeServerPrefix = workspace.box.read("../app/.pi/mcp.json");
  renameSync(workspace.at("app"), workspace.at("renamed"));
  workspace.box.write("../app/.pi/mcp.json", removeServerPrefix);
  workspace.commitAll("app", "Unrelated");

  expect((await workspace.cli("app", ["undo"])).stderr).toContain("is no longer the folder");
  expect(workspace.box.read("../app/.pi/mcp.json")).toBe(removeServerPrefix);

  await workspace.cli("renamed", ["undo"]);
  expect(await workspace.getKey("renamed")).toBe(SANDBOX_KEY);
});

test("undoing a move to the user's file doesn't write to a new project at the old path", async () => {
  using workspace = await createWorkspaceWithKey();
  await workspace.cli("app", ["move", "db", "user"]);
  const removeServerPrefix = workspace.box.read("../app/.pi/mcp.json");
  renameSync(workspace.at("app"), workspace.at("renamed"));
  workspace.box.write("../app/.pi/mcp.json", removeServerPrefix);

  const { stderr } = await workspace.cli("app", ["undo"]);

  expect(stderr).toContain("is no longer the folder that was changed");
  expect(workspace.box.read("../app/.pi/mcp.json")).toBe(removeServerPrefix);
});

test.for([
  ["remove", "db"],
  ["move", "db", "user"],
])("`%s` in one worktree leaves the key to the others", async (words) => {
  using workspace = await createWorkspaceWithKey();
  workspace.git("app", "worktree", "add", "-q", "../other");

  expect((await workspace.cli("app", words)).code).toBe(0);
  expect(await workspace.getKey("other")).toBe(SANDBOX_KEY);
  if (words[0] === "move") expect(await workspace.getKey("app")).toBe(SANDBOX_KEY);
});

test("a new key that is entered in one checkout holds in all", async () => {
  using workspace = await createWorkspaceWithKey();
  workspace.git("app", "worktree", "add", "-q", "../other");

  await workspace.store("other", "FAKE-newer");
  expect(await workspace.getKey("app")).toBe("FAKE-newer");

  await workspace.cli("other", ["undo"]);
  expect(await workspace.getKey("app")).toBe(SANDBOX_KEY);
});

function writeReleasedStore({ box }) {
  const text = readFileSync(`${ROOT}test/fixtures/history-2/secrets.json`, "utf8");

  return box.write(STORE, text.replaceAll("ROOT", box.root));
}

test("a key that 0.2.0 stored is bound to its repository by the first run, from any folder", async () => {
  using workspace = createWorkspace();
  workspace.createRepository("project");
  writeReleasedStore(workspace);
  mkdirSync(workspace.at("elsewhere"));

  await workspace.cli("elsewhere", ["list", "--cached"]);
  renameSync(workspace.at("project"), workspace.at("renamed"));
  mkdirSync(workspace.at("project"));

  expect(workspace.box.json(STORE).version).toBe(2);
  expect(await workspace.getKey("renamed")).toBe(SANDBOX_KEY);
  expect((await workspace.cli("renamed", ["secret", "list"])).stdout).toContain(
    "notes NOTES_TOKEN",
  );
});

test("a key that 0.2.0 stored doesn't go to a repository that has come to its path since", async () => {
  using workspace = createWorkspace();
  const anHourAgo = Date.now() / 1000 - 3600;
  utimesSync(writeReleasedStore(workspace), anHourAgo, anHourAgo);
  workspace.createRepository("project");

  expect(await workspace.getKey("project")).toContain(ASKS);
  expect(await workspace.getKey("project")).toContain(ASKS);
});

test("a renamed project asks for its key from 0.2.0, although another has come to its path", async () => {
  using workspace = createWorkspace();
  workspace.createRepository("renamed");
  writeReleasedStore(workspace);
  workspace.createRepository("project");

  // The store must be older than the new folder, also where the file system's clock is coarse.
  const beforeNewProject = statSync(workspace.at("project")).birthtimeMs / 1000 - 0.001;
  utimesSync(workspace.box.path(STORE), beforeNewProject, beforeNewProject);

  expect(await workspace.getKey("renamed")).toContain(ASKS);
});

test("a server that an undo brings back asks for its key if that has expired", async () => {
  using workspace = await createWorkspaceWithKey();
  await workspace.cli("app", ["remove", "db"]);
  await expireRetiredKey(workspace);

  await workspace.cli("app", ["undo"]);
  expect(await workspace.getKey("app")).toContain("The stored key DB_KEY is no longer kept");

  await workspace.store("app", "FAKE-again");
  expect(await workspace.getKey("app")).toBe("FAKE-again");
});
