import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Component, TUI } from "@earendil-works/pi-tui";
import type { Manager } from "../../runtime/manager.ts";
import type { Ask } from "../../shared/dialog.ts";
import { getErrorMessage } from "../../shared/problem.ts";
import { Controller } from "../tui/controller.ts";
import { type Opening, runOpeningCommand } from "../tui/open.ts";
import { isQuestionAlone } from "../tui/store/ui.ts";
import type { Mount, PiModules } from "./modules.ts";
import { notify } from "./notify.ts";
import { waitUntilKeyboardIsFree } from "./wait-for-keyboard.ts";

/** The manager is an overlay. If it were inline, Pi's fullscreen mode would take PageDown and the bottom rows. */
const OVERLAY = {
  overlay: true,
  overlayOptions: { width: "100%", maxHeight: "100%", anchor: "bottom-left" },
} as const;

const SPACER = "mcp-question-spacer";
/** Pi's editor, its footer and the gap above them take at least this many rows. */
const EDITOR_ROWS = 5;

/** One overlay shows both the manager and servers' questions, so a question can't be hidden behind the manager. */
export class Overlay {
  readonly controller: Controller;
  readonly #context: ExtensionContext;
  readonly #modules: PiModules;
  readonly #mount: Mount;
  #shown: { closed: Promise<void>; close(): void } | undefined;

  constructor(manager: Manager, context: ExtensionContext, modules: PiModules, mount: Mount) {
    this.controller = new Controller(manager);
    this.#context = context;
    this.#modules = modules;
    this.#mount = mount;

    this.controller.ui.setState({ showsManager: false });
    this.controller.ui.subscribe(() => this.#sync());
    manager.closing.addEventListener("abort", () => this.#dismiss());
  }

  /** Resolves with the last message when the overlay closes. A sign-in closes it automatically when it ends. */
  async open(opening: Opening): Promise<ReturnType<Controller["ui"]["getState"]>["message"]> {
    const { ui } = this.controller;
    const showsManager = opening.kind !== "sign-in";
    ui.setState({
      showsManager,
      view: "servers",
      cursors: {},
      filters: {},
      filterCaret: undefined,
      marks: new Set(),
      order: undefined,
      message: undefined,
    });

    await runOpeningCommand(this.controller, opening);
    await this.#shown?.closed;
    return ui.getState().message;
  }

  /** Shows a question. One that the user didn't expect waits until it can't capture keys meant for something else. */
  readonly ask: Ask = async (dialog, signal) => {
    const isOverlayOpen = (): boolean => this.#shown !== undefined;
    if (!dialog.isInvited)
      await waitUntilKeyboardIsFree(
        this.#context.ui,
        this.#modules,
        dialog.title,
        isOverlayOpen,
        signal,
      );
    return this.controller.ask(dialog, signal);
  };

  #dismiss(): void {
    this.controller.close();
    this.controller.ui.setState({ showsManager: false });
  }

  #sync(): void {
    const { showsManager, screens, question } = this.controller.ui.getState();
    const shouldShow = showsManager || screens.length > 0 || question !== undefined;

    if (shouldShow) {
      if (!this.#shown) this.#show();
      return;
    }

    const shown = this.#shown;
    if (!shown) return;

    this.#shown = undefined;
    shown.close();

    // When its session ends, Pi removes the widget itself, and the context may no longer be used.
    if (!this.controller.manager.closing.aborted) this.#context.ui.setWidget(SPACER, undefined);
  }

  #createTerminal(tui: TUI): Controller["terminal"] {
    const { ui } = this.controller;
    const showError = (error: unknown): void =>
      ui.setState({ message: { text: getErrorMessage(error), tone: "bad" } });

    return {
      closesOnEscape: true,
      close: () => ui.setState({ showsManager: false }),
      copy: (text) => void this.#modules.agent.copyToClipboard(text).catch(showError),
      async lend(work) {
        tui.stop();
        await work().finally(() => {
          tui.start();
          tui.requestRender(true);
        });
      },
    };
  }

  /** A question would cover the end of the conversation. So blank lines above Pi's editor move that up by as much. */
  #keepConversationInView(screen: Component): void {
    const countRows = (width: number): number =>
      isQuestionAlone(this.controller.ui.getState()) ? screen.render(width).length : 0;

    this.#context.ui.setWidget(SPACER, () => ({
      render: (width) => Array(Math.max(0, countRows(width) - EDITOR_ROWS)).fill(""),
      invalidate() {},
    }));
  }

  #show(): void {
    const { controller } = this;
    const closeRequest = Promise.withResolvers<void>();
    const closed = Promise.withResolvers<void>();
    this.#shown = { closed: closed.promise, close: closeRequest.resolve };

    const onError = (error: unknown): void => {
      if (!controller.manager.closing.aborted)
        notify(
          this.#context,
          `The MCP manager closed after an error: ${getErrorMessage(error)}`,
          "error",
        );
      this.#dismiss();
    };

    const custom = this.#context.ui.custom<void>((tui, theme, keybindings, done) => {
      void closeRequest.promise.then(() => done()).catch(() => {});
      controller.terminal = this.#createTerminal(tui);

      const screen = this.#mount(controller, {
        tui,
        theme,
        keybindings,
        library: this.#modules.tui,
        onError,
      });

      this.#keepConversationInView(screen);

      return screen;
    }, OVERLAY);

    custom.catch(onError).then(closed.resolve, closed.resolve);
  }
}
