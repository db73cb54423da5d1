import { consent } from "../../shared/dialog.ts";
import { tildePath } from "../../shared/text.ts";
import type { Context } from "./context.ts";
import { save } from "./save.ts";

/** Asks before a lower entry with fewer rules may run in the removed one's place. */
export async function removeServer(context: Context, name: string): Promise<boolean> {
  const { manager } = context;
  const { findUncovered } = await import("../../features/edit/remove.ts");
  const uncovered = findUncovered(manager, name);
  if (!uncovered) return save(context, (editor) => editor.remove(name));

  const body = [tildePath(uncovered.warning, manager.places.home)];
  const dialog = consent(`Let the other ${name} run?`, body, "Let it run", "Keep it off");
  const answer = await context.ask({ kind: "question", dialog: { ...dialog, isInvited: true } });
  if (!answer) return false;

  return save(context, (editor) => editor.remove(name, { mayUncover: answer.value === "yes" }));
}
