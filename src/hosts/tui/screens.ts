import type { Answer } from "../../shared/dialog.ts";
import type { ScreenHandle } from "./context.ts";
import type { Controls } from "./controls.ts";
import type { OpenScreen, Route } from "./store/routes.ts";
import { topScreen, type UiStore } from "./store/ui.ts";

/** The open screens: who is waiting for each, and the controls of the one on top. The store has only their data. */
export class Screens {
  readonly #ui: UiStore;
  readonly #handles = new Map<number, ScreenHandle>();
  #drawn: { id: number; controls: Controls } | undefined;
  #onDrawn: (() => void) | undefined;
  #count = 0;
  #hasEnded = false;

  constructor(ui: UiStore) {
    this.#ui = ui;
  }

  get top(): OpenScreen | undefined {
    return topScreen(this.#ui.getState());
  }

  /** The manager puts one question at a time, so there is one place for one that comes unasked. */
  open<R extends Route>(route: R, isUnasked: boolean = false): ScreenHandle<R> {
    const id = ++this.#count;
    const answered = Promise.withResolvers<Answer | undefined>();
    const closing = new AbortController();
    const handle: ScreenHandle<R> = {
      answer: answered.promise,
      signal: closing.signal,
      update: (change) =>
        this.#map(id, (open) => ({ ...open, route: { ...open.route, ...change } })),
      point: (cursor) => this.change(id, { cursor }),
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
    this.#handles.set(id, handle as ScreenHandle);
    const open = { id, route, scroll: 0, query: "", ticks: {}, typed: {}, typedOver: {} };
    this.#ui.setState(({ screens }) =>
      isUnasked ? { question: { ...open, guard: "fresh" } } : { screens: [...screens, open] },
    );
    if (this.#hasEnded) handle.close();
    return handle;
  }

  handleOf(open: OpenScreen | undefined): ScreenHandle | undefined {
    return open && this.#handles.get(open.id);
  }

  change(id: number, change: Partial<OpenScreen>): void {
    this.#map(id, (open) => ({ ...open, ...change }));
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
  drawn(id: number, controls: Controls): void {
    this.#drawn = { id, controls };
    this.#onDrawn?.();
  }

  /** Undefined while the screen on top has not been drawn. */
  get controls(): Controls | undefined {
    return this.#drawn?.id === this.top?.id ? this.#drawn?.controls : undefined;
  }

  /** Resolves when a screen is next drawn or closed. */
  nextDrawing(): Promise<void> {
    return new Promise((resolve) => {
      this.#onDrawn = resolve;
    });
  }

  #map(id: number, change: (open: OpenScreen) => OpenScreen): void {
    const changed = (open: OpenScreen): OpenScreen => (open.id === id ? change(open) : open);
    this.#ui.setState(({ screens, question }) => ({
      screens: screens.map(changed),
      question: question && changed(question),
    }));
  }
}
