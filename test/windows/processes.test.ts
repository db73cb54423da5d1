import assert from "node:assert/strict";
import { test } from "node:test";
import { isRunning } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";
import { eventually, windowsBox } from "./support.ts";

const stubborn = { stubborn: true };
const ENDINGS = {
  quits: [(manager) => manager.press("q"), (box) => box.shimmed(stubborn), 0],
  crashes: [(manager) => manager.crash(), (box) => box.shimmed(stubborn), 1],
  // None of our code runs after a kill, so a server behind a shim must exit when its input closes.
  "is killed": [(manager) => manager.child.kill(), (box) => box.shimmed(), null],
};

for (const [ending, [end, behindShim, code]] of Object.entries(ENDINGS)) {
  test(`servers end when the host ${ending}`, async (t) => {
    const box = windowsBox(t);
    box.servers({ plain: fixture(stubborn), a: behindShim(box), b: behindShim(box) });
    const manager = box.manager();
    await manager.sees("3 up");
    assert.equal(box.starts().filter(isRunning).length, 3);

    end(manager);
    await eventually(() => assert.deepEqual(box.starts().filter(isRunning), []));
    assert.equal((await manager.exited)[0], code);
  });
}
