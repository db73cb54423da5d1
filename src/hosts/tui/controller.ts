import type { Manager } from "../../runtime/manager.ts";
import type { Ask } from "../../shared/dialog.ts";
import { messageOf } from "../../shared/problem.ts";
import type { Action, Command, Context, Terminal } from "./context.ts";
import type { Controls, Outcome } from "./controls.ts";
import { markSeen, moveBy } from "./navigation.ts";
import { screenClick, screenKey, screenPaste, screenWheel } from "./screen-keys.ts";
import { Screens } from "./screens.ts";
import { serverList, sortedServers } from "./store/lists.ts";
import type { OpenScreen } from "./store/routes.ts";
import { createUiStore, type UiStore } from "./store/ui.ts";
import { currentList } from "./store/views.ts";
import { commandsIn, sceneOf } from "./table.ts";
import { insert, type Key, type } from "./typing.ts";

/** Turns input into commands, in a queue, so that each key of a burst acts on what the last one left. */
export class Controller {
  readonly manager: Manager;
  readonly ui: UiStore = createUiStore();
  readonly screens = new Screens(this.ui);
  /** Set by whoever draws the screen. */
  terminal: Terminal = { copy() {}, lend: (work) => work(), close() {} };
  readonly #queue: (() => void)[] = [];
  /** Commands that are running, and not waiting for the user or a server. */
  #working = 0;
  #draining: Promise<void> | undefined;
  #rested: (() => void) | undefined;

  constructor(manager: Manager) {
    this.manager = manager;
    manager.store.subscribe(({ saveNotices }, before) => {
      if (saveNotices !== before.saveNotices) this.#showSaveNotice();
    });
    this.#showSaveNotice();
  }

  /** Asks on a server's or a call's behalf, without taking keys that are meant for something else. */
  readonly ask: Ask = (dialog, signal) => {
    const screen = this.screens.open({ kind: "question", dialog }, !dialog.isInvited);
    const close = (): void => screen.close();
    if (signal?.aborted) close();
    signal?.addEventListener("abort", close);
    return screen.answer.finally(() => signal?.removeEventListener("abort", close));
  };

