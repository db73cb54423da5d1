import type { Manager } from "../../runtime/manager.ts";
import { getCommandKey } from "../tui/commands.ts";
import { Controller } from "../tui/controller.ts";
import { runOpeningCommand } from "../tui/open.ts";
import { type GlobalOptions, withManager } from "./run.ts";

export type Mount = (controller: Controller, onFirstFrame: () => void) => Promise<void>;

/**
 * Opens the standalone manager. People open it to check their servers,
 * so it connects all of them after the first frame, unless `cached` is set.
 */
export async function openManager(
  options: GlobalOptions & { cached?: boolean },
  mount: Mount,
): Promise<void> {
  let controller: Controller;

  const show = async (manager: Manager): Promise<void> => {
    controller = new Controller(manager);

    await mount(controller, () => {
      manager.start(options.cached ? "none" : "all");
      if (options.cached)
        controller.ui.setState({
          message: {
            text: `Nothing is started. Press ${getCommandKey("check-all")} to check every server.`,
          },
        });

      void runOpeningCommand(controller, { kind: "manager" });
    });

    controller.screens.end();
    await controller.idle();
  };

  await withManager(options, show, { ask: (dialog, signal) => controller.ask(dialog, signal) });
}
