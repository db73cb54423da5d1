// What the trust screen shows.
import type { TrustDecision } from "../../../features/trust/flow.ts";
import { reviewProject } from "../../../features/trust/review.ts";
import type { ManagerState } from "../../../runtime/store/store.ts";
import type { Option } from "../../../shared/dialog.ts";
import { type Line, withTone } from "../../../shared/text.ts";

export const TRUST_OPTIONS: (Option & { value: TrustDecision })[] = [
  { value: "later", label: "Decide later" },
  { value: "trust", label: "Trust it", detail: "its servers start" },
  {
    value: "refuse",
    label: "Don't trust it",
    detail: "nothing from it runs, and its rules can only restrict",
  },
];

const CHANGED = "This has changed since you opened it. Press Esc, and open it again.";

function describeTitle({ trusted, by }: ManagerState["trust"]): string {
  if (by === "nobody") return "Trust this project?";

  return `Trust this project? It is ${trusted ? "trusted" : "not trusted"} now`;
}

/** `firstSeen` is the review's fingerprint when the screen opened. */
export function selectTrustPage(
  state: ManagerState,
  cwd: string,
  firstSeen: string,
): { title: string; body: Line[] } {
  const { lines, fingerprint } = reviewProject(state, cwd);
  const warnings = fingerprint === firstSeen ? [] : [[withTone("warn", CHANGED)]];

  return {
    title: describeTitle(state.trust),
    body: [
      ...warnings,
      "The Pi coding agent also loads a trusted project's extensions and settings.",
      ...lines,
    ],
  };
}
