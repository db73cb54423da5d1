// Makes 10,000 calls across 12 servers, by hand, as a model that must ask, through `serve` and in a shell session.
// Some are judged by argument rules, and some become tasks. All the while, it disrupts the servers.

import assert from "node:assert/strict";
import { appendFileSync, readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { mountInMemory } from "../components/mounts/memory.tsx";
import { createTerminalPaint } from "../components/mounts/paint.ts";
import { Endpoint } from "../src/hosts/serve/endpoint.ts";
import { listen } from "../src/hosts/serve/http.ts";
import { Hub } from "../src/hosts/serve/hub.ts";
import { QuestionRouter } from "../src/hosts/serve/question-router.ts";
import { createHttpHandler } from "../src/hosts/serve/sessions.ts";
import { Controller } from "../src/hosts/tui/controller.ts";
import type { Ask } from "../src/shared/dialog.ts";
import { MB } from "../src/shared/limits.ts";
import { Failure } from "../src/shared/problem.ts";
import { toPlainText } from "../src/shared/text.ts";
import { taskServer } from "../test/support/extensions.ts";
import { httpFixture } from "../test/support/http-server.ts";
import { createTestManager } from "../test/support/manager.ts";
import { isRunning, sandbox } from "../test/support/sandbox.ts";
import { connectHttpClient, REVISIONS } from "../test/support/serve.ts";
import { fixture } from "../test/support/servers.ts";
import { measureLiveData } from "./live-data.ts";
import { listProcessTree } from "./measure.ts";

const CALLS = 10_000;
/** Enough to load every module and fill the logs up to their limit. */
const WARM_UP_CALLS = 20_000;
const CALLERS = 8;
const CALLS_BETWEEN_DISRUPTIONS = 25;
const DATA_SLACK_MB = 3;

let seed = Number(process.env.SEED ?? 1);
function pick<T>(items: T[]): T {
  seed = (seed * 48_271) % 2_147_483_647;

  return items[seed % items.length] as T;
}

const ECHO_ONLY = {
  only: true,
  tools: [
    { name: "echo", inputSchema: { type: "object", properties: { id: {}, isForbidden: {} } } },
  ],
};

using box = sandbox();
using http = await httpFixture(ECHO_ONLY, ({ message, headers }) => {
  http.requests.length = 0;
  if (message.method === "tools/call" && http.sessions.has(headers["mcp-session-id"])) {
    appendFileSync(box.path("~/ran"), `${JSON.stringify(message.params.arguments)}\n`);
  }
});
const names = Array.from({ length: 12 }, (_, at) => `s${at}`);
const local = names.slice(0, 9);
const asking = ["s0", "s1", "s9"];
const createEntry = (name: string, edition: number = 0): object => ({
  ...(local.includes(name)
    ? fixture({ ...ECHO_ONLY, name, record: "ran", edition })
    : { url: `${http.url}?edition=${edition}` }),
  approveTools: asking.includes(name),
  argumentRules: [{ tool: "echo", when: { isForbidden: { is: true } }, access: "refuse" }],
});
const TOP = { profiles: { most: [...names.slice(0, -2), "jobs"] } };
const entries = {
  ...Object.fromEntries(names.map((name) => [name, createEntry(name)])),
  jobs: taskServer(),
};
box.servers(entries, TOP);

const ownProcesses = listProcessTree(process.pid).length;
const manager = createTestManager(box);
manager.start("all");

/** `serve` runs in this process, so that its heap is measured too, on a manager of its own. */
const questionRouter = new QuestionRouter({ elicitation: { form: {} } });
const servingManager = createTestManager(box, { relay: questionRouter });
servingManager.start("all");
const hub = new Hub(servingManager, questionRouter, { isAllDirect: false, isShared: true });
const url = await listen(0, "token", createHttpHandler(new Endpoint(hub, questionRouter)));

/** The user refuses every third call that asks. */
const isRefused = (id: number): boolean => id % 3 === 0;
const readCallId = (question: string): number =>
  Number(/^id: (\d+)$/m.exec(question)?.[1] ?? assert.fail(question));
const ask: Ask = async (dialog) => ({
  key: "enter",
  value: isRefused(readCallId((dialog.body ?? []).map(toPlainText).join("\n"))) ? "no" : "yes",
  values: {},
});
const elicitation = ({ message }: { message: string }): object => ({
  action: isRefused(readCallId(message)) ? "decline" : "accept",
  content: { allow: "yes" },
});
const newClient = (revision: string) =>
  connectHttpClient(url, "token", { revision, answers: { elicitation } });
const clients = await Promise.all(REVISIONS.map(newClient));

/** As in Pi, one controller serves every opening of the manager. */
const controller = new Controller(manager);
let taskCalls = 0;

const DISRUPTIONS: Record<string, () => unknown> = {
  "killed a server"() {
    const pid = box.starts(pick(local)).at(-1);
    if (listProcessTree(process.pid).some((child) => child.pid === pid))
      process.kill(pid as number, "SIGKILL");
  },
  "expired the HTTP sessions": () => http.sessions.clear(),
  async "edited the file by hand"() {
    const name = pick(names);
    box.servers(Object.assign(entries, { [name]: createEntry(name, seed) }), TOP);
    await manager.applyOutsideChanges();
  },
  async "turned a server off and on"() {
    const name = pick(names);
    await manager.editor.setEnabled(name, false);
    await manager.editor.reverse("undo");
  },
  async "switched the profile and back"() {
    manager.setProfile("most");
    await sleep(20);
    manager.setProfile("all");
  },
  async "had a client come and go"() {
    await using client = await newClient(pick(REVISIONS));
    await client.names();
    await client.transport.terminateSession();
  },
  async "ended the shell session"() {
    await box.cli("session", "end", "soak");
  },
  async "ran a task, and cancelled another"() {
    const stop = new AbortController();
    const onProgress = (): void => stop.abort();
    const cancelled = manager.call(
      "jobs",
      "slow_compute",
      { seconds: 60 },
      { signal: stop.signal, onProgress },
    );

    await assert.rejects(cancelled);
    assert.equal(
      await pick(clients).text("call_tool", {
        tool: "jobs__slow_compute",
        args: { label: "sums" },
      }),
      "Computed sums",
    );
    taskCalls += 2;
  },
  reconnected: () => manager.connection(pick(names)).reconnect(),
  async "opened and closed the manager"() {
    const surroundings = { controller, paint: createTerminalPaint(true) };
    const screen = mountInMemory(surroundings, { onFrame() {}, onError: assert.ifError });
    for (const key of "j2j3v41") {
      screen.input(key);
      await controller.idle();
      await sleep(1);
    }
    screen.repaint();
    assert.match(screen.frame(100, 30).join("\n"), /s11/);
    controller.close();
    await controller.idle();
    screen.unmount();
  },
};

const outcomes = new Map<string, number>();
const count = (what: string): void => void outcomes.set(what, (outcomes.get(what) ?? 0) + 1);
let lastId = 0;

const CALL_ROUTES: Record<string, (server: string, args: { id: number }) => Promise<string>> = {
  "by hand": (server, args) => manager.text(server, "echo", args),
  "as a model": (server, args) => manager.text(server, "echo", args, { kind: "model", ask }),
  async "through serve"(server, args) {
    const { content, isError } = await pick(clients).call("call_tool", {
      tool: `${server}__echo`,
      args,
    });
    if (isError) throw new Failure(content[0].text.split(/[.:] /)[0], "");
    return content[0].text;
  },
};
const refused = new Set<string>();

/** Each needs a process of its own, so they are few. A shell with no terminal can't be asked. */
const isShellCall = (id: number, server: string): boolean =>
  id % 40 === 1 && !asking.includes(server);

async function callInSession(server: string, args: object): Promise<string> {
  const { code, stdout, stderr } = await box.cli(
    "call",
    server,
    "echo",
    JSON.stringify(args),
    "--session",
    "soak",
  );
  if (code !== 0)
    throw new Failure(`in a session, ${stderr.trim().split("\n").at(-1).split(/[.:] /)[0]}`, "");

  return stdout;
}

async function callOnce(): Promise<void> {
  const id = ++lastId;
  const server = pick(names);
  const [route, call] = isShellCall(id, server)
    ? ["in a session", callInSession]
    : pick(Object.entries(CALL_ROUTES));
  const args = id % 11 === 0 ? { id, isForbidden: true } : { id };

  const asks = route !== "by hand" && asking.includes(server);
  const breaksRule = route !== "by hand" && args.isForbidden;
  if (breaksRule || (asks && isRefused(id))) refused.add(JSON.stringify(args));

  try {
    assert.equal(await call(server, args), JSON.stringify(args));
    count(`result ${route}${asks ? ", once approved" : ""}`);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    count(`error: ${error.problem.summary.replace(/\bs\d+/g, "a server").slice(0, 70)}`);
  }
}

async function runCalls(calls: number): Promise<void> {
  const last = lastId + calls;
  let disrupting: Promise<unknown> = Promise.resolve();
  const caller = async (): Promise<void> => {
    while (lastId < last) {
      if (lastId % CALLS_BETWEEN_DISRUPTIONS === 0) {
        const [what, disrupt] = pick(Object.entries(DISRUPTIONS));
        disrupting = disrupting.then(disrupt).then(() => count(what));
        await Promise.all([callOnce(), disrupting]);
      } else {
        await callOnce();
      }
    }
  };
  await Promise.all(Array.from({ length: CALLERS }, caller));
}

/** Measured with every server connected, once idle sockets have closed. */
async function measureFootprint(): Promise<{
  dataMb: number;
  descriptors: number;
  children: number;
}> {
  // The SDK's client keeps a little memory for each request. That is not our leak, so the clients are replaced.
  for (const old of clients.splice(0, 2, ...(await Promise.all(REVISIONS.map(newClient)))))
    await old.close();
  await box.cli("session", "end", "soak");
  await sleep(500);
  for (const item of [manager, servingManager]) await item.connectAll(item.servers());
  await sleep(7000);
  const liveBytes = await measureLiveData();

  return {
    dataMb: Number((liveBytes / MB).toFixed(1)),
    descriptors: readdirSync("/dev/fd").length,
    children: listProcessTree(process.pid).length - ownProcesses,
  };
}

await runCalls(WARM_UP_CALLS);
const before = await measureFootprint();
outcomes.clear();
await runCalls(CALLS);
const after = await measureFootprint();
await Promise.all([...clients, manager, servingManager].map((item) => item.close()));
console.table(Object.fromEntries([...outcomes].sort()));
console.table({ before, after });

const ran = box.lines("~/ran");
assert.equal(new Set(ran).size, ran.length, "A call ran twice");
assert.ok(!ran.some((line) => refused.has(line)), "A refused call ran");
for (const route of ["as a model", "through serve"])
  assert.ok(outcomes.has(`result ${route}, once approved`));
assert.ok(outcomes.has("result in a session"));
assert.ok(outcomes.has("ran a task, and cancelled another"));
assert.ok(!names.flatMap((name) => box.starts(name)).some(isRunning), "A server is still running");

const counted = JSON.parse((await box.cli("usage", "--json")).stdout).reduce(
  (sum: number, { calls }: { calls: number }) => sum + calls,
  0,
);
assert.ok(
  counted >= ran.length && counted <= lastId - refused.size + taskCalls,
  `${counted} calls were counted`,
);
assert.ok(after.dataMb <= before.dataMb + DATA_SLACK_MB, "The data in memory grew");
assert.deepEqual({ ...after, dataMb: 0 }, { ...before, dataMb: 0 });
assert.equal(listProcessTree(process.pid).length, ownProcesses, "A process outlived the manager");
console.log(
  `Of ${lastId} calls, ${ran.length} reached a server, and none twice. ${counted} were counted.`,
);
// The listener of `serve` lasts as long as its process.
box[Symbol.dispose]();
process.exit();
