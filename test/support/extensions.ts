// The servers that use the Skills and Tasks extensions.
import { join } from "node:path";
import { ROOT } from "./servers.ts";

/** It offers what `publishSkills` wrote under the same name. With `legacy` "reject", it is stateless only. */
export const skillServer = (name = "docs", more = {}, legacy = "") => ({
  command: process.execPath,
  args: [join(ROOT, "test/fixtures/skills.js"), name, legacy],
  ...more,
});

export const createSkill = (name, body = `The text of ${name}.`, files = {}) => ({
  "SKILL.md": `---\nname: ${name}\ndescription: Explains ${name}.\n---\n${body}\n`,
  ...files,
});

export const publishSkills = (box, skills, { server = "docs", ...more } = {}) =>
  box.write(`~/${server}.skills.json`, { skills, ...more });

/** Each line is "start", or "read" and an address. */
export const readSkillLog = (box, server = "docs") => box.lines(`~/${server}.log`);

/** With `legacy` "serve", it takes `initialize` too. */
export const taskServer = (more = {}, legacy = "reject") => ({
  command: process.execPath,
  args: [join(ROOT, "test/fixtures/tasks.js"), "stdio", legacy],
  ...more,
});

/** A task of the tool `wait`, which runs until the test finishes it. */
export const createWaitingTask = (box, more = {}) => ({
  args: { log: box.path("~/task.log"), until: box.path("~/task.done"), ...more },
  events: () => box.lines("~/task.log"),
  finish: () => box.write("~/task.done", ""),
});
