import type { ReactElement } from "react";
import type { ScreenRoute } from "../../src/hosts/tui/store/routes.ts";
import { selectTrustPage, TRUST_OPTIONS } from "../../src/hosts/tui/store/trust-screen.ts";
import { useAppEnvironment, useSelector } from "../context.ts";
import { MenuPanel } from "../parts/MenuPanel.tsx";

/** Exactly what trusting the project lets run. */
export function TrustReview({ firstSeen }: ScreenRoute<"trust">): ReactElement {
  const { cwd } = useAppEnvironment().controller.manager.places;
  const page = useSelector(({ state }) => selectTrustPage(state, cwd, firstSeen));

  return <MenuPanel {...page} isFull isConsent options={TRUST_OPTIONS} />;
}
