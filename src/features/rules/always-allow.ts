// The answer "Always allow this tool" to a question about a call.

import type { AlwaysAllow } from "../../runtime/interfaces.ts";
import { isPattern } from "../../shared/patterns.ts";
import { abbreviateHome } from "../../shared/text.ts";

/** Only a call that asks needs this code, so it isn't loaded at the start. */
const load = () => import("./stop-asking.ts");

export const alwaysAllow: AlwaysAllow = {
  async describe(context, server, tool) {
    // A rule for this name would be a pattern, and free other tools too.
    if (isPattern(tool.name))
      return { unavailable: "Its name has a *, so no rule can name it alone" };

    const { home } = context.places;
    const askers = (await load()).listAskers(context, server, [tool.name]);
    const places = new Set<string>();

    for (const { layer, removal } of askers) {
      if (!removal) return { unavailable: `Change that in ${abbreviateHome(layer.file, home)}` };

      places.add(
        removal.source.isFile
          ? `edits ${abbreviateHome(removal.source.path, home)}`
          : "until Pi exits",
      );
    }

    return { detail: [...places].join(", ") };
  },

  plan: async (context, server, tool) =>
    (await load()).planStopAsking(context, server, [tool.name], {}),
};
