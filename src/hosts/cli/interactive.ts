import type { Manager } from "../../runtime/manager.ts";
import { Controller } from "../tui/controller.ts";
import { begin } from "../tui/open.ts";
import { keyFor } from "../tui/table.ts";
import { type GlobalOptions, withManager } from "./run.ts";

export type Mount = (controller: Controller, onFirstFrame: () => void) => Promise<void>;

/** The standalone manager. It exists to check servers, so it connects them all once the first frame is up, unless `cached`. */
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
          message: { text: `Nothing is started. ${keyFor("check-all")} checks them all.` },
        });
      void begin(controller, { kind: "manager" });
    });
    controller.screens.end();
    await controller.idle();
  };
  await withManager(options, show, { ask: (dialog, signal) => controller.ask(dialog, signal) });
}
