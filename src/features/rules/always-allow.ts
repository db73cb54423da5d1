// The answers to a question about a call that start with "Always allow".

import type { Source } from "../../config/server.ts";
import type { AlwaysAllow, ConfigContext } from "../../runtime/interfaces.ts";
import { isPattern } from "../../shared/patterns.ts";
import { abbreviateHome } from "../../shared/text.ts";

// Only a call that asks needs this code, so it isn't loaded at the start.
const loadStopAsking = () => import("./stop-asking.ts");
const loadArgumentRules = () => import("./argument-rules.ts");
const loadAllowTargets = () => import("./allow-targets.ts");

interface Targets {
  sources: Source[];
  /** A file whose question we can't end. */
  blockedBy: string | undefined;
}

async function findToolTargets(
  context: ConfigContext,
  server: string,
  tool: string,
): Promise<Targets> {
  const askers = (await loadStopAsking()).listAskers(context, server, [tool]);

  return {
    sources: askers.flatMap(({ removal }) => removal?.source ?? []),
    blockedBy: askers.find(({ removal }) => !removal)?.layer.file,
  };
}

function describeEdit({ isFile, path, privateTo }: Source, home: string): string {
  if (privateTo === "project") return "edits your private file for this project";

  return isFile ? `edits ${abbreviateHome(path, home)}` : "until Pi exits";
}

export const alwaysAllow: AlwaysAllow = {
  async describe(context, server, tool, rule) {
    // A rule for this name would be a pattern, and free other tools too.
    if (isPattern(tool.name))
      return { unavailable: "Its name has a *, so no rule can name it alone" };

    const { home } = context.places;
    const { sources, blockedBy } = rule
      ? (await loadAllowTargets()).chooseAllowTargets(context, server, tool.name, {})
      : await findToolTargets(context, server, tool.name);

    if (blockedBy) return { unavailable: `Change that in ${abbreviateHome(blockedBy, home)}` };

    return { detail: [...new Set(sources.map((source) => describeEdit(source, home)))].join(", ") };
  },

  async plan(context, server, tool, rule) {
    if (rule) return (await loadArgumentRules()).planArgumentRule(context, server, rule, {});

    return (await loadStopAsking()).planStopAsking(context, server, [tool.name], {});
  },
};
