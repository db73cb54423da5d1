import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { createExtension } from "../src/hosts/pi/extension.ts";
import type { PiModules } from "../src/hosts/pi/modules.ts";

/** React and Ink load only when there is something to draw. */
export function activate(pi: ExtensionAPI, modules: PiModules): void {
  createExtension(pi, modules, async () => (await import("../components/mounts/pi.ts")).mountInPi);
}
