import { type UiStore, wantsMouse } from "../../src/hosts/tui/store/ui.ts";

// Presses and the wheel only. Drags aren't asked for, and most terminals still select text with Shift held.
const REPORTS_ON = "\x1b[?1000h\x1b[?1006h";
const REPORTS_OFF = "\x1b[?1006l\x1b[?1000l";

/**
 * Makes the terminal report the mouse whenever the manager wants it.
 * Returns a function that stops the reports. They also stop when the process exits.
 */
export function reportMouse(ui: UiStore, write: (codes: string) => void): () => void {
  const writeMode = (): void => write(wantsMouse(ui.getState()) ? REPORTS_ON : REPORTS_OFF);
  const unsubscribe = ui.subscribe((now, before) => {
    if (wantsMouse(now) !== wantsMouse(before)) writeMode();
  });
  const stop = (): void => {
    unsubscribe();
    process.off("exit", stop);
    write(REPORTS_OFF);
  };

  process.on("exit", stop);
  writeMode();

  return stop;
}
