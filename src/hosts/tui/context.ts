import type { Server } from "../../config/server.ts";
import type { Manager } from "../../runtime/manager.ts";
import type { ManagerState } from "../../runtime/store/store.ts";
import type { Answer } from "../../shared/dialog.ts";
import type { Tone } from "../../shared/text.ts";
import type { Route } from "./store/routes.ts";
import type { UiState, UiStore, View } from "./store/ui.ts";

/** What the host, Pi or the standalone program, does with the terminal for us. */
export interface Terminal {
  copy(text: string): void;
  /** Gives the terminal to another program for a while. */
  lend(work: () => Promise<void>): Promise<void>;
  close(): void;
  /** True inside Pi, where Esc leaves whatever is open. */
  closesOnEscape?: boolean;
  /** Ctrl+Z. */
  suspend?(): void;
}

/** The commands that a message or a hint can name. */
export type CommandId =
  | "add"
  | "advice"
  | "pause"
  | "profiles"
  | "ask-tool"
  | "cancel-task"
  | "check-all"
  | "close"
  | "save-trial"
  | "details"
  | "edit"
  | "edit-file"
  | "fix"
  | "import"
  | "keep-read-only"
  | "keys"
  | "logs"
  | "next-log"
  | "project"
  | "reconnect"
  | "redo"
  | "review"
  | "servers"
  | "sign-in"
  | "stored-keys"
  | "trust"
  | "undo"
  | "find"
  | "versions"
  | "watch";

/** The state of both stores at one moment. Selectors and commands read from it. */
export interface AppState {
  state: ManagerState;
  ui: UiState;
  /** The server under the cursor: in the Tools view, the selected tool's. */
  server: Server | undefined;
  /** A command's key, as the user sees it. */
  getCommandKey(id: CommandId): string;
}

/** Lets a command update, close or wait for a screen that is open. */
export interface ScreenHandle<R extends Route = Route> {
  /** Undefined when the user backs out. */
  answer: Promise<Answer | undefined>;
  /** Aborts when the screen closes. */
  signal: AbortSignal;
  update(change: Partial<R>): void;
  /** Puts the cursor on an option or a field. */
  moveCursor(cursor: string): void;
  /** Sets the search text of a searchable screen. */
  search(query: string): void;
  close(answer?: Answer): void;
}

/** What a command gets: the state when it began, and the means to act. */
export interface CommandContext extends AppState {
  manager: Manager;
  terminal: Terminal;
  /** The screen that was on top when the command began. */
  screen: ScreenHandle | undefined;
  setUi: UiStore["setState"];
  /** Shows the text on the message line. */
  showMessage(text: string, tone?: Tone): void;
  open<R extends Route>(route: R): ScreenHandle<R>;
  closeAll(kind: Route["kind"]): void;
  /** Opens a screen, and waits until it closes. */
  ask(route: Route): Promise<Answer | undefined>;
  /**
   * Keys are queued while a command runs, so that each acts on the result of the last.
   * Pass slow work through here, such as a request to a server, to let keys through meanwhile.
   */
  waitInBackground<T>(work: Promise<T>): Promise<T>;
}

/** What a key, a click or a screen's answer does. */
export type Action = (context: CommandContext) => unknown;

/** A command is declared once. Its keys, hint, menu entries and documentation all come from this. */
export interface Command {
  id?: CommandId | undefined;
  title: string;
  keys: string[];
  /** The views in which it works. When absent, it works in all. */
  views?: View[] | undefined;
  /** Its word in the key line. */
  hint?: string;
  /** Listed by Enter, among the actions for the selected item. */
  isAction?: boolean;
  /** The view whose marked rows it acts on, if there are any. */
  marksView?: View;
  /** Why it can't run now. */
  unavailable?(scene: AppState): string | undefined;
  run: Action;
}

interface ServerCommand<T> extends Omit<Command, "unavailable" | "run"> {
  unavailable?(server: Server, scene: AppState): string | undefined;
  run(context: CommandContext, subject: T): unknown;
}

/** A command that acts on the server under the cursor. */
export function defineServerCommand({
  unavailable,
  run,
  ...command
}: ServerCommand<Server>): Command {
  return {
    views: ["servers"],
    isAction: true,
    ...command,
    unavailable: (scene) =>
      scene.server ? unavailable?.(scene.server, scene) : "No server is selected",
    run: (context) => run(context, context.server as Server),
  };
}

function findChosenServers({ state, ui, server }: AppState): Server[] {
  if (ui.view === "servers" && ui.marks.size > 0)
    return [...state.servers.values()].filter(({ name }) => ui.marks.has(name));

  return server ? [server] : [];
}

/** A command that acts on the marked servers, or else on the one under the cursor. */
export function defineMarkedServersCommand({
  unavailable,
  run,
  ...command
}: ServerCommand<Server[]>): Command {
  return {
    views: ["servers"],
    isAction: true,
    marksView: "servers",
    ...command,
    unavailable(scene) {
      const servers = findChosenServers(scene);
      const marksHint = scene.ui.marks.size > 0 ? ". Esc clears the marks" : "";
      if (servers.length === 0) return `No server is selected${marksHint}`;

      const reason = servers.map((server) => unavailable?.(server, scene)).find(Boolean);

      return reason && servers.length > 1 ? `${reason}. Unmark it to go on without it` : reason;
    },
    run: (context) => run(context, findChosenServers(context)),
  };
}

/** Opens a screen, and resolves to true if the user says yes there. */
export const askYesOrNo = async ({ ask }: CommandContext, route: Route): Promise<boolean> =>
  (await ask(route))?.value === "yes";

/** The value after `current`. After the last comes the first. */
export const cycleValue = <T>(values: readonly T[], current: T): T =>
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
