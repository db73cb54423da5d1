import { setImmediate } from "node:timers/promises";
import { render, useApp } from "ink";
import type { ReactElement } from "react";
import type { Controller } from "../../src/hosts/tui/controller.ts";
import { App } from "../App.tsx";
import { reportMouse } from "./mouse-reports.ts";
import { createTerminalPaint } from "./paint.ts";

// Terminals and Ink disagree on the width of some scripts. With wrapping off, a line that is too wide is only cut.
const WRAP_OFF = "\x1b[?7l";
const WRAP_ON = "\x1b[?7h";

function copyWithOsc52(text: string): void {
  process.stdout.write(`\x1b]52;c;${Buffer.from(text).toString("base64")}\x07`);
}

/** Sets the terminal modes that Ink doesn't set. Returns a function that resets them. */
function setTerminalModes(controller: Controller): () => void {
  const { stdout } = process;

  stdout.write(WRAP_OFF);
  const stopMouse = reportMouse(controller.ui, (codes) => stdout.write(codes));

  return () => {
    stopMouse();
    stdout.write(WRAP_ON);
  };
}

/** Ink only stops listening. Until the stream is paused, Node takes keys meant for another program. */
async function stopReadingKeys(): Promise<void> {
  await setImmediate();
  process.stdin.pause();
  await setImmediate();
}

/** Stops the whole foreground group, as Ctrl+Z does outside raw mode. Resolves after `fg`. */
async function stopProcessGroup(): Promise<void> {
  process.kill(0, "SIGTSTP");
}

/** Draws the manager on the terminal's alternate screen. Resolves when it is closed and the terminal restored. */
export async function mountInTerminal(
  controller: Controller,
  onFirstFrame: () => void,
): Promise<void> {
  const { stdout, env } = process;
  const surroundings = { controller, paint: createTerminalPaint(!env.NO_COLOR) };
  const updateSize = (): void =>
    controller.ui.setState({ size: { columns: stdout.columns || 80, rows: stdout.rows || 24 } });
  let resetModes = setTerminalModes(controller);

  function Root(): ReactElement {
    const { exit, suspendTerminal } = useApp();
    const lend = (work: () => Promise<void>): Promise<void> =>
      suspendTerminal(async () => {
        resetModes();
        await stopReadingKeys();

        await work().finally(() => {
          resetModes = setTerminalModes(controller);
        });
        updateSize();
      });

    controller.terminal = {
      lend,
      close: () => exit(),
      copy: copyWithOsc52,
      suspend() {
        if (process.platform !== "win32") lend(stopProcessGroup).catch(() => {});
      },
    };

    return <App surroundings={surroundings} />;
  }

  updateSize();
  stdout.on("resize", updateSize);
  process.on("exit", () => resetModes());

  const ink = render(<Root />, {
    alternateScreen: true,
    interactive: true,
    exitOnCtrlC: false,
    patchConsole: false,
    maxFps: 120,
  });
  void ink.waitUntilRenderFlush().then(onFirstFrame, () => {});

  // Reset now: stopping the servers takes a moment, and mouse reports would end up in the shell.
  await ink.waitUntilExit().finally(() => resetModes());
}
