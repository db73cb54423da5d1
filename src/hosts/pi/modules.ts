import type * as Agent from "@earendil-works/pi-coding-agent";
import type * as Tui from "@earendil-works/pi-tui";
import type { Controller } from "../tui/controller.ts";

/** Pi's own modules, handed in by the shim. Importing them from the bundle would load a second copy of Pi. */
export interface PiModules {
  agent: typeof Agent;
  tui: typeof Tui;
}

export type Mount = (
  controller: Controller,
  screen: {
    tui: Tui.TUI;
    theme: Agent.Theme;
    keybindings: Agent.KeybindingsManager;
    library: typeof Tui;
    onError(error: unknown): void;
  },
) => Tui.Component;

export function isAtLeast(version: string, major: number, minor: number): boolean {
  const [first = 0, second = 0] = version.split(".").map(Number);
  return first > major || (first === major && second >= minor);
}

/** A map that lasts as long as Pi's process, which loads the extension anew for each session and at `/reload`. */
export function lastingMap<T>(name: string): Map<string, T> {
  const holder = globalThis as Record<symbol, Map<string, T> | undefined>;
  const key = Symbol.for(`mcp-manager.${name}`);
  holder[key] ??= new Map();
  return holder[key];
}
