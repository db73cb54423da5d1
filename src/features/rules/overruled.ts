import { addNotes, type ChangeSet } from "../../changes/change-set.ts";
import { toServerTools } from "../../config/server.ts";
import { createStatusJudge, type ToolStatus } from "../../policy/exposure.ts";
import { describeReason } from "../../policy/reason.ts";
import type { Exposure } from "../../policy/types.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import type { Tool } from "../../shared/catalog.ts";
import { findDefinition } from "./edit-rules.ts";

/** Adds a note when another rule keeps one of the chosen tools from the exposure that the user asked for. */
export function noteOverruled(
  context: ConfigContext,
  changeSet: ChangeSet,
  name: string,
  exposure: Exposure,
  isChosen: (tool: Tool, status: ToolStatus) => boolean,
): ChangeSet {
  return addNotes(changeSet, ({ loadConfig }) => {
    const policy = findDefinition(loadConfig(), name)?.config?.policy;
    if (!policy) return [];

    const server = toServerTools(context.server(name));
    const judge = createStatusJudge(policy, server);
    const [first, ...others] = server.tools
      .map((tool) => ({ tool, status: judge(tool) }))
      .filter(({ tool, status }) => status.exposure !== exposure && isChosen(tool, status));
    if (!first) return [];

    const { tool, status } = first;
    const more = others.length > 0 ? ` Other rules hold for ${others.length} more.` : "";

    return [`${tool.name} stays ${status.exposure}: ${describeReason(status.because)}.${more}`];
  });
}
