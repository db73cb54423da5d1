import pty from "@lydell/node-pty";
import xterm from "@xterm/headless";
import { clickOn, encodeKey, encodePaste, findScreenRow, removeBoxSides, wheel } from "./keys.ts";

const TIMEOUT_MS = Number(process.env.TEST_PATIENCE_MS ?? 45_000);

/** A program in a real pty, with a terminal emulator reading its screen. */
export function runInPty(box, command, args, { columns = 80, rows = 24, env = {} } = {}) {
  const emulator = new xterm.Terminal({ cols: columns, rows, allowProposedApi: true });
  const child = pty.spawn(command, args, {
    cwd: box.cwd,
    env: { ...box.env, ...env },
    cols: columns,
    rows,
  });

  const watchers = new Set();
  let output = "";
  child.onData((data) => {
    output += data;
    emulator.write(data, () => {
      for (const watcher of watchers) watcher();
    });
  });
  emulator.onData((data) => child.write(data));
  const exited = new Promise((done) =>
    child.onExit((exit) => emulator.write("", () => done(exit))),
  );

  const terminal = {
    pid: child.pid,
    emulator,
    exited,
    output: () => output,
    hasMouse: () => emulator.modes.mouseTrackingMode !== "none",
    screen() {
      const { active } = emulator.buffer;
      return Array.from({ length: emulator.rows }, (_, row) =>
        active.getLine(active.baseY + row)?.translateToString(true),
      ).join("\n");
    },
    text: () => removeBoxSides(terminal.screen()).replace(/\s+/g, " "),
    row: (name) => findScreenRow(terminal.screen(), name),
    /** Resolves as soon as `condition` is true. After the timeout, it fails with the text of the screen. */
    until(condition, description = String(condition)) {
      return new Promise((resolve, reject) => {
        const timer = setTimeout(
          () => reject(new Error(`Never saw ${description} in:\n${terminal.screen()}`)),
          TIMEOUT_MS,
        );
        const check = () => {
          if (!condition()) return;
          clearTimeout(timer);
          watchers.delete(check);
          resolve();
        };
        watchers.add(check);
        check();
      });
    },
    sees: (text) => terminal.until(() => terminal.text().includes(text), text),
    gone: (text) => terminal.until(() => !terminal.text().includes(text), `the end of ${text}`),
    press(...keys) {
      for (const key of keys) child.write(encodeKey(key));
    },
    paste: (text) => child.write(encodePaste(text)),
    resize(width, height) {
      emulator.resize(width, height);
      child.resize(width, height);
    },
    async [Symbol.asyncDispose]() {
      child.kill("SIGKILL");
      await exited;
      emulator.dispose();
    },
  };
  return terminal;
}

/** Clicks and scrolls in a manager that lists `alpha` and `beta`, and checks that the screen responds. */
export async function expectMouseToWork(terminal) {
  await terminal.until(terminal.hasMouse);
  terminal.press(clickOn(terminal.screen(), "beta"));
  await terminal.sees(">● beta");
  terminal.press(wheel("up"));
  await terminal.sees(">● alpha");
  terminal.press(clickOn(terminal.screen(), "2 Tools"));
  await terminal.sees("[2 Tools]");
}
