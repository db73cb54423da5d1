// Makes 10,000 calls across 12 servers while killing them, editing the config, and opening and closing the manager.
import assert from "node:assert/strict";
import { appendFileSync, readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { mountInMemory } from "../components/mounts/memory.tsx";
import { terminalPaint } from "../components/mounts/paint.ts";
import { Controller } from "../src/commands/controller.ts";
import { MB } from "../src/model/limits.ts";
import { Failure } from "../src/model/problem.ts";
import { httpFixture } from "../test/support/http-server.ts";
import { managerIn } from "../test/support/manager.ts";
import { sandbox } from "../test/support/sandbox.ts";
import { fixture } from "../test/support/servers.ts";
import { processTree } from "./measure.ts";

const CALLS = 10_000;
/** Enough to load every module and fill the bounded logs, so that what grows afterwards is a leak. */
const WARM_UP_CALLS = 5_000;
const CALLERS = 8;
const CALLS_BETWEEN_UPSETS = 25;
const HEAP_SLACK_MB = 3;

let seed = Number(process.env.SEED ?? 1);
function pick<T>(items: T[]): T {
  seed = (seed * 48_271) % 2_147_483_647;
  return items[seed % items.length] as T;
}

using box = sandbox();
using http = await httpFixture({}, ({ message, headers }) => {
  http.requests.length = 0;
  if (message.method === "tools/call" && http.sessions.has(headers["mcp-session-id"])) {
    appendFileSync(box.path("~/ran"), `${JSON.stringify(message.params.arguments)}\n`);
  }
});
const names = Array.from({ length: 12 }, (_, at) => `s${at}`);
const local = names.slice(0, 9);
const entryFor = (name: string, edition: number = 0): object =>
  local.includes(name)
    ? fixture({ name, record: "ran", edition })
    : { url: `${http.url}?edition=${edition}` };
const entries = Object.fromEntries(names.map((name) => [name, entryFor(name)]));
box.servers(entries);

const ownProcesses = processTree(process.pid).length;
const manager = managerIn(box);
manager.start("all");

const UPSETS: Record<string, () => unknown> = {
  "killed a server"() {
    const pid = box.starts(pick(local)).at(-1);
    if (processTree(process.pid).some((child) => child.pid === pid))
      process.kill(pid as number, "SIGKILL");
  },
  "expired the HTTP sessions": () => http.sessions.clear(),
  async "edited the file by hand"() {
    const name = pick(names);
    box.servers(Object.assign(entries, { [name]: entryFor(name, seed) }));
    await manager.catchUp();
  },
  async "turned a server off and on"() {
    const name = pick(names);
    await manager.editor.setEnabled(name, false);
    await manager.editor.reverse("undo");
  },
  reconnected: () => manager.connection(pick(names)).reconnect(),
  async "opened and closed the manager"() {
    const controller = new Controller(manager);
    const surroundings = { controller, paint: terminalPaint(true) };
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

const tally = new Map<string, number>();
const count = (what: string): void => void tally.set(what, (tally.get(what) ?? 0) + 1);
let lastId = 0;

async function callOnce(): Promise<void> {
  const id = ++lastId;
  try {
    assert.equal(await manager.text(pick(names), "echo", { id }), JSON.stringify({ id }));
    count("result");
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    count(`error: ${error.problem.summary.replace(/\bs\d+/, "The server")}`);
  }
}

async function storm(calls: number): Promise<void> {
  const last = lastId + calls;
  let upsetting: Promise<unknown> = Promise.resolve();
  const caller = async (): Promise<void> => {
    while (lastId < last) {
      if (lastId % CALLS_BETWEEN_UPSETS === 0) {
        const [what, upset] = pick(Object.entries(UPSETS));
        upsetting = upsetting.then(upset).then(() => count(what));
        await Promise.all([callOnce(), upsetting]);
      } else {
        await callOnce();
      }
    }
  };
  await Promise.all(Array.from({ length: CALLERS }, caller));
}

/** Measured with every server connected, once idle sockets have closed. */
async function footprint(): Promise<{ heapMb: number; descriptors: number; children: number }> {
  await sleep(500);
  await manager.connectAll(manager.servers());
  await sleep(7000);
  assert.ok(globalThis.gc, "Run this with `npm run soak`");
  await globalThis.gc({ type: "major", execution: "async", flavor: "last-resort" });
  return {
    heapMb: Number((process.memoryUsage().heapUsed / MB).toFixed(1)),
    descriptors: readdirSync("/dev/fd").length,
    children: processTree(process.pid).length - ownProcesses,
  };
}

await storm(WARM_UP_CALLS);
const before = await footprint();
tally.clear();
await storm(CALLS);
const after = await footprint();
await manager.close();
console.table(Object.fromEntries([...tally].sort()));
console.table({ before, after });

const ran = box.lines("~/ran");
assert.equal(new Set(ran).size, ran.length, "A call ran twice");
assert.ok(after.heapMb <= before.heapMb + HEAP_SLACK_MB, "The heap grew");
assert.deepEqual({ ...after, heapMb: 0 }, { ...before, heapMb: 0 });
assert.equal(processTree(process.pid).length, ownProcesses, "A process outlived the manager");
console.log(`Of ${lastId} calls, ${ran.length} reached a server, and none twice.`);
