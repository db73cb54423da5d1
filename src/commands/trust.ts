import { reviewOf } from "../report/trust.ts";
import type { Context } from "./context.ts";

/** Shows what the project would run, and saves the user's decision. True when it is trusted now. */
export async function askTrust({ manager, ask, say }: Context): Promise<boolean> {
  const review = (): string[] => reviewOf(manager.store.getState(), manager.places.cwd);
  const body = review();
  const options = [
    { value: "later", label: "Decide later" },
    {
      value: "yes",
      label: "Trust it",
      detail: "its servers start, and Pi loads its extensions and settings",
    },
    {
      value: "no",
      label: "Don't trust it",
      detail: "nothing from it runs, and its rules don't apply",
    },
  ];
  const now = manager.store.getState().trust;
  const title = `Trust this project?${now.by === "nobody" ? "" : ` It is ${now.trusted ? "" : "not "}trusted now`}`;
  const answer = (await ask({ kind: "menu", title, body, options, isConsent: true }))?.value;
  if (answer !== "yes" && answer !== "no") return false;
  manager.reload();
  if (answer === "yes" && review().join() !== body.join()) {
    say("The project's files changed while you were reading. Press T to look again.", "warn");
    return false;
  }
  await manager.setTrust(answer === "yes");
  const { trusted, by } = manager.store.getState().trust;
  const overruled = by === "flag" && trusted !== (answer === "yes");
  say(
    overruled
      ? "Saved, but the command line decides for this run"
      : `This project is ${trusted ? "" : "not "}trusted`,
  );
  return trusted;
}