  press(key: Key): void {
    if (key === "ctrl+c") this.close();
    else if (key === "ctrl+z") this.terminal.suspend?.();
    else
      this.#input(
        (...screen) => screenKey(...screen, key),
        () => this.#onKey(key),
      );
  }

  paste(text: string): void {
    this.#input(
      (...screen) => screenPaste(...screen, text),
      () => this.#onPaste(text),
    );
  }

  wheel(direction: -1 | 1): void {
    this.#input(
      (...screen) => screenWheel(...screen, direction),
      () => void this.run({ run: moveBy(() => direction) }),
    );
  }

  /** A click on an option or a field of the screen with this id. */
  clickIn(id: number, target: string): void {
    this.#input(
      (open, controls) => (open.id === id ? screenClick(open, controls, target) : { change: {} }),
      () => {},
    );
  }

  /** A click in the view, which counts only while no screen is over it. */
  click(run: Action): void {
    this.#input(
      () => ({ change: {} }),
      () => void this.run({ run }),
    );
  }

  /** Resolves once all input so far has had its effect. */
  async idle(): Promise<void> {
    this.#enqueue(() => {});
    await this.#draining;
  }

  close(): void {
    this.#queue.length = 0;
    this.screens.closeAll();
    void this.run({ run: markSeen });
    this.terminal.close();
  }

  #input(inScreen: (open: OpenScreen, controls: Controls) => Outcome, inView: () => void): void {
    this.#enqueue(() => {
      this.#pin();
      const { top, controls } = this.screens;
      if (!top || !controls) return inView();
      const outcome = inScreen(top, controls);
      this.screens.change(top.id, { error: undefined, ...("change" in outcome && outcome.change) });
      if ("action" in outcome) void this.run({ run: outcome.action });
    });
  }

  #enqueue(input: () => void): void {
    this.#queue.push(input);
    this.#draining ??= this.#drain();
  }

  /** What the next input must wait for: a running command, or the first drawing of a screen. */
  #obstacle(): Promise<void> | undefined {
    if (this.#working === 0)
      return this.screens.top && !this.screens.controls ? this.screens.nextDrawing() : undefined;
    return new Promise((resolve) => {
      this.#rested = resolve;
    });
  }

  async #drain(): Promise<void> {
    await null;
    while (this.#queue.length > 0) {
      const obstacle = this.#obstacle();
      try {
        if (obstacle) await obstacle;
        else this.#queue.shift()?.();
      } catch (error) {
        this.#report(error);
      }
      // An answered screen wakes its command a moment later, and React draws a moment later. The next key waits for both.
      if (this.#queue.length > 0) await new Promise(setImmediate);
    }
    this.#draining = undefined;
  }

  #addWork(count: number): void {
    this.#working += count;
    if (this.#working === 0) this.#rested?.();
  }

  #showSaveNotice(): void {
    const notice = this.manager.store.getState().saveNotices.at(-1);
    if (notice) this.ui.setState({ message: { text: notice.text, tone: "warn" } });
  }

  #report(error: unknown): void {
    this.ui.setState({ message: { text: messageOf(error), tone: "bad" } });
  }

  /** Never rejects: a failure becomes the message line. `on` is the screen that it is for. */
  async run(
    { run, unavailable }: Pick<Command, "run" | "unavailable">,
    on: OpenScreen | undefined = this.screens.top,
  ): Promise<void> {
    const { manager, ui, terminal, screens } = this;
    const wait = <T>(work: Promise<T>): Promise<T> => {
      this.#addWork(-1);
      return work.finally(() => this.#addWork(+1));
    };
    this.#addWork(+1);
    try {
      const context: Context = {
        ...sceneOf(manager.store.getState(), ui.getState()),
        manager,
        terminal: { ...terminal, close: () => this.close() },
        screen: screens.handleOf(on),
        wait,
        set: ui.setState,
        say: (text, tone) => ui.setState({ message: { text, tone } }),
        open: (route) => screens.open(route),
        closeAll: (kind) => {
          for (const open of ui.getState().screens)
            if (open.route.kind === kind) screens.handleOf(open)?.close();
        },
        ask: (route) => wait(screens.open(route).answer),
      };
      const reason = unavailable?.(context);
      if (reason) context.say(reason, "warn");
      else await run(context);
    } catch (error) {
      this.#report(error);
    } finally {
      this.#addWork(-1);
    }
  }

  #onKey(key: Key): void {
    const { view, finding } = this.ui.getState();
    if (finding !== undefined && this.#onFilterKey(key, finding)) return;
    const command = commandsIn(view).find(({ keys }) => keys.includes(key));
    if (command) void this.run(command);
  }

  /** From the first key on, rows stay where they are, and the cursor stays on its server. */
  #pin(): void {
    const [state, ui] = [this.manager.store.getState(), this.ui.getState()];
    const servers = serverList(state, ui).selected?.name ?? ui.cursors.servers;
    const order = sortedServers(state, ui).map(({ name }) => name);
    this.ui.setState({ order, cursors: { ...ui.cursors, servers }, message: undefined });
  }

  /** False when the key is one for the list, such as an arrow. */
  #onFilterKey(key: Key, caret: number): boolean {
    const ui = this.ui.getState();
    const text = ui.filters[ui.view] ?? "";
    const typed = type({ text, caret }, key);
    if (typed) this.#setFilter(typed.text, typed.caret);
    else if (key === "enter") this.ui.setState({ finding: undefined });
    else if (key === "escape")
      this.ui.setState({ finding: undefined, filters: { ...ui.filters, [ui.view]: "" } });
    return typed !== undefined || key === "enter" || key === "escape";
  }

  #setFilter(text: string, caret: number): void {
    const ui = this.ui.getState();
    const next = {
      ...ui,
      finding: caret,
      filters: { ...ui.filters, [ui.view]: text },
      cursors: { ...ui.cursors, [ui.view]: undefined },
    };
    const best =
      ui.view === "logs" ? undefined : currentList(this.manager.store.getState(), next).keyAt(0);
    this.ui.setState({ ...next, cursors: { ...ui.cursors, [ui.view]: best } });
  }

  #onPaste(text: string): void {
    const { view, filters, finding } = this.ui.getState();
    if (finding === undefined) {
      void this.run({
        run: async (context) => (await import("./add.ts")).openSnippet(context, text),
      });
      return;
    }
    const typed = insert({ text: filters[view] ?? "", caret: finding }, text);
    this.#setFilter(typed.text, typed.caret);
  }
}
