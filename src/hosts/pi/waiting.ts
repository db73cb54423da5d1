import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionUIContext } from "@earendil-works/pi-coding-agent";
import type { TUI } from "@earendil-works/pi-tui";
import { printable } from "../../shared/text.ts";
import type { PiModules } from "./modules.ts";

const WIDGET = "mcp-question";
/** Pi has no event for a change to its editor or its focus. */
const POLL_MS = 50;

/** One of Pi's own lists or forms has the keys. Only its editor takes text at a cursor. */
function hasDialog(tui: TUI | undefined): boolean {
  const focused = (
    tui as { getFocusedComponent?(): object | null } | undefined
  )?.getFocusedComponent?.();
  return focused ? !("insertTextAtCursor" in focused) : false;
}

/**
 * Resolves once a question can't take keys that are meant for an unsent message or for one of Pi's dialogs. Until then,
 * a line above the editor says that it is waiting. `isOurs` is true while our own screen has the keys.
 */
export async function waitForKeys(
  ui: ExtensionUIContext,
  { tui: { matchesKey, Text } }: PiModules,
  title: string,
  isOurs: () => boolean,
  signal: AbortSignal | undefined,
): Promise<void> {
  let tui: TUI | undefined;
  let isCalled = false;
  const stopListening = ui.onTerminalInput((data) => {
    isCalled ||= matchesKey(data, "f2");
    return isCalled ? { consume: true } : undefined;
  });
  ui.setWidget(WIDGET, (screen, theme) => {
    tui = screen;
    const how = "It appears once you have sent or cleared what you are typing. F2 shows it now.";
    return new Text(
      `${theme.fg("warning", `A question is waiting: ${printable(title)}`)}\n${theme.fg("muted", how)}`,
      1,
      0,
    );
  });
  const isBusy = (): boolean => !isOurs() && (ui.getEditorText() !== "" || hasDialog(tui));
  try {
    while (!signal?.aborted && !isCalled && isBusy()) await sleep(POLL_MS);
  } finally {
    stopListening();
    ui.setWidget(WIDGET, undefined);
  }
}
