// The answer "Always allow this tool" to a question about a call.
import type { AlwaysAllow } from "../../runtime/interfaces.ts";
import { tildePath } from "../../shared/text.ts";
import { askersOf, stopAsking } from "./asking.ts";

export const alwaysAllow: AlwaysAllow = {
  describe(context, server, tool) {
    const { home } = context.places;
    const askers = askersOf(context, server, tool);
    const foreign = askers.find(({ source }) => !source.defines);
    if (foreign) return { unavailable: `Change that in ${tildePath(foreign.source.path, home)}` };

    const places = askers.map(({ source }) =>
      source.isFile ? `edits ${tildePath(source.path, home)}` : "until Pi exits",
    );

    return { detail: [...new Set(places)].join(", ") };
  },

  plan: (context, server, tool) => stopAsking(context, server, [tool.name], {}),
};
