import type { CommandContext } from "./context.ts";

/** Walks through the browser sign-in. Esc cancels at any step. */
export async function signIn(
  { manager, open, waitInBackground, showMessage }: CommandContext,
  name: string,
): Promise<void> {
  const screen = open({ kind: "sign-in", server: name });

  await waitInBackground(manager.signIns.signIn(name, { signal: screen.signal })).finally(() =>
    screen.close(),
  );
  showMessage(`Signed in to ${name}`, "good");
}

export async function signOut(
  { manager, showMessage }: CommandContext,
  name: string,
): Promise<void> {
  await manager.signIns.signOut(name);
  showMessage(`Signed out of ${name}`);
}
