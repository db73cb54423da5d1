import type { Answer, Dialog } from "../model/dialog.ts";
import { type OpenDialog, topDialog, type UiStore } from "../store/ui.ts";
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
    return topDialog(this.#ui.getState());
  }

  /** The manager puts one question at a time, so there is one place for it. */
  show(dialog: Dialog, isQuestion: boolean = false): Shown {
    const id = ++this.#count;
    const answer = new Promise<Answer | undefined>((resolve) => this.#waiting.set(id, resolve));
    const open = opened(id, dialog);
    this.#ui.setState(({ dialogs }) =>
      isQuestion ? { question: { ...open, guard: "fresh" } } : { dialogs: [...dialogs, open] },
    );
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
    const changed = (open: OpenDialog): OpenDialog =>
      open.id === id ? { ...open, ...change } : open;
    this.#ui.setState(({ dialogs, question }) => ({
      dialogs: dialogs.map(changed),
      question: question && changed(question),
    }));
  }

  #end(id: number, answer: Answer | undefined): void {
    this.#ui.setState(({ dialogs, question }) => ({
      dialogs: dialogs.filter((open) => open.id !== id),
      question: question?.id === id ? undefined : question,
    }));
    this.#waiting.get(id)?.(answer);
    this.#waiting.delete(id);
  }
}
