import { type ReactElement, useRef } from "react";
import type { CommandContext } from "../../src/hosts/tui/context.ts";
import {
  SIGN_IN_STEP_COUNT,
  selectSignInLines,
  selectSignInProgress,
} from "../../src/hosts/tui/selectors/sign-in.ts";
import { signIn, signOut } from "../../src/hosts/tui/sign-in.ts";
import type { ScreenRoute } from "../../src/hosts/tui/store/routes.ts";
import type { Field, Values } from "../../src/shared/form.ts";
import { useSelector } from "../context.ts";
import { FormPanel } from "../parts/FormPanel.tsx";
import { MenuPanel } from "../parts/MenuPanel.tsx";

const REDIRECT_FIELD: Field = {
  name: "address",
  label: "Redirect",
  kind: "text",
  help: "Browser on another machine? Paste the address it ends up at.",
};

/** The steps of a sign-in, its URL, and a field for the redirect. */
export function SignIn({ server }: ScreenRoute<"sign-in">): ReactElement {
  const current = useSelector((scene) => selectSignInProgress(scene, server));

  // With no current step, the sign-in is either about to begin or connecting with its new tokens.
  const hasBegun = useRef(false);
  if (current) hasBegun.current = true;
  const progress = current ?? {
    stepIndex: hasBegun.current ? SIGN_IN_STEP_COUNT : 0,
    url: undefined,
  };

  const onSubmit = ({ manager, showMessage }: CommandContext, { address = "" }: Values): void => {
    const refusal = manager.signIns.submitRedirect(server, address);
    if (refusal) showMessage(refusal, "bad");
  };

  return (
    <FormPanel
      isFull
      title={`Sign in to ${server}`}
      above={(area) => selectSignInLines(progress, area)}
      fields={[REDIRECT_FIELD]}
      copy={progress.url}
      enter="use the address"
      onSubmit={onSubmit}
    />
  );
}

export function Account({ server }: ScreenRoute<"account">): ReactElement {
  const isSignedIn = useSelector(({ state }) => state.servers.get(server)?.signedIn);
  const options = isSignedIn
    ? [
        { value: "out", label: "Sign out", detail: "deletes the stored sign-in" },
        { value: "in", label: "Sign in again" },
      ]
    : [{ value: "in", label: "Sign in" }];

  return (
    <MenuPanel
      title={`You are signed ${isSignedIn ? "in to" : "out of"} ${server}`}
      options={options}
      onPick={(context, { value }) =>
        value === "in" ? signIn(context, server) : signOut(context, server)
      }
    />
  );
}
