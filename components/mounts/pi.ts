import type { KeybindingsManager, Theme, ThemeColor } from "@earendil-works/pi-coding-agent";
import type * as PiTui from "@earendil-works/pi-tui";
import type { Controller } from "../../src/hosts/tui/controller.ts";
import { wantsMouse } from "../../src/hosts/tui/store/ui.ts";
import type { Tone } from "../../src/shared/text.ts";
import type { Paint } from "../context.ts";
import { MOUSE_BUTTONS } from "../mouse.ts";
import { mountInMemory } from "./memory.tsx";
import { reportMouse } from "./mouse-reports.ts";
import { createTerminalPaint } from "./paint.ts";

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

/** Ink strips Pi's cursor marker. So we mark the caret as blinking, and swap the codes afterwards. */
const BLINK = "\x1b[5m";
const NO_BLINK = "\x1b[25m";

function createThemePaint(theme: Theme): Paint {
  const paintStyle = createTerminalPaint(false);

  return (tone, text) => {
    if (tone === "caret") return BLINK + paintStyle(tone, text) + NO_BLINK;

    const colour = process.env.NO_COLOR ? undefined : COLOURS[tone];

    return colour && text ? theme.fg(colour, text) : paintStyle(tone, text);
  };
}

/** Turns Pi's input into the plain form that Ink understands. */
function translateInput(data: string, { library, keybindings }: PiScreen): string {
  if (/^[ -~]$/.test(data)) return data;

  // With the kitty protocol, `?` would reach Ink as `/`.
  const decode = library.decodePrintableKey ?? library.decodeKittyPrintable;
  const binding = Object.entries(NAVIGATION).find(([action]) =>
    keybindings.matches(data, action as keyof typeof NAVIGATION),
  );

  return decode?.(data) ?? binding?.[1] ?? data;
}

/** Turns mouse reports on, except while another program has the terminal. Returns what turns them off. */
function takeMouse(controller: Controller, tui: PiTui.TUI): () => void {
  // In its fullscreen mode, Pi reads the mouse itself and calls `handleMouse`.
  const startReports = (): (() => void) | undefined =>
    tui.mode === "fullscreen"
      ? undefined
      : reportMouse(controller.ui, (codes) => tui.terminal.write(codes));
  const { lend } = controller.terminal;
  let stopReports = startReports();

  controller.terminal.lend = (work) => {
    stopReports?.();

    return lend(work).finally(() => {
      stopReports = startReports();
    });
  };

  return () => stopReports?.();
}

/** Ink draws into memory, and Pi draws Ink's last frame. */
export function mountInPi(
  controller: Controller,
  pi: PiScreen,
): PiTui.Component & PiTui.Focusable & { dispose(): void } {
  const { tui, theme, library, onError } = pi;

  controller.ui.setState({ size: { columns: tui.terminal.columns, rows: tui.terminal.rows } });

  const screen = mountInMemory(
    { controller, paint: createThemePaint(theme) },
    { onFrame: () => tui.requestRender(), onError },
  );
  const releaseMouse = takeMouse(controller, tui);

  // An error that reached Pi would make it exit.
  const catchErrors = <T>(work: () => T): T | undefined => {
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
      // One of Pi's dialogs has the focus, and we would cover it. The user must see it to answer it.
      if (!this.focused) return [];

      const lines = catchErrors(() => screen.frame(width, tui.terminal.rows)) ?? [];
      // Ink and Pi disagree on the width of some scripts, and a line that is too wide exits Pi.
      return lines.map((line) =>
        library.truncateToWidth(line.replace(BLINK, library.CURSOR_MARKER), width, ""),
      );
    },
    handleInput: (data) => catchErrors(() => screen.input(translateInput(data, pi))),
    invalidate: () => catchErrors(screen.repaint),
    handleMouse({ type, button, x, y, wheelDelta = 0 }) {
      const isClick = type === "click" && button === "left";
      if (!wantsMouse(controller.ui.getState())) return undefined;
      if (type !== "wheel" && !isClick) return undefined;

      const wheelButton = wheelDelta < 0 ? MOUSE_BUTTONS.wheelUp : MOUSE_BUTTONS.wheelDown;
      const code = isClick ? MOUSE_BUTTONS.left : wheelButton;
      catchErrors(() => screen.input(`\x1b[<${code};${x + 1};${y + 1}M`));

      return { handled: true };
    },
    dispose() {
      releaseMouse();
      catchErrors(screen.unmount);
    },
  };
}
