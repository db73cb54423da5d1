import type { Manager } from "../../runtime/manager.ts";
import type { Ask, Dialog } from "../../shared/dialog.ts";
import { getErrorMessage } from "../../shared/problem.ts";
import { createAppState, listViewCommands } from "./commands.ts";
import type { Action, Command, CommandContext, Terminal } from "./context.ts";
import { type Controls, type InputResult, NO_CHANGE } from "./controls.ts";
import { handleFilterKey, handleFilterPaste } from "./filter-keys.ts";
import { markToolsSeen, moveCursorBy } from "./navigation.ts";
import {
  handleScreenClick,
  handleScreenKey,
  handleScreenPaste,
  handleScreenWheel,
} from "./screen-keys.ts";
import { Screens } from "./screens.ts";
import { selectServerList, selectSortedServers } from "./selectors/lists.ts";
import type { OpenScreen } from "./store/routes.ts";
import { createUiStore, type UiStore } from "./store/ui.ts";
import type { Key } from "./typing.ts";

type ScreenInput = (open: OpenScreen, controls: Controls) => InputResult;

/**
 * Turns input into commands. Input is queued, so that each key of a fast burst acts on the state
 * that the key before it left.
 */
export class Controller {
  readonly manager: Manager;
  readonly ui: UiStore = createUiStore();
  readonly screens = new Screens(this.ui);
  /** Set by whoever draws the screen. */
  terminal: Terminal = { copy() {}, lend: (work) => work(), close() {} };

  readonly #queue: (() => void)[] = [];
  /** How many commands are running, and not waiting for the user or a server. */
  #busyCount = 0;
  #onNoLongerBusy: (() => void) | undefined;
  #draining: Promise<void> | undefined;

  constructor(manager: Manager) {
    this.manager = manager;

    manager.store.subscribe(({ saveNotices }, before) => {
      if (saveNotices !== before.saveNotices) this.#showSaveNotice();
    });
    this.#showSaveNotice();
  }

  /** Asks on a server's or a call's behalf, without taking keys that are meant for something else. */
  readonly ask: Ask = (dialog, signal) => {
    const live = dialog.kind === "menu" ? dialog.live : undefined;

    // The UI store holds only plain data.
    const readDialog = (): Dialog =>
      dialog.kind === "menu" ? { ...dialog, ...live?.read(), live: undefined } : dialog;

    const screen = this.screens.open({ kind: "question", dialog: readDialog() }, !dialog.isInvited);
    const close = (): void => screen.close();
    const unsubscribe = live?.subscribe(() => screen.update({ dialog: readDialog() }));

    if (signal?.aborted) close();
    signal?.addEventListener("abort", close);

    return screen.answer.finally(() => {
      signal?.removeEventListener("abort", close);
      unsubscribe?.();
    });
  };

