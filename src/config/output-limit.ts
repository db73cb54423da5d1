import type { Tool } from "../shared/catalog.ts";
import type { Settings } from "./schema.ts";
import type { ServerConfig } from "./server.ts";

const DEFAULT_MAX_OUTPUT_BYTES = 20_480;

/** The longest result text that the model gets whole, and where that limit was set. */
export function getOutputLimit(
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

  return { bytes: DEFAULT_MAX_OUTPUT_BYTES, from: "the default" };
}
