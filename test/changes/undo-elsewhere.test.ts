// The user's last change may be in another folder. `undo` must not lift an older restriction in its place.

import { mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { db } from "../support/access.ts";
import { launch } from "../support/app.tsx";
import { readServerVariable, setKey } from "../support/canary.ts";
import { runGit } from "../support/git.ts";
import { createTestManager } from "../support/manager.ts";
import { CLI, sandbox } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";

const HISTORY = "~/.pi/agent/mcp-manager/history.json";
const HIDE = "expose own hidden drop";
const UNDID_HIDE = "Undid: Made own/drop hidden";

/** The repository `project` has the worktree `branch`, and `other` is unrelated. All are trusted. */
function createFolders() {
  const box = sandbox({ own: db() }, { profiles: { work: ["own", "team"] } });
  const at = (folder) => join(box.root, folder);
  const git = (words) => runGit(box, words.split(" "));

  box.write("~/.pi/agent/trust.json", { [box.root]: true });
  box.write(".mcp.json", { mcpServers: { team: fixture({}, { env: { KEY: "${KEY}" } }) } });
  for (const words of ["init -q", "add -A", "commit -qm Start", "worktree add -q ../branch"])
    git(words);
  for (const folder of ["other", "project/src"]) mkdirSync(at(folder));

  return Object.assign(box, {
    at,
    git,
    runIn: (folder, words, input = "") =>
      box.run(process.execPath, [CLI, ...words.split(" ")], { cwd: at(folder), input }),
  });
}

test("a key that was replaced in a worktree comes back with an undo in the main checkout", async () => {
  using box = createFolders();
  await setKey(box, "team", "KEY", "first");
  await box.runIn("project", HIDE);
  const hidden = box.read();
  await box.runIn("branch", "secret set team KEY", "second");

  await box.cli("undo");

  expect(box.read()).toBe(hidden);
  expect(await readServerVariable(box, "team", "KEY")).toBe("first");
});

test.for([
  ["a worktree", "branch", "project"],
  ["the repository's root", "project", "project/src"],
  ["an unrelated project", "other", "project"],
])("undo lifts nothing past a newer change in %s, and says where it is", async (row) => {
  const [, there, here] = row;
  using box = createFolders();
  await box.runIn(here, HIDE);
  const hidden = box.read();
  await box.runIn(there, "disable own -l");

  const { code, stderr } = await box.runIn(here, "undo");

  expect(code).toBe(1);
  expect(stderr).toContain('"Disabled own');
  expect(stderr).toContain(`run \`mcp-manager undo\` in ${box.at(there)}.`);
  expect(box.read()).toBe(hidden);
  expect((await box.runIn(there, "undo")).stdout).toContain("Undid: Disabled own");
  expect((await box.runIn(here, "undo")).stdout).toContain(UNDID_HIDE);
});

test("`u` refuses too, and the Changes view undoes the older change on purpose", async () => {
  using box = createFolders();
  const original = box.read();
  await box.runIn("project", HIDE);
  const hidden = box.read();
  await box.runIn("other", "disable own -l");
  await using app = await launch(box);

  await app.press("u");
  await app.sees("Disabled own");
  expect(box.read()).toBe(hidden);

  await using manager = createTestManager(box);
  await manager.editor.reverse({ id: box.json(HISTORY).actions[0].id });
  expect(box.read()).toBe(original);
});

test("an undo that lifts nothing passes over an unrelated project, and not over a worktree", async () => {
  using box = createFolders();
  await box.runIn("project", "add first -- x");
  await box.runIn("branch", "disable team");
  await box.runIn("project", "add second -- x");
  await box.runIn("other", "disable own -l");

  expect((await box.cli("undo")).stdout).toContain("Undid: Added second");
  expect((await box.cli("undo")).stderr).toContain(`in ${box.at("branch")}.`);
});

test("with no change here, undo names the worktree that has one", async () => {
  using box = createFolders();
  await box.runIn("branch", "disable team");

  expect((await box.cli("undo")).stderr).toContain(`in ${box.at("branch")}.`);
});

test.for(["lock own", "profile save work own"])(
  "`%s` counts as a restriction, although it changes no rule",
  async (words) => {
    using box = createFolders();
    await box.runIn("project", words);
    await box.runIn("other", "disable own -l");

    expect((await box.cli("undo")).stderr).toContain(`in ${box.at("other")}.`);
  },
);

test("redo lifts nothing past a change that was undone later elsewhere", async () => {
  using box = createFolders();
  await box.runIn("project", "disable own");
  await box.runIn("other", "expose own hidden drop -l");
  await box.runIn("project", "enable own");
  await box.runIn("project", "undo");
  await box.runIn("other", "undo");
  const disabled = box.read();

  const { stderr } = await box.cli("redo");

  expect(stderr).toContain(`run \`mcp-manager redo\` in ${box.at("other")}.`);
  expect(box.read()).toBe(disabled);
});

test.for([
  ["removed", "project", "is gone"],
  ["made again", "branch", "is no longer the folder that was changed"],
])("a change in a worktree that was %s stops only one undo", async ([, here, why]) => {
  using box = createFolders();
  await box.runIn("project", HIDE);
  const hidden = box.read();
  await box.runIn("branch", "disable team");
  box.git("worktree remove --force ../branch");
  if (here === "branch") box.git("worktree add -q ../branch branch");

  const { stderr } = await box.runIn(here, "undo");

  expect(stderr).toContain(`${box.at("branch")} ${why}`);
  expect(stderr).toContain('The next undo is for "Made own/drop hidden"');
  expect(box.read()).toBe(hidden);
  expect((await box.runIn(here, "undo")).stdout).toContain(UNDID_HIDE);
});

test.for(["disable own -l", "move own project"])(
  "`%s` can still be undone in a renamed folder, after an undo elsewhere found it gone",
  async (words) => {
    using box = createFolders();
    await box.runIn("project", HIDE);
    await box.runIn("other", words);
    renameSync(box.at("other"), box.at("renamed"));

    expect((await box.cli("undo")).stderr).toContain(`${box.at("other")} is gone`);
    expect((await box.cli("undo", "--dry-run")).stderr).not.toContain("is gone");
    expect((await box.runIn("renamed", "undo")).stdout).toMatch(/Undid: (Disabled|Moved) own/);
  },
);

test("a change that was recorded without its folder is found by its file", async () => {
  using box = createFolders();
  await box.runIn("project", HIDE);
  await box.runIn("other", "disable own -l");
  const { version, actions } = box.json(HISTORY);
  box.write(HISTORY, { version, actions: actions.map(({ madeIn, folderIds, ...rest }) => rest) });

  expect((await box.cli("undo")).stderr).toContain(`in ${box.at("other")}.`);

  rmSync(box.at("other"), { recursive: true });
  expect((await box.cli("undo")).stderr).toContain("is gone");
  expect((await box.cli("undo")).stdout).toContain(UNDID_HIDE);
});

test.for([
  ["hides the tool too", "expose own hidden drop -l", HIDE],
  ["turns the server off too", "disable own -l", "disable own"],
  ["has its own server of that name", "add own -l -- x", HIDE],
])("undo lifts nothing in the user's file although this project %s", async (row) => {
  const [, inProject, forUser] = row;
  using box = createFolders();
  await box.runIn("project", inProject);
  await box.runIn("home", forUser);
  const restricted = box.read();
  await box.runIn("other", "add more -l -- x");

  const { stderr } = await box.runIn("project", "undo");

  expect(stderr).toContain(`in ${box.at("other")}.`);
  expect(box.read()).toBe(restricted);
});
