import type { Host } from "../../runtime/host.ts";
import type { Manager } from "../../runtime/manager.ts";
import { getCommandKey } from "../tui/commands.ts";
import { Controller } from "../tui/controller.ts";
import { runOpeningCommand } from "../tui/open.ts";
import { type GlobalOptions, withManager } from "./run.ts";

export type Mount = (controller: Controller, onFirstFrame: () => void) => Promise<void>;

/** How `try` differs from the plain manager. */
interface ManagerVariant {
  host?: Partial<Host>;
  /** Runs before the first frame. */
  prepare?(manager: Manager): void;
  message?: string;
}

/**
 * Opens the standalone manager. People open it to check their servers,
 * so it connects all of them after the first frame, unless `cached` is set.
 */
export async function openManager(
  options: GlobalOptions & { cached?: boolean },
  mount: Mount,
  variant: ManagerVariant = {},
): Promise<void> {
  let controller: Controller;

  const cachedMessage = `Nothing is started. Press ${getCommandKey("check-all")} to check every server.`;
  const text = options.cached ? cachedMessage : variant.message;

  const show = async (manager: Manager): Promise<void> => {
    variant.prepare?.(manager);
    controller = new Controller(manager);

    await mount(controller, () => {
      manager.start(options.cached ? "none" : "all");
      if (text) controller.ui.setState({ message: { text } });

      void runOpeningCommand(controller, { kind: "manager" });
    });

    controller.screens.end();
    await controller.idle();
  };

  await withManager(options, show, {
    ...variant.host,
    ask: (dialog, signal) => controller.ask(dialog, signal),
  });
}
