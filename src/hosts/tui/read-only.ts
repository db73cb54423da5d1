import type { Server } from "../../config/server.ts";
import { findListedExposure, isAllowList } from "../../policy/exposure.ts";
import { isUnlisted } from "../../policy/reason.ts";
import { type ToolRow, toolRows } from "../../runtime/store/tools.ts";
import { getToolEffect } from "../../shared/catalog.ts";
import { getOrGuessEffect } from "../../shared/guess-effect.ts";
import { askYesOrNo, type CommandContext } from "./context.ts";
import { saveServerEdits } from "./save.ts";

const reads = (row: ToolRow): boolean => getOrGuessEffect(row) === "read-only";

/** The tools that are hidden only because an allow-list doesn't have them. */
export const listUnlistedRows = (server: Server): ToolRow[] =>
  toolRows(server).filter(({ access, because }) => access === "refuse" && isUnlisted(because));

export function keepOnly(context: CommandContext, name: string, tools: string[]): Promise<boolean> {
  const kept = new Set(tools);
  return saveServerEdits(context, [name], (editor, { catalog }, options) =>
    editor.keepOnly(name, catalog?.tools.filter((tool) => kept.has(tool.name)) ?? [], options),
  );
}

/** `K`: makes the server an allow-list of its read-only tools, or opens it again. */
export async function toggleReadOnly(context: CommandContext, server: Server): Promise<unknown> {
  const { name, config } = server;
  const open = toolRows(server).filter(({ access }) => access !== "refuse");
  const isLabelled = toolRows(server).some(({ tool }) => getToolEffect(tool) === "read-only");
  if (config && isAllowList(config.policy) && (!isLabelled || open.every(reads))) {
    // A list that is narrower than K would make it is the user's own work, which K must not end by surprise.
    if (
      listUnlistedRows(server).some(reads) &&
      !(await askYesOrNo(context, { kind: "open-all", server: name }))
    )
      return;
    return saveServerEdits(context, [name], (editor, _, options) =>
      editor.openAll(name, findListedExposure(config.policy), options),
    );
  }
  if (open.length === 0)
    return context.showMessage(`Every tool of ${name} is hidden already`, "warn");
  if (!isLabelled) return context.open({ kind: "guess", server: name });
  return keepOnly(
    context,
    name,
    open.filter(reads).map(({ tool }) => tool.name),
  );
}
