import { describe, expect, test } from "vitest";
import { CLI, isRunning, sandbox } from "../support/sandbox.ts";
import { filesystem, fixture, memory, ROOT } from "../support/servers.ts";
import { expectMouseToWork, runInPty } from "../support/terminal.ts";

const open = (box, options) => runInPty(box, process.execPath, [CLI], options);

function expectRestored({ emulator, output }) {
  expect(emulator.buffer.active.type).toBe("normal");
  expect(emulator.modes).toMatchObject({
    wraparoundMode: true,
    bracketedPasteMode: false,
    mouseTrackingMode: "none",
  });
  expect(output().lastIndexOf("\x1b[?25h")).toBeGreaterThan(output().lastIndexOf("\x1b[?25l"));
}

async function expectProcessesGone(box) {
  await expect.poll(() => box.starts().map(isRunning)).toEqual([false]);
  await expect.poll(() => box.starts("grandchild").map(isRunning)).toEqual([false]);
}

test("the standalone manager runs in a pty, saves an edit and follows a resize", async () => {
  using box = sandbox({ files: filesystem(), memory: memory() });
  await using terminal = open(box);
  await terminal.sees("2 up");
  terminal.press("/", "memory", "enter", "space");
  await terminal.sees("Disabled memory");
  expect(box.json().mcpServers.memory.enabled).toBe(false);

  terminal.resize(140, 30);
  await terminal.sees("│ memory · disabled");
  terminal.press("q");
  expect(await terminal.exited).toMatchObject({ exitCode: 0 });
  expectRestored(terminal);
});

test("the wheel and clicks work, and M leaves the mouse to the terminal", async () => {
  using box = sandbox({ alpha: fixture(), beta: fixture() });
  await using terminal = open(box);
  await terminal.sees("2 up");
  await expectMouseToWork(terminal);
  terminal.press("M");
  await terminal.until(() => !terminal.hasMouse());
});

test("--cached starts no server until C checks them all", async () => {
  using box = sandbox({ alpha: fixture({}, { lifecycle: "eager" }), beta: fixture() });
  await using terminal = runInPty(box, process.execPath, [CLI, "--cached"]);
  await terminal.sees("◌ beta idle");
  terminal.press("x", "d");
  await terminal.sees("u undo");
  expect(box.starts()).toEqual([]);
  terminal.press("C");
  await terminal.sees("2 up");
});

test("Ctrl+C quits while a second question is queued", async () => {
  const params = { message: "Which one?", requestedSchema: { type: "object", properties: {} } };
  const requests = Array(2).fill({ method: "elicitation/create", params });
  using box = sandbox({ s: fixture() });
  await using terminal = open(box);
  await terminal.sees("1 up");
  terminal.press("2", "/ask", "enter", "t", "ctrl+r", "ctrl+u");
  terminal.paste(JSON.stringify({ requests }));
  terminal.press("enter", "down", "enter");
  await terminal.sees("start answering");
  terminal.press("ctrl+c");
  expect(await terminal.exited).toMatchObject({ exitCode: 0 });
});

test("NO_COLOR leaves no colour codes", async () => {
  using box = sandbox({ notes: fixture() });
  await using terminal = open(box, { env: { NO_COLOR: "1" } });
  await terminal.sees("● notes connected");
  expect(terminal.output()).not.toMatch(/\[3[0-8]m/);
});

describe("no process remains, and the terminal is restored", () => {
  test.each([
    ["q", (terminal) => terminal.press("q")],
    ["Ctrl+C", (terminal) => terminal.press("ctrl+c")],
    ["SIGTERM", (terminal) => process.kill(terminal.pid, "SIGTERM")],
    ["SIGHUP", (terminal) => process.kill(terminal.pid, "SIGHUP")],
    ["a crash", (terminal) => process.kill(terminal.pid, "SIGUSR2")],
  ])("after %s", async (_, end) => {
    using box = sandbox({ stubborn: fixture({ stubborn: true, grandchild: true }) });
    const crasher = box.write(
      "crash.cjs",
      'process.on("SIGUSR2", () => { throw new Error("planned crash"); });',
    );
    await using terminal = runInPty(box, process.execPath, ["--require", crasher, CLI]);
    await terminal.sees("1 up");
    end(terminal);
    await terminal.exited;
    expectRestored(terminal);
    await expectProcessesGone(box);
  });
});

test("no process remains after SIGKILL", async () => {
  using box = sandbox({ stubborn: fixture({ stubborn: true, grandchild: true }) });
  await using terminal = open(box);
  await terminal.sees("1 up");
  process.kill(terminal.pid, "SIGKILL");
  await expectProcessesGone(box);
});

test("Ctrl+Z gives the shell a sane terminal, and fg brings the manager back", async () => {
  using box = sandbox({ notes: fixture() });
  await using terminal = runInPty(box, "bash", ["--norc", "-i"], { env: { PS1: "ready> " } });
  await terminal.sees("ready>");
  terminal.press(`node ${CLI}`, "enter");
  await terminal.sees("1 up");
  terminal.press("ctrl+z");
  await terminal.sees("Stopped");
  expect(terminal.emulator.buffer.active.type).toBe("normal");
  expect(terminal.emulator.modes).toMatchObject({
    wraparoundMode: true,
    mouseTrackingMode: "none",
  });

  terminal.press("fg", "enter");
  await terminal.sees("1 up");
  await terminal.until(terminal.hasMouse);
  terminal.press("space");
  await terminal.sees("Disabled notes");
  terminal.press("q");
  await terminal.until(() => terminal.text().endsWith("ready> "));
  terminal.press("stty -a | grep -o '.icanon'", "enter");
  await terminal.until(() => /^ icanon/m.test(terminal.screen()));
});

test("E hands the terminal to $EDITOR, and applies what it saved", async () => {
  using box = sandbox({ notes: fixture() });
  const editor = box.write(
    "edit.sh",
    '#!/bin/sh\necho editing; read name; sed "s/notes/$name/" "$1" > new && cat new > "$1"\n',
    { mode: 0o755 },
  );
  await using terminal = open(box, { env: { EDITOR: editor } });
  await terminal.sees("1 up");
  terminal.press("E");
  await terminal.sees("editing");
  expect(terminal.emulator.buffer.active.type).toBe("normal");
  expect(terminal.hasMouse()).toBe(false);
  terminal.press("renamed", "enter");
  await terminal.sees("● renamed connected");
  await terminal.sees("Edited mcp.json in the editor");
  terminal.press("space");
  await terminal.sees("Disabled renamed");
});

test("every key typed in $EDITOR goes to it", async () => {
  using box = sandbox({ notes: fixture() });
  const script = '#!/bin/bash\nfor n in $(seq 12); do echo "want $n."; read -rsn1; done\n';
  await using terminal = open(box, {
    env: { EDITOR: box.write("edit.sh", script, { mode: 0o755 }) },
  });
  await terminal.sees("1 up");
  terminal.press("E");
  for (let key = 1; key <= 12; key++) {
    await terminal.sees(`want ${key}.`);
    terminal.press("space");
  }
  await terminal.sees("● notes connected");
  terminal.press("q");
  expect(await terminal.exited).toMatchObject({ exitCode: 0 });
  expect(box.json().mcpServers.notes.enabled).toBeUndefined();
});

test("the demo opens on the reference servers and a broken one", async () => {
  using box = sandbox();
  await using terminal = runInPty(box, process.execPath, [`${ROOT}/scripts/demo.ts`]);
  await terminal.sees("3 up · 1 needs you");
  terminal.press("q");
  expect(await terminal.exited).toMatchObject({ exitCode: 0 });
});
