import type { ReactElement } from "react";
import {
  listAlternativeOptions,
  previewAlternative,
} from "../../src/hosts/tui/store/add-screens.ts";
import type { ScreenRoute } from "../../src/hosts/tui/store/routes.ts";
import { MenuPanel } from "../parts/MenuPanel.tsx";
import { useTakenNames } from "./AddForm.tsx";

/** A snippet or a registry's entry gives several ways to add a server, and the user picks one. */
export function AlternativePicker({ alternatives }: ScreenRoute<"alternatives">): ReactElement {
  const takenNames = useTakenNames();

  return (
    <MenuPanel
      title="Add which of these?"
      options={listAlternativeOptions(alternatives)}
      preview={(value) => previewAlternative(alternatives[Number(value)] ?? [], takenNames)}
    />
  );
}
