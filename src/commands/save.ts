import type { Editor } from "../manager/editor.ts";
import type { Saved } from "../manager/saver.ts";
import { messageOf } from "../model/problem.ts";
import { formatTokens } from "../model/text.ts";
import { costChange } from "../store/tools.ts";
import type { Context } from "./context.ts";
import { askTrust } from "./trust.ts";

/** Makes an edit, and says what it changed and what that costs. False when the user backed out. */
export async function save(
  context: Context,
  edit: (editor: Editor) => Promise<Saved | Saved[]>,
): Promise<boolean> {
  const { manager, say } = context;
  const [{ Editor }, { TrustNeeded }] = await Promise.all([
    import("../manager/editor.ts"),
    import("../manager/saver.ts"),
  ]);
  const before = manager.store.getState();
  let all: Saved[];
  try {
    all = [await edit(new Editor(manager))].flat();
  } catch (error) {
    if (!(error instanceof TrustNeeded)) throw error;
    return (await askTrust(context)) && save(context, edit);
  }
  const changed = all.filter((saved) => saved.changed);
  const notes = all.flatMap((saved) => saved.notes);
  const delta = costChange(before, manager.store.getState());
  const cost =
    delta === 0
      ? ""
      : `: ${formatTokens(Math.abs(delta))} ${delta > 0 ? "more" : "fewer"} tokens in each request`;
  const summary = changed.map((saved) => saved.summary).join("; ") || "Nothing to change";
  const lasting =
    changed[0] &&
    (!changed[0].path
      ? "   until Pi exits"
      : summary.startsWith("Undid")
        ? "   U redo"
        : "   u undo");
  say([summary + cost + (lasting ?? ""), ...notes].join("   "), notes.length > 0 ? "warn" : "good");
  return true;
}

/** The same for a form, which comes back with the reason when the edit fails, so that nothing typed is lost. */
export function saveForm(
  context: Context,
  edit: (editor: Editor) => Promise<Saved>,
): Promise<boolean> {
  return save(context, edit).catch((error: unknown) => {
    context.say(messageOf(error), "bad");
    return false;
  });
}
