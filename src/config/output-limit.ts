import type { Tool } from "../shared/catalog.ts";
import type { Settings } from "./schema.ts";
import type { ServerConfig } from "./server.ts";

/** The longest result text that the model gets whole, and who set that. */
export function outputLimit(
  settings: Settings,
  config?: ServerConfig,
  tool?: Tool,
): { bytes: number; from: string } {
  const declared = tool?._meta?.["pi/maxOutputBytes"];
  if (typeof declared === "number" && Number.isSafeInteger(declared) && declared > 0) {
    return { bytes: declared, from: "the tool's _meta" };
  }
  if (config?.maxOutputBytes)
    return { bytes: config.maxOutputBytes, from: "the server's maxOutputBytes" };
  if (settings.maxOutputBytes)
    return { bytes: settings.maxOutputBytes, from: "the top-level maxOutputBytes" };
  return { bytes: 20_480, from: "the default" };
}
