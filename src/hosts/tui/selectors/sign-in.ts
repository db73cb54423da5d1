import { SIGN_IN_LABELS, SIGN_IN_STEPS } from "../../../config/state.ts";
import { wrap } from "../../../shared/layout.ts";
import { type Line, withTone } from "../../../shared/text.ts";
import type { AppState } from "../context.ts";
import type { Area } from "./shapes.ts";

export interface SignInProgress {
  /** An index into the steps. */
  stepIndex: number;
  url: string | undefined;
}

export const SIGN_IN_STEP_COUNT = SIGN_IN_STEPS.length;

/** Undefined before the first step and after the last. */
export function selectSignInProgress(scene: AppState, name: string): SignInProgress | undefined {
  const state = scene.state.servers.get(name)?.state;
  if (state?.kind !== "signing-in") return undefined;

  return { stepIndex: SIGN_IN_STEPS.indexOf(state.step), url: state.url };
}

function formatStep(label: string, index: number, currentIndex: number): Line {
  if (index === currentIndex) return [withTone("accent", ` … ${label}`)];

  return [index < currentIndex ? withTone("good", " ✓ ") : "   ", withTone("dim", label)];
}

/** The steps and the URL. When rows are short, the URL is kept and the steps give way. */
export function selectSignInLines({ stepIndex, url }: SignInProgress, area: Area): Line[] {
  const steps = SIGN_IN_STEPS.map((step, index) =>
    formatStep(SIGN_IN_LABELS[step], index, stepIndex),
  );
  // The link has no margin, so that selecting its rows copies the address whole.
  const link = url ? wrap([{ text: url, link: url, tone: "accent" }], area.width) : [];

  const full = [...steps, ...(url ? ["", " If no browser opened, go to:"] : []), ...link];
  if (full.length <= area.height) return full;

  const short = [...steps.slice(stepIndex, stepIndex + 1), ...link];
  if (short.length <= area.height) return short;

  const warning = [withTone("warn", " Cut short: ctrl+x copies it whole")];

  return [warning, ...link].slice(0, Math.max(0, area.height));
}
