import { setImmediate } from "node:timers/promises";
import { render, useApp } from "ink";
import type { ReactElement } from "react";
import type { Controller } from "../../src/hosts/tui/controller.ts";
import { App } from "../App.tsx";
import { reportMouse } from "./mouse-reports.ts";
import { terminalPaint } from "./paint.ts";

// Terminals and Ink disagree on the width of some scripts. With wrapping off, a line that is too wide is only cut.
const WRAP_OFF = "\x1b[?7l";
const WRAP_ON = "\x1b[?7h";

/** Draws the manager on the terminal's alternate screen. Resolves when it is closed and the terminal restored. */
export async function mountInTerminal(
  controller: Controller,
  onFirstFrame: () => void,
): Promise<void> {
  const { stdout, env } = process;
  const surroundings = { controller, paint: terminalPaint(!env.NO_COLOR) };
  const resize = (): void =>
    controller.ui.setState({ size: { columns: stdout.columns || 80, rows: stdout.rows || 24 } });
  /** Sets the modes that Ink doesn't, and returns what resets them. */
  const takeOver = (): (() => void) => {
    stdout.write(WRAP_OFF);
    const stopMouse = reportMouse(controller.ui, (codes) => stdout.write(codes));
    return () => {
      stopMouse();
      stdout.write(WRAP_ON);
    };
  };
  let restore = takeOver();

  function Root(): ReactElement {
    const { exit, suspendTerminal } = useApp();
    const lend = (work: () => Promise<void>): Promise<void> =>
      suspendTerminal(async () => {
        restore();
        // Ink only stops listening. Until the stream is paused, Node goes on reading keys meant for the other program.
        await setImmediate();
        process.stdin.pause();
        await setImmediate();
        await work().finally(() => {
          restore = takeOver();
        });
        resize();
      });
    controller.terminal = {
      lend,
      close: () => exit(),
      copy: (text) => stdout.write(`\x1b]52;c;${Buffer.from(text).toString("base64")}\x07`),
      // The whole foreground group stops, as it would outside raw mode; `kill` returns once we are continued.
      suspend: () =>
        void (
          process.platform !== "win32" &&
          lend(async () => void process.kill(0, "SIGTSTP")).catch(() => {})
        ),
    };
    return <App surroundings={surroundings} />;
  }

  resize();
  stdout.on("resize", resize);
  process.on("exit", () => restore());
  const ink = render(<Root />, {
    alternateScreen: true,
    interactive: true,
    exitOnCtrlC: false,
    patchConsole: false,
    maxFps: 120,
  });
  void ink.waitUntilRenderFlush().then(onFirstFrame, () => {});
  // Stopping the servers takes a moment, in which the mouse would write to the shell.
  await ink.waitUntilExit().finally(() => restore());
}
