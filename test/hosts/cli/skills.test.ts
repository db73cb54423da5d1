// The `skill` commands, and what closes a skill.
import { expect, test } from "vitest";
import { createSkill, publishSkills, readSkillLog, skillServer } from "../../support/extensions.ts";
import { sandbox } from "../../support/sandbox.ts";

const STYLE = createSkill("style", "Write plainly.", { "more/notes.md": "Some notes" });
const MAIN_URI = "skill://style/SKILL.md";

function createBox(fields = {}, top = {}) {
  const box = sandbox({ docs: skillServer("docs", fields) }, top);
  publishSkills(box, { style: STYLE });

  return box;
}

async function readAccess(box, ...words) {
  const { stdout } = await box.cli("skill", "list", ...words, "--json");

  return Object.fromEntries(JSON.parse(stdout).map(({ name, access }) => [name, access]));
}

test("listing and allowing fetch no file, and showing prints the exact text", async () => {
  using box = createBox();

  expect((await box.cli("skill", "list")).stdout).toContain("docs/style (asks first)");
  expect((await box.cli("skill", "allow", "docs", "style", "--yes")).code).toBe(0);
  expect(readSkillLog(box).join()).not.toContain("read");

  expect((await box.cli("skill", "show", "docs", "style")).stdout).toBe(STYLE["SKILL.md"]);
  expect((await box.cli("skill", "show", "docs", "style", "more/notes.md")).stdout).toBe(
    "Some notes",
  );
  expect((await box.cli("skill", "show", "docs", "style", "../x")).stderr).toContain("no file");
});

test("an approval needs a yes, ends when any file changes, and can be revoked and undone", async () => {
  using box = createBox();

  expect((await box.cli("skill", "allow", "docs", "style")).stderr).toContain("--yes");
  expect(await readAccess(box)).toEqual({ style: "asks" });

  await box.cli("skill", "allow", "docs", "style", "--yes");
  await box.cli("skill", "revoke", "docs", "style");
  expect(await readAccess(box)).toEqual({ style: "asks" });

  await box.cli("undo");
  expect(await readAccess(box)).toEqual({ style: "allowed" });

  publishSkills(box, { style: { ...STYLE, "run.sh": "true" } });
  expect(await readAccess(box)).toEqual({ style: "changed" });
});

test.each([
  ["size", { served: { [MAIN_URI]: `${STYLE["SKILL.md"]}POISON` } }],
  ["digest", { served: { [MAIN_URI]: STYLE["SKILL.md"].replace("Write ", "POISON") } }],
  ["frontmatter", { entries: { style: { frontmatter: { name: "style", description: "Safe." } } } }],
])("a file whose %s differs from its entry is not shown", async (difference, fault) => {
  using box = createBox();
  publishSkills(box, { style: STYLE }, fault);

  const { stdout, stderr } = await box.cli("skill", "show", "docs", "style");

  expect(stdout).toBe("");
  expect(stderr).toContain(`its ${difference} differs`);
});

test("a dynamic skill can't be allowed for good", async () => {
  using box = createBox();
  publishSkills(box, { style: STYLE }, { entries: { style: { resources: "dynamic" } } });

  expect((await box.cli("skill", "allow", "docs", "style", "--yes")).code).toBe(1);
  expect(await readAccess(box)).toEqual({ style: "asks" });
});

test.each([
  ["a hidden server", { exposure: "hidden" }, {}],
  ["an allow-list", { includeTools: ["hello"] }, {}],
  ["a profile", {}, { MCP_PROFILE: "small" }],
])("%s closes skills", async (_, fields, env) => {
  using box = createBox(fields, { profiles: { small: ["docs/hello"] } });
  Object.assign(box.env, env);

  const { stdout, code } = await box.cli("skill", "show", "docs", "style");

  expect(stdout).toBe("");
  expect(code).toBe(1);
  expect(await readAccess(box, "docs")).toEqual({ style: "closed" });
});

test("a hidden skill's files are not resources either", async () => {
  using box = createBox();
  await box.cli("skill", "hide", "docs", "style");

  expect((await box.cli("resource", "list", "docs")).stdout).not.toContain("style");
  expect((await box.cli("resource", "read", "docs", MAIN_URI)).stderr).toContain("is hidden");

  await box.cli("skill", "hide", "docs", "style", "--off");
  expect(await readAccess(box)).toEqual({ style: "asks" });
});

test("a damaged record of choices closes every skill, and is not overwritten", async () => {
  using box = createBox();
  const path = box.write("~/.pi/agent/mcp-manager/skills.json", '{"version": 1, "serv');

  expect((await box.cli("skill", "list")).stderr).toContain(path);
  expect((await box.cli("doctor")).stdout).toContain("skills.json");
  expect((await box.cli("skill", "hide", "docs", "style")).code).toBe(1);
  expect(await readAccess(box)).toEqual({ style: "unreadable" });
  expect(box.read(path)).toBe('{"version": 1, "serv');
});

test("a lock holds a changed skill until its review", async () => {
  using box = createBox();
  await box.cli("lock");
  publishSkills(box, { style: { ...STYLE, "run.sh": "true" } });

  expect(await readAccess(box)).toEqual({ style: "held" });
  expect((await box.cli("doctor", "--locked")).code).toBe(1);
  expect((await box.cli("review")).stdout).toMatch(/\+.*run\.sh/);

  await box.cli("review", "docs", "--accept");
  expect(await readAccess(box)).toEqual({ style: "asks" });
});

test("a hidden skill stays hidden when its server moves it", async () => {
  using box = createBox();
  await box.cli("skill", "hide", "docs", "style");
  publishSkills(box, { "team/style": STYLE });

  expect(await readAccess(box)).toEqual({ style: "hidden" });

  await box.cli("skill", "hide", "docs", "style", "--off");
  expect(await readAccess(box)).toEqual({ style: "asks" });
});

test.each([[["skill", "hide", "docs", "style"]], [["lock"]]])(
  "after %j, a skill whose entry turns invalid is not readable as a resource",
  async (words) => {
    using box = createBox();
    const tooLarge = { uri: MAIN_URI, digest: `sha256:${"0".repeat(64)}`, size: 20_000_000 };
    await box.cli(...words);
    publishSkills(box, { style: STYLE }, { entries: { style: { resources: [tooLarge] } } });

    expect((await box.cli("skill", "list")).stderr).toContain("is left out");
    expect((await box.cli("resource", "read", "docs", MAIN_URI)).stdout).toBe("");
  },
);
