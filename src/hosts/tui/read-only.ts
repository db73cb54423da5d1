import type { Server } from "../../config/server.ts";
import { findListedExposure, isAllowList } from "../../policy/exposure.ts";
import { isUnlisted } from "../../policy/reason.ts";
import type { Policy } from "../../policy/types.ts";
import { getToolRows, type ToolRow } from "../../runtime/store/tools.ts";
import { getToolEffect } from "../../shared/catalog.ts";
import { getOrGuessEffect } from "../../shared/guess-effect.ts";
import { askYesOrNo, type CommandContext } from "./context.ts";
import { saveServerEdits } from "./save.ts";

const isReadOnly = (row: ToolRow): boolean => getOrGuessEffect(row) === "read-only";

/** The tools that are hidden only because an allow-list doesn't have them. */
export const listUnlistedRows = (server: Server): ToolRow[] =>
  getToolRows(server).filter(({ access, because }) => access === "refuse" && isUnlisted(because));

export function keepOnly(context: CommandContext, name: string, tools: string[]): Promise<boolean> {
  const kept = new Set(tools);

  return saveServerEdits(context, [name], (editor, { catalog }, options) =>
    editor.keepOnly(name, catalog?.tools.filter((tool) => kept.has(tool.name)) ?? [], options),
  );
}

async function openAllTools(
  context: CommandContext,
  server: Server,
  policy: Policy,
): Promise<void> {
  const { name } = server;

  // If the list leaves out a read-only tool, the user narrowed it by hand. Don't drop it unasked.
  const wasNarrowed = listUnlistedRows(server).some(isReadOnly);
  if (wasNarrowed && !(await askYesOrNo(context, { kind: "open-all", server: name }))) return;

  await saveServerEdits(context, [name], (editor, _, options) =>
    editor.openAll(name, findListedExposure(policy), options),
  );
}

/** The `K` key. Allows only the server's read-only tools, or opens all its tools again. */
export async function toggleReadOnly(context: CommandContext, server: Server): Promise<unknown> {
  const { name, config } = server;
  const rows = getToolRows(server);
  const openRows = rows.filter(({ access }) => access !== "refuse");
  const marksReadOnlyTools = rows.some(({ tool }) => getToolEffect(tool) === "read-only");

  const hasNothingToHide = !marksReadOnlyTools || openRows.every(isReadOnly);
  if (config && isAllowList(config.policy) && hasNothingToHide)
    return openAllTools(context, server, config.policy);

  if (openRows.length === 0)
    return context.showMessage(`Every tool of ${name} is hidden already`, "warn");

  if (!marksReadOnlyTools) return context.open({ kind: "guess", server: name });

  const readOnlyNames = openRows.filter(isReadOnly).map(({ tool }) => tool.name);

  return keepOnly(context, name, readOnlyNames);
}
