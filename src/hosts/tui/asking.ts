import { findEditedEntry, type Server, type Source } from "../../config/server.ts";
import type { WRITES } from "../../policy/types.ts";
import type { ToolRow } from "../../runtime/store/tools.ts";
import type { CommandContext } from "./context.ts";
import { saveServerEdits, saveToolEdits } from "./save.ts";

export type AskingChoice = typeof WRITES | "all" | "never";

export function setAsking(
  context: CommandContext,
  servers: string[],
  choice: AskingChoice,
): Promise<boolean> {
  const asks = choice !== "never";

  return saveServerEdits(
    context,
    servers,
    (editor, { name }, options) => editor.setAsking(name, asks ? choice : "all", asks, options),
    createSourceFinder(context, asks),
  );
}

/** A project override can't stop a tool from asking, so the user isn't offered one for that. */
const createSourceFinder =
  ({ manager }: CommandContext, asks: boolean) =>
  (server: Server): Source =>
    asks ? findEditedEntry(server).source : manager.targets.user;

/**
 * The `A` key. If any of the tools runs unasked, they all start to ask, and otherwise they stop.
 * A tool that was allowed for the session loses that first.
 */
export async function toggleAsking(context: CommandContext, rows: ToolRow[]): Promise<void> {
  const { manager, state } = context;
  const someRunUnasked = rows.some(({ access }) => access === "allow");

  const chosen = new Set(rows.map(({ key }) => key));
  const granted = new Map([...state.granted].filter(([key]) => !chosen.has(key)));

  if (granted.size < state.granted.size) {
    manager.store.setState({ granted });
    const isAllGranted = rows.every(
      ({ key, access }) => access !== "allow" || state.granted.has(key),
    );

    if (isAllGranted) return context.showMessage("You will be asked again", "good");
  }

  const asks = someRunUnasked || rows.every(({ access }) => access === "refuse");

  await saveToolEdits(
    context,
    asks ? rows : rows.filter(({ access }) => access === "ask"),
    (editor, server, tools, options) => editor.setAsking(server, tools, asks, options),
    createSourceFinder(context, asks),
  );
}
