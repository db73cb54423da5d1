import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionUIContext } from "@earendil-works/pi-coding-agent";
import type { TUI } from "@earendil-works/pi-tui";
import { toPrintable } from "../../shared/text.ts";
import type { PiModules } from "./modules.ts";

const WIDGET = "mcp-question";
/** Pi has no event for a change to its editor's text or to the focus, so we poll. */
const POLL_MS = 50;

/** Whether one of Pi's own lists or forms has the focus. Of Pi's components, only the editor has `insertTextAtCursor`. */
function isPiDialogFocused(tui: TUI | undefined): boolean {
  const focused = (
    tui as { getFocusedComponent?(): object | null } | undefined
  )?.getFocusedComponent?.();
  return focused ? !("insertTextAtCursor" in focused) : false;
}

/**
 * Waits until the user isn't typing a message or using one of Pi's dialogs, so that a question can't capture those
 * keys. Meanwhile, a line above the editor says that a question is waiting, and F2 ends the wait.
 */
export async function waitUntilKeyboardIsFree(
  ui: ExtensionUIContext,
  { tui: { matchesKey, Text } }: PiModules,
  title: string,
  isOverlayOpen: () => boolean,
  signal: AbortSignal | undefined,
): Promise<void> {
  let tui: TUI | undefined;
  let wasF2Pressed = false;

  const stopListening = ui.onTerminalInput((data) => {
    wasF2Pressed ||= matchesKey(data, "f2");
    return wasF2Pressed ? { consume: true } : undefined;
  });

  ui.setWidget(WIDGET, (screen, theme) => {
    tui = screen;
    const hint = "It appears once you have sent or cleared what you are typing. F2 shows it now.";
    return new Text(
      `${theme.fg("warning", `A question is waiting: ${toPrintable(title)}`)}\n${theme.fg("muted", hint)}`,
      1,
      0,
    );
  });

  const isBusy = (): boolean =>
    !isOverlayOpen() && (ui.getEditorText() !== "" || isPiDialogFocused(tui));
  try {
    while (!signal?.aborted && !wasF2Pressed && isBusy()) await sleep(POLL_MS);
  } finally {
    stopListening();
    ui.setWidget(WIDGET, undefined);
  }
}
