import { EventEmitter } from "node:events";
import { render } from "ink";
import { App } from "../App.tsx";
import type { AppEnvironment } from "../context.ts";
import { toKittyEncoding } from "../keys.ts";

/** The manager drawn into memory, for a host that owns the terminal itself. */
export interface MemoryScreen {
  /** The current frame at this size. */
  frame(columns: number, rows: number): string[];
  input(data: string): void;
  /** Draws again with the same state, as after a change of theme. */
  repaint(): void;
  unmount(): void;
}

const doNothing = (): void => {};

/** A stand-in for a terminal's input, from which Ink reads whatever is put in `pending`. */
function createStdin(pending: string[]): EventEmitter {
  return Object.assign(new EventEmitter(), {
    isTTY: true,
    read: () => pending.shift() ?? null,
    setRawMode: doNothing,
    setEncoding: doNothing,
    ref: doNothing,
    unref: doNothing,
  });
}

export function mountInMemory(
  surroundings: AppEnvironment,
  events: { onFrame(): void; onError(error: unknown): void },
): MemoryScreen {
  const { ui } = surroundings.controller;
  const pendingInput: string[] = [];
  let lastFrame = "";
  let currentSurroundings = surroundings;

  const write = (frame: string, callback?: unknown): boolean => {
    if (typeof callback === "function") callback();
    if (frame === "" || frame === lastFrame) return true;

    lastFrame = frame;
    events.onFrame();

    return true;
  };
  const stdout = Object.assign(new EventEmitter(), { isTTY: false, ...ui.getState().size, write });
  const stdin = createStdin(pendingInput);

  const ink = render(<App surroundings={currentSurroundings} />, {
    stdout: stdout as unknown as NodeJS.WriteStream,
    stdin: stdin as NodeJS.ReadStream,
    // In debug mode, each write is one whole frame.
    debug: true,
    interactive: true,
    patchConsole: false,
    exitOnCtrlC: false,
  });
  const redraw = (): void => ink.rerender(<App surroundings={currentSurroundings} />);

  ink.waitUntilExit().catch(events.onError);

  return {
    frame(columns, rows) {
      if (columns !== stdout.columns || rows !== stdout.rows) {
        Object.assign(stdout, { columns, rows });
        ui.setState({ size: { columns, rows } });
        redraw();
      }

      return lastFrame.split("\n").slice(0, rows);
    },
    input(data) {
      pendingInput.push(toKittyEncoding(data));
      // Ink listens for "readable", and `useMouse` for "data".
      stdin.emit("readable");
      stdin.emit("data", data);
    },
    repaint() {
      // A new context value makes every component draw again.
      currentSurroundings = { ...currentSurroundings };
      redraw();
    },
    unmount: () => ink.unmount(),
  };
}
