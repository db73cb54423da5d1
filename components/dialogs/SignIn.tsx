import type { ReactElement } from "react";
import type { Form } from "../../src/model/dialog.ts";
import { wrap } from "../../src/model/layout.ts";
import { SIGN_IN_LABELS, SIGN_IN_STEPS } from "../../src/model/state.ts";
import { type Line, toned } from "../../src/model/text.ts";
import type { OpenDialog } from "../../src/store/ui.ts";
import { useManagerState } from "../context.ts";
import { Lines } from "../parts/Lines.tsx";
import type { Area } from "../parts/Split.tsx";
import { FormFields } from "./FormFields.tsx";

/** The steps of a sign-in, its URL, and a field for the redirect. */
export function SignIn({
  open,
  form,
  width,
  height,
}: Area & { open: OpenDialog; form: Form }): ReactElement {
  const state = useManagerState().servers.get(form.signingIn ?? "")?.state;
  const current = state?.kind === "signing-in" ? state : undefined;
  const url = current?.url;
  // Outside the steps, it is either about to begin or connecting with the new tokens.
  const reached = current
    ? SIGN_IN_STEPS.indexOf(current.step)
    : form.copy
      ? SIGN_IN_STEPS.length
      : 0;
  const steps = SIGN_IN_STEPS.map((each, at): Line => {
    if (at === reached) return [toned("accent", ` … ${SIGN_IN_LABELS[each]}`)];
    return [at < reached ? toned("good", " ✓ ") : "   ", toned("dim", SIGN_IN_LABELS[each])];
  });
  // No margin, so that selecting the rows copies the address whole.
  const link = url ? wrap([{ text: url, link: url, tone: "accent" }], width) : [];
  const room = Math.max(0, height - 2);
  const layouts = [
    [...steps, ...(url ? ["", " If no browser opened, go to:"] : []), ...link],
    [...steps.slice(reached, reached + 1), ...link],
  ];
  const cut = [[toned("warn", " Cut short: ctrl+x copies it whole")], ...link].slice(0, room);
  const lines = layouts.find((layout) => layout.length <= room) ?? cut;
  return (
    <>
      <Lines lines={lines} width={width} />
      <FormFields open={open} form={form} width={width} height={height - lines.length} />
    </>
  );
}
