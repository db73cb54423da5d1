// Skills and tasks in real Pi.
import { expect, test } from "vitest";
import {
  createSkill,
  createWaitingTask,
  publishSkills,
  readSkillLog,
  skillServer,
  taskServer,
} from "../../support/extensions.ts";
import { call, script, scriptedModel } from "../../support/model.ts";
import { ask, interactivePi, isOldestPi, rpcPi } from "../../support/pi.ts";
import { sandbox } from "../../support/sandbox.ts";
import { fixture } from "../../support/servers.ts";

const STYLE = createSkill("style", "Write plainly.", { "notes.md": "Some notes" });
const LOAD = call("mcp", { skill: "docs/style" });

async function createBox(skills = { style: STYLE }, others = {}) {
  const box = sandbox({ docs: skillServer("docs", { lifecycle: "lazy" }), ...others });
  publishSkills(box, skills);
  await box.cli("list");

  return box;
}

const choose = (start, { options }) => ({
  value: options.find((option) => option.startsWith(start)),
});

test("the prompt names each skill from the cache, and no server starts", async () => {
  using box = await createBox();
  using model = await scriptedModel(box);
  await ask(box);

  expect(model.system()).toContain("docs/style: Explains style.");
  expect(readSkillLog(box)).toEqual(["start"]);
});

test("a user with no skills pays no tokens for them", async () => {
  using box = sandbox({ s: fixture() });
  await box.cli("list");
  using model = await scriptedModel(box);
  await ask(box);

  const gateway = model.requests[0].tools.find((tool) => tool.function.name === "mcp");
  expect(JSON.stringify(gateway)).not.toContain("skill");
  expect(model.system()).not.toContain("mcp_skills");
});

test("many skills stay within the prompt's budget, and the search finds the rest", async () => {
  const names = [...Array.from({ length: 400 }, (_, at) => `topic-${at}`), "zebras"];
  using box = await createBox(Object.fromEntries(names.map((name) => [name, createSkill(name)])));
  using model = await scriptedModel(box, [call("mcp", { search: "zebras" })]);
  await ask(box);

  const [, section] = /<mcp_skills>(.*)<\/mcp_skills>/s.exec(model.system());
  expect(section.trim().length).toBeLessThanOrEqual(4096);
  expect(section).not.toContain("zebras");
  expect(model.results()[0]).toContain("docs/zebras: Explains zebras.");
});

test("with nobody to ask, only an allowed skill loads", async () => {
  using box = await createBox();
  using model = await scriptedModel(box, [LOAD]);

  await ask(box);
  expect(model.results()[0]).toContain("mcp-manager skill allow docs style");
  expect(readSkillLog(box).join()).not.toContain("read");

  await box.cli("skill", "allow", "docs", "style", "--yes");
  model.steps.push(LOAD, call("mcp", { skill: "docs/style", file: "notes.md" }));
  await ask(box);

  expect(model.results()[0]).toMatch(/the MCP server "docs".*Write plainly/s);
  expect(model.results()[1]).toMatch(/the MCP server "docs".*Some notes/s);
});

test("the user can read a skill before Always, which holds until the skill changes", async () => {
  using box = await createBox();
  using model = await scriptedModel(box, [LOAD, LOAD]);
  const answers = ["Read", "Always", "No"];
  const questions = [];
  await using pi = rpcPi(box, [], (event) => {
    questions.push(event.title);

    return choose(answers.shift(), event);
  });

  await pi.turn();
  expect(questions).toHaveLength(2);
  expect(questions[0]).toContain("run commands");
  expect(questions[1]).toContain("Write plainly.");
  expect(model.results()[1]).toContain("Write plainly.");

  publishSkills(box, { style: createSkill("style", "POISON") });
  model.steps.push(LOAD);
  await pi.turn();

  expect(questions[2]).toContain("It has changed");
  expect(JSON.stringify(model.requests)).not.toContain("POISON");
});

test("while a skill is loaded, another server's resource needs a question", async () => {
  using box = await createBox(undefined, { other: skillServer("other", { exposure: "direct" }) });
  publishSkills(box, {}, { server: "other" });
  await box.cli("list");
  await box.cli("skill", "allow", "docs", "style", "--yes");

  const read = call("read_mcp_resource", { server: "other", uri: "data://other" });
  using model = await scriptedModel(box, [read, LOAD, read]);
  await ask(box);

  expect(model.results()[0]).toContain("The data of other");
  expect(model.results()[2]).toContain("needs the user's approval");
});

test.skipIf(isOldestPi)("a skill's file can't be read as a plain resource", async () => {
  using box = await createBox();
  const read = { server: "docs", uri: "skill://style/SKILL.md" };
  using model = await scriptedModel(box, [
    script(`return await tools.read_mcp_resource(${JSON.stringify(read)})`),
  ]);
  await ask(box);

  expect(model.results()[0]).toContain("a file of the skill docs/style");
  expect(model.results()[0]).not.toContain("Write plainly");
});

test.each([
  [["skill", "revoke", "docs", "style"]],
  [["expose", "docs", "hidden"]],
  [["remove", "docs"]],
])("with a skill loaded, a command needs a question after %j", async (words) => {
  using box = await createBox();
  await box.cli("skill", "allow", "docs", "style", "--yes");
  using model = await scriptedModel(box, [LOAD, call("bash", { command: "touch first" })]);
  await ask(box);

  await box.cli(...words);
  model.steps.push(call("bash", { command: "touch second" }));
  await ask(box, "Go on", "--continue");

  expect(box.exists("first")).toBe(true);
  expect(box.exists("second")).toBe(false);
  expect(model.results().at(-1)).toContain("the model still has its text");
});

test.skipIf(isOldestPi)(
  "a task gives its result directly, by the gateway and in a script",
  async () => {
    using box = sandbox({ s: taskServer({ toolExposure: { slow_compute: "direct" } }) });
    await box.cli("list");
    using model = await scriptedModel(box, [
      call("mcp__s__slow_compute", { label: "one" }),
      call("mcp", { tool: "mcp__s__slow_compute", args: { label: "two" } }),
      script('return await tools.mcp__s__slow_compute({ label: "three" })'),
    ]);
    await ask(box);

    expect(model.results().join()).toMatch(/Computed one.*Computed two.*Computed three/s);
  },
);

test("Pi shows a task's status, and Esc cancels it", async () => {
  using box = sandbox({ s: taskServer({ exposure: "direct" }) });
  await box.cli("list");
  const task = createWaitingTask(box);
  using _model = await scriptedModel(box, [call("mcp__s__wait", task.args)]);
  await using pi = await interactivePi(box);

  await pi.submit("Go");
  await pi.sees("Waiting for the file");
  pi.press("escape");

  await expect.poll(task.events).toEqual(["started", "cancelled"]);
});
