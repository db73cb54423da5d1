import assert from "node:assert/strict";
import { test } from "node:test";
import { fixture } from "../support/servers.ts";
import { windowsBox } from "./support.ts";

function runValueCommand(box, command) {
  box.servers({ s: fixture({}, { env: { WORD: `!${command}` } }) });
  return box.output("call", "s", "env", '{"name":"WORD"}');
}

test("with no Git Bash, a !command reaches cmd as it is written", async (t) => {
  const box = windowsBox(t);
  assert.equal(await runValueCommand(box, `node -e "console.log('a b')"`), "a b");

  box.shim("say", box.write("~/say.js", "console.log(process.argv[2])"));
  assert.equal(await runValueCommand(box, `"${box.path("~/my tools/say.cmd")}" "c & d"`), "c & d");
});

test("bash is looked for where Pi looks, in its order, and never in the project", async (t) => {
  const box = windowsBox(t);
  box.program("bash.exe");
  box.env.PATH = `.;${box.env.PATH}`;
  box.program("~/my tools/git.exe");
  box.env.TEST_GIT_SHELL = box.path("~/scoop/git/usr/bin/sh.exe").replaceAll("\\", "/");
  const lowestPriorityFirst = [
    "~/my tools/bash.exe",
    "~/scoop/git/bin/bash.exe",
    "~/Programs (x86)/Git/bin/bash.exe",
    "~/Programs/Git/bin/bash.exe",
  ];
  for (const place of lowestPriorityFirst) {
    const bash = box.program(place);
    assert.equal(await runValueCommand(box, 'echo "$A"'), `${bash} read eval -- 'echo "$A"'`);
  }
});
