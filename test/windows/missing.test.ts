import assert from "node:assert/strict";
import { test } from "node:test";
import { fixture } from "../support/servers.ts";
import { windowsBox } from "./support.ts";

const CMD_NOT_FOUND_LINES = [
  "'uvx' is not recognized as an internal or external command,",
  "operable program or batch file.",
];

const CASES = {
  "a name": [() => ({ command: "nothing" }), "nothing isn't on PATH"],
  "a .cmd": [() => ({ command: "nothing.cmd" }), "nothing.cmd isn't on PATH"],
  "a full path": [() => ({ command: "C:\\no\\thing.exe" }), "C:\\no\\thing.exe doesn't exist"],
  "a relative path": [() => ({ command: "bin\\thing" }), "bin\\thing doesn't exist"],
  "a command line": [() => ({ command: "node s.js" }), '"command" holds a whole command line'],
  "behind cmd /c": [
    () => ({ command: process.env.ComSpec, args: ["/c", "nothing"] }),
    "nothing isn't on PATH",
  ],
  "inside a shim": [
    (box) => ({ command: box.write("outer.cmd", "@nothing\r\n") }),
    "nothing isn't on PATH",
  ],
  "from the message of Microsoft's cmd": [
    () => fixture({ stderr: CMD_NOT_FOUND_LINES, exit: 1 }),
    "uvx isn't on PATH",
  ],
  "but not a shim's own failure": [(box) => box.shimmed({ exit: 1 }), "Exited with code 1"],
};

for (const [name, [createEntry, expected]] of Object.entries(CASES)) {
  test(`a missing program is named: ${name}`, async (t) => {
    const box = windowsBox(t);
    box.servers({ s: createEntry(box) });
    const { stdout, code } = await box.cli("doctor");
    assert.ok(stdout.includes(expected), stdout);
    assert.equal(code, 1);
  });
}

test("an untrusted project's program never runs in place of one on PATH", async (t) => {
  const box = windowsBox(t);
  box.servers({ s: box.shimmed(), only: { command: "planted" } });
  for (const name of ["serve", "planted"]) box.write(`${name}.cmd`, "@echo ran> ran.txt\r\n");
  const { stdout } = await box.cli("list");
  assert.match(stdout, /s: connected/);
  assert.match(stdout, /planted isn't on PATH/);
  assert.equal(box.exists("ran.txt"), false);
});
