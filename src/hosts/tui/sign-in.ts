import type { CommandContext } from "./context.ts";

/** Walks through the browser sign-in. Esc cancels at any step. */
export async function signIn(
  { manager, open, waitInBackground: wait, showMessage: say }: CommandContext,
  name: string,
): Promise<void> {
  const screen = open({ kind: "sign-in", server: name });

  await wait(manager.signIns.signIn(name, { signal: screen.signal })).finally(() => screen.close());
  say(`Signed in to ${name}`, "good");
}

export async function signOut(
  { manager, showMessage: say }: CommandContext,
  name: string,
): Promise<void> {
  await manager.signIns.signOut(name);
  say(`Signed out of ${name}`);
}
