import type { Answer, Dialog } from "../model/dialog.ts";
import type { OpenDialog, UiStore } from "../store/ui.ts";
import type { Shown } from "./context.ts";
import { type Outcome, opened } from "./dialog-keys.ts";

/** The open dialogs, and who is waiting for each. */
export class Dialogs {
  readonly #ui: UiStore;
  readonly #waiting = new Map<number, (answer: Answer | undefined) => void>();
  #count = 0;

  constructor(ui: UiStore) {
    this.#ui = ui;
  }

  get top(): OpenDialog | undefined {
    return this.#ui.getState().dialogs.at(-1);
  }

  show(dialog: Dialog): Shown {
    const id = ++this.#count;
    const answer = new Promise<Answer | undefined>((resolve) => this.#waiting.set(id, resolve));
    this.#ui.setState(({ dialogs }) => ({ dialogs: [...dialogs, opened(id, dialog)] }));
    return {
      answer,
      update: (next) => this.#change(id, { dialog: next }),
      close: () => this.#end(id, undefined),
    };
  }

  apply({ id }: OpenDialog, outcome: Outcome): void {
    if ("answer" in outcome) this.#end(id, outcome.answer);
    else this.#change(id, { error: undefined, ...outcome.change });
  }

  cancelAll(): void {
    for (const id of [...this.#waiting.keys()]) this.#end(id, undefined);
  }

  #change(id: number, change: Partial<OpenDialog>): void {
    this.#ui.setState(({ dialogs }) => ({
      dialogs: dialogs.map((open) => (open.id === id ? { ...open, ...change } : open)),
    }));
  }

  #end(id: number, answer: Answer | undefined): void {
    this.#ui.setState(({ dialogs }) => ({ dialogs: dialogs.filter((open) => open.id !== id) }));
    this.#waiting.get(id)?.(answer);
    this.#waiting.delete(id);
  }
}
