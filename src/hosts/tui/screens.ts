import type { Answer } from "../../shared/dialog.ts";
import type { ScreenHandle } from "./context.ts";
import type { Controls } from "./controls.ts";
import type { OpenScreen, Route } from "./store/routes.ts";
import { topScreen, type UiStore } from "./store/ui.ts";

/**
 * Opens and closes screens. The UI store holds only plain data, so the rest is kept here:
 * the promise of each screen's answer, and the controls of the screen on top.
 */
export class Screens {
  readonly #ui: UiStore;
  readonly #handles = new Map<number, ScreenHandle>();
  #drawn: { id: number; controls: Controls } | undefined;
  #onDrawn: (() => void) | undefined;
  #lastId = 0;
  #hasEnded = false;

  constructor(ui: UiStore) {
    this.#ui = ui;
  }

  get top(): OpenScreen | undefined {
    return topScreen(this.#ui.getState());
  }

  /** An unexpected question has one slot of its own, because the manager asks one at a time. */
  open<R extends Route>(route: R, isUnexpected: boolean = false): ScreenHandle<R> {
    const id = ++this.#lastId;
    const handle = this.#createHandle<R>(id);
    const open = { id, route, scroll: 0, query: "", ticks: {}, typed: {}, valuesBeforeTyping: {} };

    this.#handles.set(id, handle as ScreenHandle);
    this.#ui.setState(({ screens }) =>
      isUnexpected ? { question: { ...open, guard: "fresh" } } : { screens: [...screens, open] },
    );
    if (this.#hasEnded) handle.close();

    return handle;
  }

  findHandle(open: OpenScreen | undefined): ScreenHandle | undefined {
    return open && this.#handles.get(open.id);
  }

  change(id: number, change: Partial<OpenScreen>): void {
    this.#updateScreen(id, (open) => ({ ...open, ...change }));
  }

  closeAll(): void {
    for (const handle of [...this.#handles.values()]) handle.close();
  }

  /** Nothing will be drawn any more, so every screen from now on is cancelled at once. */
  end(): void {
    this.#hasEnded = true;
    this.closeAll();
  }

  /** A screen's component calls this each time it draws. */
  reportDrawn(id: number, controls: Controls): void {
    this.#drawn = { id, controls };
    this.#onDrawn?.();
  }

  /** Undefined while the screen on top has not been drawn. */
  get controls(): Controls | undefined {
    return this.#drawn?.id === this.top?.id ? this.#drawn?.controls : undefined;
  }

  /** Resolves when a screen is next drawn or closed. */
  waitForDrawing(): Promise<void> {
    return new Promise((resolve) => {
      this.#onDrawn = resolve;
    });
  }

  #createHandle<R extends Route>(id: number): ScreenHandle<R> {
    const answered = Promise.withResolvers<Answer | undefined>();
    const closing = new AbortController();

    return {
      answer: answered.promise,
      signal: closing.signal,
      update: (change) =>
        this.#updateScreen(id, (open) => ({ ...open, route: { ...open.route, ...change } })),
      moveCursor: (cursor) => this.change(id, { cursor }),
      search: (query) => this.change(id, { query }),
      close: (answer) => {
        if (!this.#handles.delete(id)) return;

        this.#ui.setState(({ screens, question }) => ({
          screens: screens.filter((open) => open.id !== id),
          question: question?.id === id ? undefined : question,
        }));
        answered.resolve(answer);
        closing.abort(new Error("Cancelled"));
        this.#onDrawn?.();
      },
    };
  }

  #updateScreen(id: number, change: (open: OpenScreen) => OpenScreen): void {
    const updateIfSame = (open: OpenScreen): OpenScreen => (open.id === id ? change(open) : open);

    this.#ui.setState(({ screens, question }) => ({
      screens: screens.map(updateIfSame),
      question: question && updateIfSame(question),
    }));
  }
}
