import type { ReactElement } from "react";
import type { RouteOf } from "../../src/hosts/tui/store/routes.ts";
import { selectTrustPage, TRUST_OPTIONS } from "../../src/hosts/tui/store/trust-screen.ts";
import { useScene, useSurroundings } from "../context.ts";
import { MenuPanel } from "../parts/MenuPanel.tsx";

/** Exactly what trusting the project lets run. */
export function TrustReview({ firstSeen }: RouteOf<"trust">): ReactElement {
  const { cwd } = useSurroundings().controller.manager.places;
  const page = useScene(({ state }) => selectTrustPage(state, cwd, firstSeen));

  return <MenuPanel {...page} isFull isConsent options={TRUST_OPTIONS} />;
}
