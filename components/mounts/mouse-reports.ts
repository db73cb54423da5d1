import type { UiStore } from "../../src/hosts/tui/store/ui.ts";

// Presses and the wheel only. Drags aren't asked for, and most terminals still select text with Shift held.
const ON = "\x1b[?1000h\x1b[?1006h";
const OFF = "\x1b[?1006l\x1b[?1000l";

/** Has the terminal report the mouse while the user wants that. Returns what ends it; a crash ends it too. */
export function reportMouse(ui: UiStore, write: (codes: string) => void): () => void {
  const apply = (): void => write(ui.getState().takesMouse ? ON : OFF);
  const unsubscribe = ui.subscribe(
    (now, before) => now.takesMouse === before.takesMouse || apply(),
  );
  const stop = (): void => {
    unsubscribe();
    process.off("exit", stop);
    write(OFF);
  };
  process.on("exit", stop);
  apply();
  return stop;
}
