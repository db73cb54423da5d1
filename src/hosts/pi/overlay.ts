import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Manager } from "../../runtime/manager.ts";
import type { Ask } from "../../shared/dialog.ts";
import { messageOf } from "../../shared/problem.ts";
import { Controller } from "../tui/controller.ts";
import { begin, type Opening } from "../tui/open.ts";
import type { Mount, PiModules } from "./modules.ts";
import { notify } from "./say.ts";
import { waitForKeys } from "./waiting.ts";

/** Inline, Pi's fullscreen mode would take PageDown and the bottom rows. */
const FULL_SCREEN = {
  overlay: true,
  overlayOptions: { width: "100%", maxHeight: "100%", anchor: "top-left" },
} as const;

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

  /** Resolves when the user closes it. A sign-in alone closes by itself, and returns its last message. */
  async open(opening: Opening): Promise<ReturnType<Controller["ui"]["getState"]>["message"]> {
    const { ui } = this.controller;
    const showsManager = opening.kind !== "sign-in";
    ui.setState({
      showsManager,
      view: "servers",
      cursors: {},
      filters: {},
      finding: undefined,
      marks: new Set(),
      order: undefined,
      message: undefined,
    });
    await begin(this.controller, opening);
    await this.#shown?.closed;
    return ui.getState().message;
  }

  /** Asks on a server's or a call's behalf, once the keys aren't in use for something else. */
  readonly ask: Ask = async (dialog, signal) => {
    const isOurs = (): boolean => this.#shown !== undefined;
    if (!dialog.isInvited)
      await waitForKeys(this.#context.ui, this.#modules, dialog.title, isOurs, signal);
    return this.controller.ask(dialog, signal);
  };

  #dismiss(): void {
    this.controller.close();
    this.controller.ui.setState({ showsManager: false });
  }

  #sync(): void {
    const { showsManager, screens, question } = this.controller.ui.getState();
    const isWanted = showsManager || screens.length > 0 || question !== undefined;
    if (isWanted && !this.#shown) this.#show();
    if (isWanted || !this.#shown) return;
    const { close } = this.#shown;
    this.#shown = undefined;
    close();
  }

  #show(): void {
    const { controller } = this;
    const asked = Promise.withResolvers<void>();
    const shown = Promise.withResolvers<void>();
    this.#shown = { closed: shown.promise, close: asked.resolve };
    const onError = (error: unknown): void => {
      if (!controller.manager.closing.aborted)
        notify(
          this.#context,
          `The MCP manager closed after an error: ${messageOf(error)}`,
          "error",
        );
      this.#dismiss();
    };
    const custom = this.#context.ui.custom<void>((tui, theme, keybindings, done) => {
      void asked.promise.then(() => done()).catch(() => {});
      controller.terminal = {
        closesOnEscape: true,
        close: () => controller.ui.setState({ showsManager: false }),
        copy: (text) =>
          void this.#modules.agent
            .copyToClipboard(text)
            .catch((error: unknown) =>
              controller.ui.setState({ message: { text: messageOf(error), tone: "bad" } }),
            ),
        async lend(work) {
          tui.stop();
          await work().finally(() => {
            tui.start();
            tui.requestRender(true);
          });
        },
      };
      return this.#mount(controller, {
        tui,
        theme,
        keybindings,
        library: this.#modules.tui,
        onError,
      });
    }, FULL_SCREEN);
    custom.catch(onError).then(shown.resolve, shown.resolve);
  }
}
