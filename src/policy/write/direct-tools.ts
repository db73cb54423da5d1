import type { Patch } from "../../shared/json.ts";
import type { Policy } from "../types.ts";

/** The patches that say in Pi's fields what `directTools` says. False when those can't. */
export function convertDirectTools({
  exposure: { exposure, toolExposure, directTools },
}: Policy): Patch[] | false {
  // A rule for an exact name would outrank the patterns that `directTools` gives way to.
  if (directTools === false || Object.keys(toolExposure).length > 0) return false;
  if (exposure || !directTools) return [];
  if (directTools === true) return [{ path: ["exposure"], value: "direct" }];

  return directTools.map((tool) => ({ path: ["toolExposure", tool], value: "direct" }));
}
