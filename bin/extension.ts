import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { createExtension } from "../src/pi/extension.ts";
import type { Kit } from "../src/pi/kit.ts";

/** React and Ink load only when there is something to draw. */
export function activate(pi: ExtensionAPI, kit: Kit): void {
  createExtension(pi, kit, async () => (await import("../components/mounts/pi.ts")).mountInPi);
}
