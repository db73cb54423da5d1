import type { Manager } from "../manager/manager.ts";
import type { Answer, Dialog } from "../model/dialog.ts";
import type { Server } from "../model/server.ts";
import type { Tone } from "../model/text.ts";
import type { ManagerState } from "../store/store.ts";
import type { UiState, UiStore, View } from "../store/ui.ts";

/** What the screen's owner can do for us. */
export interface Terminal {
  copy(text: string): void;
  /** Gives the terminal to another program for a while. */
  lend(work: () => Promise<void>): Promise<void>;
  close(): void;
  /** Ctrl+Z. */
  suspend?(): void;
}

/** What is on screen when a key is pressed. */
export interface Scene {
  state: ManagerState;
  ui: UiState;
  /** The server under the cursor: in the Tools view, the selected tool's. */
  server: Server | undefined;
}

export interface Shown {
  answer: Promise<Answer | undefined>;
  update(dialog: Dialog): void;
  close(): void;
}

export interface Context extends Scene {
  manager: Manager;
  terminal: Terminal;
  set: UiStore["setState"];
  say(text: string, tone?: Tone): void;
  ask(dialog: Dialog): Promise<Answer | undefined>;
  /** Opens a dialog that the command goes on updating. */
  show(dialog: Dialog): Shown;
  /** Keys wait for a command, so that each acts on the result of the last. They don't wait for work passed here. */
  wait<T>(work: Promise<T>): Promise<T>;
}

/** A command is declared once. Its keys, hint, menu entries and documentation all come from this. */
export interface Command {
  title: string;
  keys: string[];
  /** Everywhere, when absent. */
  views?: View[];
  /** Its word in the key line. */
  hint?: string;
  /** Listed by Enter, among the actions for the selected item. */
  isAction?: boolean;
  /** Why it can't run now. */
  unavailable?(scene: Scene): string | undefined;
  run(context: Context): unknown;
}

interface ServerCommand extends Omit<Command, "unavailable" | "run"> {
  unavailable?(server: Server, scene: Scene): string | undefined;
  run(context: Context, server: Server): unknown;
}

/** A command that acts on the server under the cursor. */
export function onServer({ unavailable, run, ...rest }: ServerCommand): Command {
  return {
    views: ["servers"],
    isAction: true,
    ...rest,
    unavailable: (scene) =>
      scene.server ? unavailable?.(scene.server, scene) : "No server is selected",
    run: (context) => run(context, context.server as Server),
  };
}

export const nextOf = <T>(values: readonly T[], current: T): T =>
  values[(values.indexOf(current) + 1) % values.length] as T;

const KEY_NAMES: Record<string, string> = {
  enter: "⏎",
  escape: "esc",
  backspace: "⌫",
  up: "↑",
  down: "↓",
  pageup: "pgup",
  pagedown: "pgdn",
};

export const keyLabel = (key: string): string => KEY_NAMES[key] ?? key;
