import type { Manager } from "../manager/manager.ts";
import type { Ask } from "../model/dialog.ts";
import { messageOf } from "../model/problem.ts";
import { currentList, serverList, sortedServers } from "../store/lists.ts";
import { createUiStore, type UiStore } from "../store/ui.ts";
import type { Command, Context, Terminal } from "./context.ts";
import { dialogKey, dialogPaste, isSnippetFor, takesLetters } from "./dialog-keys.ts";
import { Dialogs } from "./dialogs.ts";
import { markSeen } from "./navigation.ts";
import { commandsIn, sceneOf } from "./table.ts";
import { insert, type Key, type } from "./typing.ts";

/** Turns keys into commands. It knows no React, so a burst of keys never acts on a stale frame. */
export class Controller {
  readonly manager: Manager;
  readonly ui: UiStore = createUiStore();
  /** Set by whoever draws the screen. */
  terminal: Terminal = { copy() {}, lend: (work) => work(), close() {} };
  readonly #dialogs = new Dialogs(this.ui);
  readonly #queue: (() => void)[] = [];
  /** Commands that are running, and not waiting for the user or a server. */
  #working = 0;
  #draining: Promise<void> | undefined;
  #rested: (() => void) | undefined;

  constructor(manager: Manager) {
    this.manager = manager;
  }

  /** Asks on a server's or a call's behalf, without taking keys that are meant for something else. */
  readonly ask: Ask = (dialog, signal) => {
    const { answer, close } = this.#dialogs.show(dialog, !dialog.isInvited);
    if (signal?.aborted) close();
    signal?.addEventListener("abort", close);
    return answer.finally(() => signal?.removeEventListener("abort", close));
  };

  press(key: Key): void {
    if (key === "ctrl+c") this.close();
    else if (key === "ctrl+z") this.terminal.suspend?.();
    else this.#enqueue(() => this.#onKey(key));
  }

  paste(text: string): void {
    this.#enqueue(() => this.#onPaste(text));
  }

  /** Resolves once every key so far has had its effect. */
  async idle(): Promise<void> {
    this.#enqueue(() => {});
    await this.#draining;
  }

  close(): void {
    this.#queue.length = 0;
    this.#dialogs.cancelAll();
    void this.run({ run: markSeen });
    this.terminal.close();
  }

  #enqueue(input: () => void): void {
    this.#queue.push(input);
    this.#draining ??= this.#drain();
  }

  async #drain(): Promise<void> {
    await null;
    while (this.#queue.length > 0) {
      if (this.#working > 0) {
        await new Promise<void>((resolve) => {
          this.#rested = resolve;
        });
        continue;
      }
      try {
        this.#queue.shift()?.();
      } catch (error) {
        this.#report(error);
      }
      // An answered dialog wakes its command a moment later, and the next key must wait for that too.
      if (this.#queue.length > 0) await new Promise(setImmediate);
    }
    this.#draining = undefined;
  }

  #addWork(count: number): void {
    this.#working += count;
    if (this.#working === 0) this.#rested?.();
  }

  #report(error: unknown): void {
    this.ui.setState({ message: { text: messageOf(error), tone: "bad" } });
  }

  /** Never rejects: a failure becomes the message line. */
  async run({ run, unavailable }: Pick<Command, "run" | "unavailable">): Promise<void> {
    const { manager, ui, terminal } = this;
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
        wait,
        set: ui.setState,
        say: (text, tone) => ui.setState({ message: { text, tone } }),
        show: (dialog) => this.#dialogs.show(dialog),
        ask: (dialog) => wait(this.#dialogs.show(dialog).answer),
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
    this.#pin();
    const { view, size, finding } = this.ui.getState();
    const { top } = this.#dialogs;
    if (top?.dialog.copy && (key === "ctrl+x" || (key === "y" && takesLetters(top)))) {
      this.terminal.copy(top.dialog.copy);
      this.ui.setState({ message: { text: "Copied" } });
    } else if (top) {
      this.#dialogs.apply(top, dialogKey(top, key, size));
    } else if (finding === undefined || !this.#onFilterKey(key, finding)) {
      const command = commandsIn(view).find(({ keys }) => keys.includes(key));
      if (command) void this.run(command);
    }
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
    this.#pin();
    const { view, filters, finding } = this.ui.getState();
    const { top } = this.#dialogs;
    if (top && isSnippetFor(top, text)) {
      this.#dialogs.apply(top, {
        answer: { key: "paste", value: text, ticked: [], values: top.values },
      });
    } else if (top) {
      this.#dialogs.apply(top, dialogPaste(top, text));
    } else if (finding !== undefined) {
      const typed = insert({ text: filters[view] ?? "", caret: finding }, text);
      this.#setFilter(typed.text, typed.caret);
    } else {
      void this.run({
        run: async (context) => (await import("./add.ts")).addSnippet(context, text),
      });
    }
  }
}
