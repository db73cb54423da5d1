import { createConsentMenu } from "../../shared/dialog.ts";
import { abbreviateHome } from "../../shared/text.ts";
import type { CommandContext } from "./context.ts";
import { save } from "./save.ts";

/** Asks before a lower entry with fewer rules may run in the removed one's place. */
export async function removeServer(context: CommandContext, name: string): Promise<boolean> {
  const { manager } = context;
  const { listUncoveredByRemoval } = await import("../../features/edit/remove.ts");
  const uncovered = listUncoveredByRemoval(manager, name);
  if (uncovered.length === 0) return save(context, (editor) => editor.remove(name));

  const body = uncovered.map(({ warning }) => abbreviateHome(warning, manager.places.home));
  const dialog = createConsentMenu(`Let the other ${name} run?`, body, "Let it run", "Keep it off");
  const answer = await context.ask({ kind: "question", dialog: { ...dialog, isInvited: true } });
  if (!answer) return false;

  return save(context, (editor) => editor.remove(name, { mayUncover: answer.value === "yes" }));
}
