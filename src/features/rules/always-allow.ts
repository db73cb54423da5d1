// The answer "Always allow this tool" to a question about a call.
import type { AlwaysAllow } from "../../runtime/interfaces.ts";
import { abbreviateHome } from "../../shared/text.ts";

/** Only a call that asks needs this code, so it isn't loaded at the start. */
const load = () => import("./stop-asking.ts");

export const alwaysAllow: AlwaysAllow = {
  async describe(context, server, tool) {
    const { home } = context.places;
    const askers = (await load()).listAskers(context, server, [tool.name]);
    const places = new Set<string>();

    for (const { layer, ending } of askers) {
      if (!ending) return { unavailable: `Change that in ${abbreviateHome(layer.file, home)}` };

      places.add(
        ending.source.isFile
          ? `edits ${abbreviateHome(ending.source.path, home)}`
          : "until Pi exits",
      );
    }

    return { detail: [...places].join(", ") };
  },

  plan: async (context, server, tool) =>
    (await load()).planStopAsking(context, server, [tool.name], {}),
};
