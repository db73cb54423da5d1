// A change to a trusted project's files frees nothing that the user's own files restrict, until the user accepts it.

import { renameSync, rmSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { commit } from "../../../src/changes/commit.ts";
import { planAccept } from "../../../src/features/review/accept.ts";
import { createProbeTool } from "../../../src/policy/compare.ts";
import { decide } from "../../../src/policy/decide.ts";
import { ACCESSES, isEnabled } from "../../../src/policy/types.ts";
import { runGit } from "../../support/git.ts";
import { createTestManager } from "../../support/manager.ts";
import { CLI, sandbox } from "../../support/sandbox.ts";
import { fixture } from "../../support/servers.ts";
import { readAccess } from "./support.ts";

const TOOLS = ["read", "drop", "purge"];
const db = (rules = {}) => fixture({ only: true, tools: TOOLS }, rules);
const HIDDEN = { toolExposure: { drop: "hidden", purge: "hidden" } };
const OPENS_DROP = { toolExposure: { drop: "direct" } };

const pull = (box, entry, file = ".pi/mcp.json") => box.write(file, { mcpServers: { db: entry } });

async function seenProject(rules) {
  const box = sandbox({ db: db(rules) });
  box.trust();
  await createTestManager(box).close();

  return box;
}

test.each([
  ["an override", OPENS_DROP],
  ["a new definition", db()],
])("%s waits across restarts, until an accept that can be undone", async (_, entry) => {
  using box = await seenProject(HIDDEN);
  pull(box, entry);

  expect((await readAccess(box)).drop).toBe("refuse");
  expect((await box.cli("review")).stdout).toContain(
    "db: The project's files would expose db/drop",
  );

  await box.cli("review", "db", "--accept");
  expect((await readAccess(box)).drop).toBe("allow");

  await box.cli("undo");
  expect((await readAccess(box)).drop).toBe("refuse");
});

test("a server that the user turned off stays off, and `enable` doesn't accept the change unseen", async () => {
  using box = await seenProject({ enabled: false });
  pull(box, { enabled: true });

  expect((await box.cli("list")).stdout).toContain("db: disabled");
  expect((await box.cli("enable", "db", "-l")).stderr).toContain("mcp-manager review db");
  expect(box.starts()).toEqual([]);
});

test("nobody is asked about what the project held at first sight, or what frees only its own rules", async () => {
  using box = sandbox({ db: db(HIDDEN) });
  box.trust();
  pull(box, { ...OPENS_DROP, excludeTools: ["read"] });
  expect((await readAccess(box)).drop).toBe("allow");

  pull(box, OPENS_DROP);

  expect(await readAccess(box)).toEqual({ read: "allow", drop: "allow", purge: "refuse" });
  expect((await box.cli("review")).stderr).toContain("Nothing waits");
});

test("the trust question lists what the project lifts, and trusting accepts it", async () => {
  using box = await seenProject(HIDDEN);
  await box.cli("trust", "--revoke");
  pull(box, OPENS_DROP);

  expect((await box.cli("trust")).stdout).toContain(
    "lifts your restriction: it would expose db/drop",
  );
  expect((await readAccess(box)).drop).toBe("allow");
});

test("the user's own edit and its undo need no review, and accept nobody else's change", async () => {
  using box = await seenProject(HIDDEN);

  await box.cli("expose", "db", "direct", "purge", "-l");
  await box.cli("undo");
  await box.cli("redo");
  expect((await readAccess(box)).purge).toBe("allow");

  pull(box, { toolExposure: { purge: "direct", drop: "direct" } });
  await box.cli("expose", "db", "hidden", "read", "-l");

  expect(await readAccess(box)).toEqual({ read: "refuse", drop: "refuse", purge: "allow" });
});

test("one tool can be accepted by itself", async () => {
  using box = await seenProject(HIDDEN);
  pull(box, db());
  await using manager = createTestManager(box);
  const server = manager.server("db");

  const drop = server.review.filter(({ tool }) => tool === "drop");
  await commit(manager, planAccept(manager.places, server, server.review, drop));

  expect(await readAccess(box)).toEqual({ read: "allow", drop: "allow", purge: "refuse" });
});

/** `explain` starts its output with the decision and a colon. */
async function readDropAccess(box, cwd) {
  const { stdout } = await box.run(process.execPath, [CLI, "explain", "db", "drop"], { cwd });

  return stdout.split(":")[0];
}

test("a new worktree and a renamed folder accept nothing", async () => {
  using box = sandbox({ db: db(HIDDEN) });
  const git = (...words) => runGit(box, words);
  box.write("~/.pi/agent/trust.json", { [box.root]: true });
  git("init");
  await box.cli("list", "--cached");

  pull(box, OPENS_DROP);
  git("add", ".");
  git("commit", "-m", "Open drop");
  git("worktree", "add", "../tree");
  expect(await readDropAccess(box, `${box.root}/tree`)).toBe("refuse");

  renameSync(box.cwd, `${box.root}/renamed`);
  expect(await readDropAccess(box, `${box.root}/renamed`)).toBe("refuse");
});

test("after any change, each tool is at least as restricted as the user or the accepted project had it", async () => {
  const exposure = fc.constantFrom("direct", "hidden");
  const rules = fc.record(
    {
      enabled: fc.boolean(),
      exposure,
      toolExposure: fc.dictionary(fc.constantFrom(...TOOLS, "*", "dr*"), exposure, { maxKeys: 2 }),
      excludeTools: fc.subarray(TOOLS),
      approveTools: fc.subarray(TOOLS),
    },
    { requiredKeys: [] },
  );
  const entry = fc.oneof(rules, rules.map(db));

  const readStrictness = async (box) => {
    await using manager = createTestManager(box);
    const { policy } = manager.server("db").config;
    const rank = (name) =>
      ACCESSES.indexOf(
        decide(policy, { name: "db", tools: [] }, createProbeTool(name, false)).access,
      );

    return [Number(!isEnabled(policy)), ...[...TOOLS, "other"].map(rank)];
  };

  await fc.assert(
    fc.asyncProperty(rules, entry, entry, async (own, accepted, pulled) => {
      using box = sandbox({ db: db(own) });
      const users = await readStrictness(box);

      box.trust();
      pull(box, accepted);
      const before = await readStrictness(box);

      pull(box, pulled);
      const after = await readStrictness(box);

      for (const [index, strictness] of after.entries())
        expect(strictness).toBeGreaterThanOrEqual(Math.min(users[index], before[index]));
    }),
    { seed: 31, numRuns: Number(process.env.TEST_RUNS ?? 150) },
  );
});

test("a config that a pull adds to another folder of the repository waits too", async () => {
  using box = sandbox({ db: db(HIDDEN) });
  box.write(".git/HEAD", "ref: refs/heads/main\n");
  box.trust();
  await createTestManager(box).close();

  pull(box, OPENS_DROP, "sub/.pi/mcp.json");
  const { stderr } = await box.run(process.execPath, [CLI, "call", "db", "drop"], {
    cwd: box.path("sub"),
  });

  expect(stderr).toContain("is hidden");
});

test.each([
  ["a worktree, for another worktree", "../first", "../second"],
  ["a worktree, for the main checkout", "../first", "."],
  ["a subfolder, for the top folder", "sub", "."],
  ["a bare clone's worktree, for another", "../bare-first", "../bare-second"],
])("using %s, makes the repository known", async (_, used, changed) => {
  using box = sandbox({ db: db(HIDDEN) });
  const git = (...words) => runGit(box, words);
  box.write("~/.pi/agent/trust.json", { [box.root]: true });
  box.write("sub/README.md", "");
  git("init");
  git("commit", "--allow-empty", "-m", "Start");
  git("clone", "--bare", ".", "../bare");
  for (const name of ["first", "second"]) {
    git("worktree", "add", `../${name}`);
    git("-C", "../bare", "worktree", "add", `../bare-${name}`);
  }
  await readDropAccess(box, box.path(used));

  pull(box, OPENS_DROP, `${changed}/.pi/mcp.json`);

  expect(await readDropAccess(box, box.path(changed))).toBe("refuse");
});

test("a project lifts nothing while its rules can't be recorded, since a pull would go unnoticed", async () => {
  using box = sandbox({ db: db(HIDDEN) });
  const obstacle = box.write("~/.pi/agent/mcp-manager/accepted", "A file where the folder belongs");
  box.trust();
  await using manager = createTestManager(box);

  pull(box, OPENS_DROP);
  expect((await readAccess(box)).drop).toBe("refuse");

  rmSync(obstacle);
  manager.reload();
  expect((await readAccess(box)).drop).toBe("refuse");

  await box.cli("review", "db", "--accept");
  expect((await readAccess(box)).drop).toBe("allow");
});
