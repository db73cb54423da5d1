import type { KeybindingsManager, Theme, ThemeColor } from "@earendil-works/pi-coding-agent";
import type * as PiTui from "@earendil-works/pi-tui";
import type { Controller } from "../../src/hosts/tui/controller.ts";
import type { Tone } from "../../src/shared/text.ts";
import type { Paint } from "../context.ts";
import { mountInMemory } from "./memory.tsx";
import { reportMouse } from "./mouse-reports.ts";
import { terminalPaint } from "./paint.ts";

export interface PiScreen {
  tui: PiTui.TUI;
  theme: Theme;
  keybindings: KeybindingsManager;
  /** Pi's own copy of the library. */
  library: Pick<typeof PiTui, "truncateToWidth" | "CURSOR_MARKER"> &
    Partial<Pick<typeof PiTui, "decodePrintableKey" | "decodeKittyPrintable">>;
  onError(error: unknown): void;
}

const COLOURS: Partial<Record<Tone, ThemeColor>> = {
  accent: "accent",
  dim: "muted",
  good: "success",
  warn: "warning",
  bad: "error",
};

/** Pi's list keys, which the user may have rebound, as the plain keys that they stand for. */
const NAVIGATION = {
  "tui.select.up": "\x1b[A",
  "tui.select.down": "\x1b[B",
  "tui.select.pageUp": "\x1b[5~",
  "tui.select.pageDown": "\x1b[6~",
  "tui.select.confirm": "\r",
  "tui.select.cancel": "\x1b",
} as const;

/** Ink strips Pi's cursor marker, so the caret travels as "blink" and is swapped afterwards. */
const [BLINK, NO_BLINK] = ["\x1b[5m", "\x1b[25m"];

/** The bridge: Ink draws into memory, and Pi draws Ink's last frame. */
export function mountInPi(
  controller: Controller,
  { tui, theme, keybindings, library, onError }: PiScreen,
): PiTui.Component & PiTui.Focusable & { dispose(): void } {
  const styles = terminalPaint(false);
  const paint: Paint = (tone, text) => {
    const colour = process.env.NO_COLOR ? undefined : COLOURS[tone];
    if (tone === "caret") return BLINK + styles(tone, text) + NO_BLINK;
    return colour && text ? theme.fg(colour, text) : styles(tone, text);
  };
  const translate = (data: string): string => {
    // With the kitty protocol, `?` would reach Ink as `/`.
    const printable = /^[ -~]$/.test(data)
      ? data
      : (library.decodePrintableKey ?? library.decodeKittyPrintable)?.(data);
    const bound = Object.entries(NAVIGATION).find(([action]) =>
      keybindings.matches(data, action as keyof typeof NAVIGATION),
    );
    return printable ?? bound?.[1] ?? data;
  };
  controller.ui.setState({ size: { columns: tui.terminal.columns, rows: tui.terminal.rows } });
  const screen = mountInMemory(
    { controller, paint },
    { onFrame: () => tui.requestRender(), onError },
  );

  // In its fullscreen mode Pi reads the mouse, and selects text itself. In its regular mode nobody does.
  const takeMouse = (): (() => void) | undefined =>
    tui.mode === "fullscreen"
      ? undefined
      : reportMouse(controller.ui, (codes) => tui.terminal.write(codes));
  let stopMouse = takeMouse();
  const { lend } = controller.terminal;
  controller.terminal.lend = (work) => {
    stopMouse?.();
    return lend(work).finally(() => {
      stopMouse = takeMouse();
    });
  };

  // Anything thrown from here would exit Pi.
  const guarded = <T>(work: () => T): T | undefined => {
    try {
      return work();
    } catch (error) {
      onError(error);
      return undefined;
    }
  };
  return {
    focused: false,
    render(width) {
      // A dialog of Pi's has the keys but is drawn under us. It must be seen before it is answered.
      if (!this.focused) return [];
      const lines = guarded(() => screen.frame(width, tui.terminal.rows)) ?? [];
      // Ink and Pi disagree on the width of some scripts, and a line that is too wide exits Pi.
      return lines.map((line) =>
        library.truncateToWidth(line.replace(BLINK, library.CURSOR_MARKER), width, ""),
      );
    },
    handleInput: (data) => guarded(() => screen.input(translate(data))),
    invalidate: () => guarded(screen.repaint),
    handleMouse({ type, button, x, y, wheelDelta = 0 }) {
      const isClick = type === "click" && button === "left";
      if (!controller.ui.getState().takesMouse || (type !== "wheel" && !isClick)) return undefined;
      const code = isClick ? 0 : wheelDelta < 0 ? 64 : 65;
      guarded(() => screen.input(`\x1b[<${code};${x + 1};${y + 1}M`));
      return { handled: true };
    },
    dispose() {
      stopMouse?.();
      guarded(screen.unmount);
    },
  };
}
