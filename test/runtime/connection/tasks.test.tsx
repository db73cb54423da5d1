// A call that its server turns into a task still looks like one call.
import { once } from "node:events";
import { expect, test } from "vitest";
import { handler } from "../../fixtures/tasks.js";
import { launch } from "../../support/app.tsx";
import { createWaitingTask, taskServer } from "../../support/extensions.ts";
import { reply, serveHandler } from "../../support/http-server.ts";
import { startTestManager } from "../../support/manager.ts";
import { CLI, sandbox } from "../../support/sandbox.ts";
import { everything } from "../../support/servers.ts";

const countRequests = (server, method) =>
  server.requests.filter(({ message }) => message.method === method).length;

test("a task gives its result, and shows its status as progress", async () => {
  using box = sandbox({ s: taskServer() });
  await using manager = await startTestManager(box);
  const task = createWaitingTask(box);
  const onProgress = ({ message }) => message === "Waiting for the file" && task.finish();

  expect(await manager.call("s", "wait", task.args, { onProgress })).toEqual({
    content: [{ type: "text", text: "The file is there" }],
  });
  expect(task.events()).toEqual(["started"]);
});

test("a server that also takes initialize gives the result of a tool that needs a task", async () => {
  using box = sandbox({ s: taskServer({}, "serve") });
  const task = createWaitingTask(box);
  task.finish();

  const { stdout } = await box.cli("call", "s", "wait", JSON.stringify(task.args));

  expect(stdout).toContain("The file is there");
  expect(task.events()).toEqual(["started"]);
});

test("a tool's error stays a result, and a task's failure is an error", async () => {
  using box = sandbox({ s: taskServer() });
  await using manager = await startTestManager(box);

  expect((await manager.call("s", "failing_job")).isError).toBe(true);
  await expect(manager.call("s", "protocol_error_job")).rejects.toThrow("The worker broke");
  expect(manager.getServerState("s")).toBe("connected");
});

test("each of a task's questions is asked once", async () => {
  const asked = [];
  const ask = async ({ fields: [{ name }] }) => {
    asked.push(name);

    return { key: "enter", values: { [name]: name === "name" ? "Example" : "true" } };
  };
  using box = sandbox({ s: taskServer() });
  await using manager = await startTestManager(box, { ask });

  const answers = JSON.parse(await manager.text("s", "multi_input"));

  expect(answers.name).toEqual({ action: "accept", content: { name: "Example" } });
  expect(asked.toSorted()).toEqual(["confirm", "name"]);
});

test("a working task outlasts the timeout, and is not polled in a tight loop", async () => {
  using server = await serveHandler(handler());
  using box = sandbox({ s: { url: server.url, timeout: 1 } });
  await using manager = await startTestManager(box);
  const task = createWaitingTask(box);

  const result = manager.text("s", "wait", task.args);
  await expect.poll(() => countRequests(server, "tasks/get")).toBeGreaterThan(6);
  task.finish();

  expect(await result).toBe("The file is there");

  const polls = server.requests.filter(({ message }) => message.method === "tasks/get");
  expect(polls[6].at - polls[0].at).toBeGreaterThan(1200);
  expect(polls[0].headers["mcp-name"]).toBe(polls[0].message.params.taskId);
});

test("a task ends with its time to live", async () => {
  using box = sandbox({ s: taskServer() });
  await using manager = await startTestManager(box);
  const task = createWaitingTask(box, { ttlMs: 700 });

  await expect(manager.call("s", "wait", task.args)).rejects.toThrow("did not finish");
});

test("after a dropped connection the polling goes on, and the call is not sent again", async () => {
  const faults = [(response) => response.socket.destroy(), (response) => reply(response, 503)];
  using server = await serveHandler(
    handler(),
    ({ message }, response) => message.method === "tasks/get" && faults.shift()?.(response),
  );
  using box = sandbox({ s: { url: server.url } });
  await using manager = await startTestManager(box);

  expect(await manager.text("s", "slow_compute", { label: "sums" })).toBe("Computed sums");
  expect(faults).toEqual([]);
  expect(countRequests(server, "tools/call")).toBe(1);
});

test("Ctrl+C in `call` cancels a remote task", async () => {
  using server = await serveHandler(handler());
  using box = sandbox({ s: { url: server.url } });
  const task = createWaitingTask(box);

  const child = box.start(process.execPath, [CLI, "call", "s", "wait", JSON.stringify(task.args)]);
  await expect.poll(() => countRequests(server, "tasks/get")).toBeGreaterThan(0);
  child.kill("SIGINT");
  await once(child, "exit");

  expect(task.events()).toEqual(["started", "cancelled"]);
});

test("Ctrl+C in `call` cancels the older kind of task", async () => {
  const { command, args } = everything();
  const logged = { command: "sh", args: ["-c", 'tee "$HOME/sent" | "$0" "$@"', command, ...args] };
  using box = sandbox({ s: logged });

  const words = ["call", "s", "simulate-research-query", "topic=tides"];
  const child = box.start(process.execPath, [CLI, ...words]);
  await expect.poll(() => box.lines("~/sent").join()).toContain("tasks/result");
  child.kill("SIGINT");
  await once(child, "exit");

  expect(box.read("~/sent")).toContain("tasks/cancel");
});

test("the Calls view shows a running task, and cancels it", async () => {
  using box = sandbox({ s: taskServer() });
  await using app = await launch(box, { columns: 100 });
  const task = createWaitingTask(box);
  const failure = app.manager.call("s", "wait", task.args).catch((error) => error.message);

  await app.press("5");
  await expect.poll(app.cursor).toMatch(/s\/wait.* task /);
  await app.press("x");

  expect(await failure).toContain("cancelled the task");
  await expect.poll(task.events).toEqual(["started", "cancelled"]);
  await expect.poll(app.cursor).toContain("cancelled");
});
