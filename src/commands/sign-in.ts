import type { Form } from "../model/dialog.ts";
import type { Server } from "../model/server.ts";
import type { Context } from "./context.ts";

/** Walks through the browser sign-in. Esc cancels at any step. */
export async function signIn(context: Context, name: string): Promise<void> {
  const cancel = new AbortController();
  const form: Form = {
    kind: "form",
    title: `Sign in to ${name}`,
    signingIn: name,
    enter: "use the address",
    fields: [
      {
        name: "address",
        label: "Redirect",
        kind: "text",
        help: "Browser on another machine? Paste the address it ends up at.",
      },
    ],
    check: () => "The sign-in page is not ready yet",
  };
  const shown = context.show(form);
  void shown.answer.then((answer) => answer ?? cancel.abort());
  const onAuthorize = (url: string, offer: (address: string) => string | undefined): void =>
    shown.update({ ...form, copy: url, check: ({ address = "" }) => offer(address) });
  await context
    .wait(context.manager.signIns.signIn(name, { signal: cancel.signal, onAuthorize }))
    .finally(shown.close);
  context.say(`Signed in to ${name}`, "good");
}

export async function signInOrOut(
  context: Context,
  { name, signedIn, state }: Server,
): Promise<void> {
  if (!signedIn || state.kind === "needs-auth") return signIn(context, name);
  const options = [
    { value: "out", label: "Sign out", detail: "deletes the stored tokens, for Pi too" },
    { value: "in", label: "Sign in again" },
  ];
  const answer = await context.ask({
    kind: "menu",
    title: `You are signed in to ${name}`,
    options,
  });
  if (answer?.value === "in") return signIn(context, name);
  if (!answer) return;
  await context.manager.signIns.signOut(name);
  context.say(`Signed out of ${name}`);
}
