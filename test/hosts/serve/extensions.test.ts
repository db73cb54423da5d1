// Skills and tasks through `serve`, with the official client.
import { SkillsClient } from "@modelcontextprotocol/client/ext/skills";
import { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import { describe, expect, test } from "vitest";
import {
  createSkill,
  createWaitingTask,
  publishSkills,
  skillServer,
  taskServer,
} from "../../support/extensions.ts";
import { sandbox } from "../../support/sandbox.ts";
import { connectToServe, REVISIONS } from "../../support/serve.ts";

const flags = ["--direct"];

describe.each(REVISIONS)("on %s", (revision) => {
  test("two servers' skills with one address stay apart, and verify", async () => {
    using box = sandbox({ a: skillServer("a"), b: skillServer("b", {}, "reject") });
    for (const server of ["a", "b"]) {
      const style = createSkill("style", `From ${server}`, { "more/notes.md": `Notes ${server}` });
      publishSkills(box, { style }, { server });
    }
    await using client = await connectToServe(box, { revision });
    const reader = new SkillsClient(client);

    const { skills } = await reader.list();
    const readAll = (path) =>
      Promise.all(skills.map(async (skill) => (await reader.read(skill, path)).text));

    expect(await readAll()).toEqual([
      expect.stringContaining("From a"),
      expect.stringContaining("From b"),
    ]);
    expect(await readAll("more/notes.md")).toEqual(["Notes a", "Notes b"]);
    expect((await reader.get(skills[1].uri)).skill).toEqual(skills[1]);

    const { resources } = await reader.readDirectory(skills[1].uri.replace("/SKILL.md", ""));
    expect(resources.map(({ name }) => name).sort()).toEqual(["SKILL.md", "more"]);
  });

  test("a hidden skill is not listed, and its files can't be read", async () => {
    using box = sandbox({ docs: skillServer() });
    publishSkills(box, { style: createSkill("style"), deploy: createSkill("deploy") });
    await box.cli("skill", "hide", "docs", "deploy");
    await using client = await connectToServe(box, { revision });
    const reader = new SkillsClient(client);
    const uri = "skill://deploy/SKILL.md";

    expect(JSON.stringify(await reader.list())).not.toContain("deploy");
    expect(JSON.stringify(await client.listResources())).not.toContain("deploy");
    await expect(reader.get(uri)).rejects.toThrow("is hidden");
    await expect(client.readResource({ uri })).rejects.toThrow("is hidden");
  });

  test("a client without the Tasks extension gets the result, and can cancel", async () => {
    using box = sandbox({ s: taskServer() });
    await using client = await connectToServe(box, { revision, flags });
    const task = createWaitingTask(box);

    expect(await client.text("s__slow_compute", { label: "sums" })).toBe("Computed sums");

    const stop = new AbortController();
    const onprogress = () => stop.abort();
    await expect(
      client.call("s__wait", task.args, { signal: stop.signal, onprogress }),
    ).rejects.toThrow();
    await expect.poll(task.events).toEqual(["started", "cancelled"]);
  });
});

describe("a client that declares the Tasks extension", () => {
  async function connect(box) {
    const tasks = new TasksClientExtension();
    const answers = { elicitation: () => ({ action: "accept", content: { confirm: true } }) };
    const options = { revision: REVISIONS[1], flags, answers, extensions: [tasks] };

    return Object.assign(await connectToServe(box, options), { tasks });
  }

  test("gets a task, with its status and its result", async () => {
    using box = sandbox({ s: taskServer() });
    await using client = await connect(box);
    const waiting = createWaitingTask(box);

    const { task } = await client.tasks.callTool({ name: "s__wait", arguments: waiting.args });
    const onUpdate = ({ statusMessage }) =>
      void (statusMessage === "Waiting for the file" && waiting.finish());
    const { result } = await client.tasks.waitFor(task.taskId, { onUpdate });

    expect(result.content).toEqual([{ type: "text", text: "The file is there" }]);
  });

  test("cancels the server's task by cancelling its own", async () => {
    using box = sandbox({ s: taskServer() });
    await using client = await connect(box);
    const waiting = createWaitingTask(box);

    const { task } = await client.tasks.callTool({ name: "s__wait", arguments: waiting.args });
    await client.tasks.cancel(task.taskId);

    expect((await client.tasks.get(task.taskId)).status).toBe("cancelled");
    await expect.poll(waiting.events).toEqual(["started", "cancelled"]);
  });

  test("answers the task's question", async () => {
    using box = sandbox({ s: taskServer() });
    await using client = await connect(box);
    const { tasks } = client;

    const { task } = await tasks.callTool({ name: "s__confirm_delete", arguments: {} });
    await expect.poll(async () => (await tasks.get(task.taskId)).status).toBe("input_required");

    const [key] = Object.keys((await tasks.get(task.taskId)).inputRequests);
    await tasks.update(task.taskId, { [key]: { action: "accept", content: { confirm: true } } });

    expect((await tasks.waitFor(task.taskId)).result.content[0].text).toContain('"confirm":true');
  });
});
