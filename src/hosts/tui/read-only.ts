import type { Server } from "../../config/server.ts";
import { findListedExposure, isAllowList } from "../../policy/exposure.ts";
import { isUnlisted } from "../../policy/reason.ts";
import { type ToolRow, toolRows } from "../../runtime/store/tools.ts";
import { effectOf } from "../../shared/catalog.ts";
import { likelyEffect } from "../../shared/guess-effect.ts";
import { agrees, type Context } from "./context.ts";
import { saveForEach } from "./save.ts";

const reads = (row: ToolRow): boolean => likelyEffect(row) === "read-only";

/** The tools that are hidden only because an allow-list doesn't have them. */
export const listUnlistedRows = (server: Server): ToolRow[] =>
  toolRows(server).filter(({ access, because }) => access === "refuse" && isUnlisted(because));

export function keepOnly(context: Context, name: string, tools: string[]): Promise<boolean> {
  const kept = new Set(tools);
  return saveForEach(context, [name], (editor, { catalog }, options) =>
    editor.keepOnly(name, catalog?.tools.filter((tool) => kept.has(tool.name)) ?? [], options),
  );
}

/** `K`: makes the server an allow-list of its read-only tools, or opens it again. */
export async function toggleReadOnly(context: Context, server: Server): Promise<unknown> {
  const { name, config } = server;
  const open = toolRows(server).filter(({ access }) => access !== "refuse");
  const isLabelled = toolRows(server).some(({ tool }) => effectOf(tool) === "read-only");
  if (config && isAllowList(config.policy) && (!isLabelled || open.every(reads))) {
    // A list that is narrower than K would make it is the user's own work, which K must not end by surprise.
    if (
      listUnlistedRows(server).some(reads) &&
      !(await agrees(context, { kind: "open-all", server: name }))
    )
      return;
    return saveForEach(context, [name], (editor, _, options) =>
      editor.openAll(name, findListedExposure(config.policy), options),
    );
  }
  if (open.length === 0) return context.say(`Every tool of ${name} is hidden already`, "warn");
  if (!isLabelled) return context.open({ kind: "guess", server: name });
  return keepOnly(
    context,
    name,
    open.filter(reads).map(({ tool }) => tool.name),
  );
}
