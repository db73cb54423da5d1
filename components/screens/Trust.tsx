import type { ReactElement } from "react";
import type { RouteOf } from "../../src/hosts/tui/store/routes.ts";
import { trustReview } from "../../src/hosts/tui/trust.ts";
import type { Option } from "../../src/shared/dialog.ts";
import { type Line, toned } from "../../src/shared/text.ts";
import { useScene, useSurroundings } from "../context.ts";
import { MenuPanel } from "../parts/MenuPanel.tsx";

const OPTIONS: Option[] = [
  { value: "later", label: "Decide later" },
  {
    value: "yes",
    label: "Trust it",
    detail: "its servers start",
  },
  {
    value: "no",
    label: "Don't trust it",
    detail: "nothing from it runs, and its rules don't apply",
  },
];

/** Exactly what trusting the project lets run. */
export function TrustReview({ firstSeen }: RouteOf<"trust">): ReactElement {
  const { cwd } = useSurroundings().controller.manager.places;
  const page = useScene(({ state }) => {
    const { lines, seen } = trustReview(state, cwd);
    const { trusted, by } = state.trust;
    const changed: Line[] =
      seen === firstSeen
        ? []
        : [[toned("warn", "This has changed since you opened it. Go back, and read it afresh.")]];
    return {
      title: `Trust this project?${by === "nobody" ? "" : ` It is ${trusted ? "" : "not "}trusted now`}`,
      body: [...changed, "Pi also loads a trusted project's extensions and settings.", ...lines],
    };
  });
  return <MenuPanel {...page} isFull isConsent options={OPTIONS} />;
}
