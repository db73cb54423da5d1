import { type ReactElement, useRef } from "react";
import { SIGN_IN_LABELS, SIGN_IN_STEPS } from "../../src/config/state.ts";
import type { Context } from "../../src/hosts/tui/context.ts";
import { signIn, signOut } from "../../src/hosts/tui/sign-in.ts";
import type { RouteOf } from "../../src/hosts/tui/store/routes.ts";
import type { Field, Values } from "../../src/shared/form.ts";
import { wrap } from "../../src/shared/layout.ts";
import { type Line, toned } from "../../src/shared/text.ts";
import { useScene } from "../context.ts";
import type { Area } from "../parts/area.ts";
import { FormPanel } from "../parts/FormPanel.tsx";
import { MenuPanel } from "../parts/MenuPanel.tsx";

const FIELDS: Field[] = [
  {
    name: "address",
    label: "Redirect",
    kind: "text",
    help: "Browser on another machine? Paste the address it ends up at.",
  },
];

function stepLines(reached: number, url: string | undefined, { width, height }: Area): Line[] {
  const steps = SIGN_IN_STEPS.map((each, at): Line => {
    if (at === reached) return [toned("accent", ` … ${SIGN_IN_LABELS[each]}`)];
    return [at < reached ? toned("good", " ✓ ") : "   ", toned("dim", SIGN_IN_LABELS[each])];
  });
  // No margin, so that selecting the rows copies the address whole.
  const link = url ? wrap([{ text: url, link: url, tone: "accent" }], width) : [];
  const layouts = [
    [...steps, ...(url ? ["", " If no browser opened, go to:"] : []), ...link],
    [...steps.slice(reached, reached + 1), ...link],
  ];
  const cut = [[toned("warn", " Cut short: ctrl+x copies it whole")], ...link].slice(
    0,
    Math.max(0, height),
  );
  return layouts.find((layout) => layout.length <= height) ?? cut;
}

/** The steps of a sign-in, its URL, and a field for the redirect. */
export function SignIn({ server: name }: RouteOf<"sign-in">): ReactElement {
  const state = useScene((scene) => scene.state.servers.get(name)?.state);
  const current = state?.kind === "signing-in" ? state : undefined;
  // Outside the steps, it is either about to begin or connecting with the new tokens.
  const hasBegun = useRef(false);
  hasBegun.current ||= current !== undefined;
  const reached = current
    ? SIGN_IN_STEPS.indexOf(current.step)
    : Number(hasBegun.current) * SIGN_IN_STEPS.length;
  const onSubmit = ({ manager, say }: Context, { address = "" }: Values): void => {
    const refusal = manager.signIns.offer(name, address);
    if (refusal) say(refusal, "bad");
  };
  return (
    <FormPanel
      isFull
      title={`Sign in to ${name}`}
      above={(area) => stepLines(reached, current?.url, area)}
      fields={FIELDS}
      copy={current?.url}
      enter="use the address"
      onSubmit={onSubmit}
    />
  );
}

export function Account({ server: name }: RouteOf<"account">): ReactElement {
  const isSignedIn = useScene(({ state }) => state.servers.get(name)?.signedIn);
  const options = isSignedIn
    ? [
        { value: "out", label: "Sign out", detail: "deletes the stored tokens, for Pi too" },
        { value: "in", label: "Sign in again" },
      ]
    : [{ value: "in", label: "Sign in" }];
  return (
    <MenuPanel
      title={`You are signed ${isSignedIn ? "in to" : "out of"} ${name}`}
      options={options}
      onPick={(context, { value }) =>
        value === "in" ? signIn(context, name) : signOut(context, name)
      }
    />
  );
}