  press(key: Key): void {
    // These two skip the queue, so that they work even while a command hangs.
    if (key === "ctrl+c") this.close();
    else if (key === "ctrl+z") this.terminal.suspend?.();
    else
      this.#queueInput({
        inScreen: (open, controls) => handleScreenKey(open, controls, key),
        inView: () => this.#handleViewKey(key),
      });
  }

  paste(text: string): void {
    this.#queueInput({
      inScreen: (open, controls) => handleScreenPaste(open, controls, text),
      inView: () => this.#handleViewPaste(text),
    });
  }

  wheel(direction: -1 | 1): void {
    this.#queueInput({
      inScreen: (open, controls) => handleScreenWheel(open, controls, direction),
      inView: () => void this.run({ run: moveCursorBy(() => direction) }),
    });
  }

  /** A click on an option or a field of the screen with this id. */
  clickScreen(id: number, target: string): void {
    this.#queueInput({
      inScreen: (open, controls) =>
        open.id === id ? handleScreenClick(open, controls, target) : NO_CHANGE,
      inView: () => {},
    });
  }

  /** A click in the view, which counts only while no screen is over it. */
  click(run: Action): void {
    this.#queueInput({ inScreen: () => NO_CHANGE, inView: () => void this.run({ run }) });
  }

  /** Resolves once all input so far has had its effect. */
  async idle(): Promise<void> {
    this.#enqueue(() => {});
    await this.#draining;
  }

  close(): void {
    this.#queue.length = 0;
    this.screens.closeAll();
    void this.run({ run: markToolsSeen });
    this.terminal.close();
  }

  /** Runs a command for a screen. It never rejects: an error goes to the message line. */
  async run(
    { run, unavailable }: Pick<Command, "run" | "unavailable">,
    screen: OpenScreen | undefined = this.screens.top,
  ): Promise<void> {
    this.#changeBusyCount(+1);

    try {
      const context = this.#createContext(screen);
      const reason = unavailable?.(context);

      if (reason) context.showMessage(reason, "warn");
      else await run(context);
    } catch (error) {
      this.#showError(error);
    } finally {
      this.#changeBusyCount(-1);
    }
  }

  #createContext(screen: OpenScreen | undefined): CommandContext {
    const { manager, ui, terminal, screens } = this;
    const waitInBackground = <T>(work: Promise<T>): Promise<T> => {
      this.#changeBusyCount(-1);

      return work.finally(() => this.#changeBusyCount(+1));
    };

    return {
      ...createAppState(manager.store.getState(), ui.getState()),
      manager,
      terminal: { ...terminal, close: () => this.close() },
      screen: screens.findHandle(screen),
      waitInBackground,
      setUi: ui.setState,
      showMessage: (text, tone) => ui.setState({ message: { text, tone } }),
      open: (route) => screens.open(route),
      closeAll: (kind) => {
        for (const open of ui.getState().screens)
          if (open.route.kind === kind) screens.findHandle(open)?.close();
      },
      ask: (route) => waitInBackground(screens.open(route).answer),
    };
  }

  /** Whether a screen or the view gets the input is decided when its turn comes, not now. */
  #queueInput({ inScreen, inView }: { inScreen: ScreenInput; inView(): void }): void {
    this.#enqueue(() => {
      this.#beginInput();

      const { top, controls } = this.screens;
      if (!top || !controls) return inView();

      const result = inScreen(top, controls);
      const change = "change" in result ? result.change : {};
      this.screens.change(top.id, { error: undefined, ...change });

      if ("action" in result) void this.run({ run: result.action });
    });
  }

  #enqueue(input: () => void): void {
    this.#queue.push(input);
    this.#draining ??= this.#drain();
  }

  /** What the next input must wait for: a running command, or the first drawing of a screen. */
  #findPendingWork(): Promise<void> | undefined {
    if (this.#busyCount !== 0)
      return new Promise((resolve) => {
        this.#onNoLongerBusy = resolve;
      });

    const isUndrawn = this.screens.top && !this.screens.controls;

    return isUndrawn ? this.screens.waitForDrawing() : undefined;
  }

  async #drain(): Promise<void> {
    // Lets `#enqueue` store this promise before the last line below clears it.
    await null;

    while (this.#queue.length > 0) {
      const pending = this.#findPendingWork();

      try {
        if (pending) await pending;
        else this.#queue.shift()?.();
      } catch (error) {
        this.#showError(error);
      }

      // A command resumes a moment after its screen is answered, and React draws a moment later.
      // The next key must wait for both.
      if (this.#queue.length > 0) await new Promise(setImmediate);
    }

    this.#draining = undefined;
  }

  #changeBusyCount(step: number): void {
    this.#busyCount += step;
    if (this.#busyCount === 0) this.#onNoLongerBusy?.();
  }

  #showSaveNotice(): void {
    const notice = this.manager.store.getState().saveNotices.at(-1);
    if (notice) this.ui.setState({ message: { text: notice.text, tone: "warn" } });
  }

  #showError(error: unknown): void {
    this.ui.setState({ message: { text: getErrorMessage(error), tone: "bad" } });
  }

  /**
   * Clears the message, and fixes the order of the servers and the cursor's server.
   * Otherwise a server that connects or fails could move another row under the user's next key.
   */
  #beginInput(): void {
    const state = this.manager.store.getState();
    const ui = this.ui.getState();

    const selected = selectServerList(state, ui).selected?.name ?? ui.cursors.servers;
    const order = selectSortedServers(state, ui).map(({ name }) => name);

    this.ui.setState({ order, cursors: { ...ui.cursors, servers: selected }, message: undefined });
  }

  #handleViewKey(key: Key): void {
    const ui = this.ui.getState();
    const filterChange = handleFilterKey(this.manager.store.getState(), ui, key);

    if (filterChange) {
      this.ui.setState(filterChange);
      return;
    }

    const command = listViewCommands(ui.view).find(({ keys }) => keys.includes(key));
    if (command) void this.run(command);
  }

  /** A paste goes into the filter while that is being typed. Any other is a server to add. */
  #handleViewPaste(text: string): void {
    const filterChange = handleFilterPaste(this.manager.store.getState(), this.ui.getState(), text);

    if (filterChange) this.ui.setState(filterChange);
    else
      void this.run({
        run: async (context) => (await import("./add.ts")).openSnippet(context, text),
      });
  }
}
