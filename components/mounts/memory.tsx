import { EventEmitter } from "node:events";
import { render } from "ink";
import { App } from "../App.tsx";
import type { Surroundings } from "../context.ts";
import { forInk } from "../keys.ts";

/** The manager drawn into memory, for a host that owns the terminal itself. */
export interface MemoryScreen {
  /** The current frame at this size. */
  frame(columns: number, rows: number): string[];
  input(data: string): void;
  /** Draws again with the same state, as after a change of theme. */
  repaint(): void;
  unmount(): void;
}

export function mountInMemory(
  surroundings: Surroundings,
  events: { onFrame(): void; onError(error: unknown): void },
): MemoryScreen {
  const { ui } = surroundings.controller;
  const typed: string[] = [];
  let last = "";
  const write = (frame: string, done?: unknown): boolean => {
    if (typeof done === "function") done();
    if (frame === "" || frame === last) return true;
    last = frame;
    events.onFrame();
    return true;
  };
  const ignore = (): void => {};
  const stdout = Object.assign(new EventEmitter(), { isTTY: false, ...ui.getState().size, write });
  const stdin = Object.assign(new EventEmitter(), {
    isTTY: true,
    read: () => typed.shift() ?? null,
    setRawMode: ignore,
    setEncoding: ignore,
    ref: ignore,
    unref: ignore,
  });
  let current = surroundings;
  // In debug mode, each write is one whole frame.
  const streams = { stdout, stdin } as unknown as {
    stdout: NodeJS.WriteStream;
    stdin: NodeJS.ReadStream;
  };
  const ink = render(<App surroundings={current} />, {
    ...streams,
    debug: true,
    interactive: true,
    patchConsole: false,
    exitOnCtrlC: false,
  });
  ink.waitUntilExit().catch(events.onError);
  const redraw = (): void => ink.rerender(<App surroundings={current} />);

  return {
    frame(columns, rows) {
      if (columns !== stdout.columns || rows !== stdout.rows) {
        Object.assign(stdout, { columns, rows });
        ui.setState({ size: { columns, rows } });
        redraw();
      }
      return last.split("\n").slice(0, rows);
    },
    input(data) {
      typed.push(forInk(data));
      stdin.emit("readable");
      stdin.emit("data", data);
    },
    repaint() {
      current = { ...current };
      redraw();
    },
    unmount: () => ink.unmount(),
  };
}
