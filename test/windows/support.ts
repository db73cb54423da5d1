import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { isRunning, sandbox } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";

const TIMEOUT_MS = Number(process.env.TEST_PATIENCE_MS ?? 45_000);
const CLI = resolve(process.env.TEST_INSTALLED, "node_modules/@mcp-manager/cli/dist/cli.js");
const resolveTestFile = (name) => join(import.meta.dirname, name);

export const isWine = "WINELOADER" in process.env;

/**
 * Resolves when `check` stops throwing. It replaces `expect.poll`, because these tests don't use
 * vitest.
 */
export async function eventually(check) {
  const deadline = Date.now() + TIMEOUT_MS;
  for (;;) {
    try {
      return check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(20);
  }
}

/** A sandbox for the installed package, with no Git Bash, and with `~/my tools` on its PATH. */
export function windowsBox(t) {
  const box = sandbox();
  const { SystemRoot, ComSpec, PATHEXT } = process.env;
  const managers = [];
  Object.assign(box.env, {
    SystemRoot,
    ComSpec,
    PATHEXT,
    USERPROFILE: box.home,
    APPDATA: box.path("~/AppData/Roaming"),
    LOCALAPPDATA: box.path("~/AppData/Local"),
    TEMP: box.env.TMPDIR,
    ProgramFiles: box.path("~/Programs"),
    // Windows resets ProgramFiles from this one.
    ProgramW6432: box.path("~/Programs"),
    "ProgramFiles(x86)": box.path("~/Programs (x86)"),
    // System32 is left out, since it may hold WSL's bash.exe.
    PATH: [box.path("~/my tools"), dirname(process.execPath)].join(";"),
    NODE_OPTIONS: `--require ${JSON.stringify(resolveTestFile("stand-ins.cjs"))}`,
  });
  t.after(async () => {
    for (const { child, exited } of managers) {
      child.kill();
      await exited;
    }

    // A failed test leaves its servers, and Windows won't delete a folder that is in use.
    if (!t.passed) for (const pid of box.starts().filter(isRunning)) process.kill(pid);
    await eventually(() => box[Symbol.dispose]());
  });

  return Object.assign(box, {
    cli: (...args) => box.run(process.execPath, [CLI, ...args]),
    /** The output of a command that must succeed. */
    async output(...args) {
      const { code, stdout, stderr } = await box.cli(...args);
      assert.equal(code, 0, stdout + stderr);

      return stdout.trim();
    },
    /** A `.cmd` that runs a script with Node, as npm's shims do. */
    shim: (name, script) =>
      box.write(`~/my tools/${name}.cmd`, `@"${process.execPath}" "${script}" %*\r\n`),
    /** The fixture server, behind a shim. */
    shimmed(options = {}) {
      const [script, ...args] = fixture(options).args;
      box.shim("serve", script);
      return { command: "serve", args };
    },
    /**
     * Makes a copy of node.exe. Under some names it imitates another program: see stand-ins.cjs.
     */
    program(name) {
      mkdirSync(dirname(box.path(name)), { recursive: true });
      copyFileSync(process.execPath, box.path(name));
      return box.path(name);
    },
    manager(env = {}) {
      const child = spawn(process.execPath, ["--require", resolveTestFile("host.cjs"), CLI], {
        cwd: box.cwd,
        env: { ...box.env, ...env },
        stdio: ["pipe", "pipe", "pipe", "ipc"],
      });
      let output = "";
      for (const stream of [child.stdout, child.stderr])
        stream.setEncoding("utf8").on("data", (text) => {
          output += text;
        });
      const manager = {
        child,
        exited: once(child, "exit"),
        press: (keys) => child.stdin.write(keys),
        crash: () => child.send("crash"),
        sees: (text) =>
          eventually(() => {
            const seen = stripVTControlCharacters(output);
            assert.ok(seen.includes(text), `Never saw ${text} in:\n${seen.slice(-2000)}`);
          }),
      };
      managers.push(manager);
      return manager;
    },
  });
}
