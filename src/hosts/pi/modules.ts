import type * as Agent from "@earendil-works/pi-coding-agent";
import type * as Tui from "@earendil-works/pi-tui";
import type { Controller } from "../tui/controller.ts";

/** Pi's own modules, which bin/pi.ts passes in. Importing them from the bundle would load a second copy of Pi. */
export interface PiModules {
  agent: typeof Agent;
  tui: typeof Tui;
}

/** Renders the manager as a component of Pi's terminal interface. */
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

export function isVersionAtLeast(version: string, major: number, minor: number): boolean {
  const [actualMajor = 0, actualMinor = 0] = version.split(".").map(Number);
  return actualMajor > major || (actualMajor === major && actualMinor >= minor);
}

/**
 * Returns a map that lasts as long as Pi's process. A module variable would not last, because Pi loads the extension
 * again for each session and at `/reload`.
 */
export function getProcessWideMap<T>(name: string): Map<string, T> {
  const globals = globalThis as Record<symbol, Map<string, T> | undefined>;
  const key = Symbol.for(`mcp-manager.${name}`);
  globals[key] ??= new Map();
  return globals[key];
}
