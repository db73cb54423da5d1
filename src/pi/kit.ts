import type * as Agent from "@earendil-works/pi-coding-agent";
import type * as Tui from "@earendil-works/pi-tui";
import type { Controller } from "../commands/controller.ts";

/** Pi's own modules, handed in by the shim. Importing them from the bundle would load a second copy of Pi. */
export interface Kit {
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
