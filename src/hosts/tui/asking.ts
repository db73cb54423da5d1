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
    sourceFor(context, asks),
  );
}

/** No override can end a question, so for that there is none to offer. */
const sourceFor =
  ({ manager }: CommandContext, asks: boolean) =>
  (server: Server): Source =>
    asks ? findEditedEntry(server).source : manager.targets.user;

/** `A` on tools: they all ask afterwards, unless they all did before. */
export async function toggleAsking(context: CommandContext, rows: ToolRow[]): Promise<void> {
  const { manager, state } = context;
  const granted = state.granted.difference(new Set(rows.map(({ key }) => key)));
  if (granted.size < state.granted.size) {
    manager.store.setState({ granted });
    if (rows.every(({ access }) => access !== "allow"))
      return context.showMessage("You will be asked again", "good");
  }
  const asks =
    rows.some(({ access }) => access === "allow") ||
    rows.every(({ access }) => access === "refuse");
  await saveToolEdits(
    context,
    asks ? rows : rows.filter(({ access }) => access === "ask"),
    (editor, server, tools, options) => editor.setAsking(server, tools, asks, options),
    sourceFor(context, asks),
  );
}
