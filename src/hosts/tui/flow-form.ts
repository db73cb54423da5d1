import type { Values } from "../../shared/form.ts";
import { getErrorMessage } from "../../shared/problem.ts";
import type { CommandContext, ScreenHandle } from "./context.ts";
import type { Route } from "./store/routes.ts";

/** For each open form, the flow that waits for its values. */
const waitingFlows = new WeakMap<ScreenHandle, (values: Values) => void>();

/** What Enter does in a `FlowForm`. */
export function submitFlowForm({ screen }: CommandContext, values: Values): void {
  if (screen) waitingFlows.get(screen)?.(values);
}

/**
 * A form that answers a flow's question, and stays open until the change is saved.
 * If a later step fails or is declined, the user can correct a field instead of typing them all again.
 */
export class FlowForm {
  readonly #context: CommandContext;
  #screen: ScreenHandle | undefined;

  constructor(context: CommandContext) {
    this.#context = context;
  }

  get #isOpen(): boolean {
    return this.#screen !== undefined && !this.#screen.signal.aborted;
  }

  /** Opens the form the first time, and waits for Enter. Undefined when the user closes it. */
  read(route: Route): Promise<Values | undefined> {
    this.#screen ??= this.#context.open(route);
    const screen = this.#screen;

    const submitted = new Promise<Values>((resolve) => waitingFlows.set(screen, resolve));
    const closed = screen.answer.then(() => undefined);

    return this.#context.waitInBackground(Promise.race([submitted, closed]));
  }

  /** Runs the flow again and again while the form is open. `runFlow` returns true once it has saved. */
  async repeatUntilSaved(runFlow: () => Promise<boolean>): Promise<void> {
    do {
      const lastWait = this.#screen && waitingFlows.get(this.#screen);

      try {
        if (await runFlow()) this.#screen?.close();
      } catch (error) {
        this.#context.showMessage(getErrorMessage(error), "bad");
      }

      // The flow ended before it read the form, and would only do so again.
      if (this.#screen && waitingFlows.get(this.#screen) === lastWait) this.#screen.close();
    } while (this.#isOpen);
  }
}
