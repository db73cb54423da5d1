import { type ReactElement, useMemo } from "react";
import { submitFlowForm } from "../../src/hosts/tui/flow-form.ts";
import { tryValueEdits } from "../../src/hosts/tui/pasted-fields.ts";
import {
  listFilledFields,
  listSnippetFields,
  previewPasted,
} from "../../src/hosts/tui/store/add-screens.ts";
import type { ScreenRoute } from "../../src/hosts/tui/store/routes.ts";
import { plural } from "../../src/shared/text.ts";
import { useOpenScreen } from "../context.ts";
import { FormPanel } from "../parts/FormPanel.tsx";
import { createDestinationField, useTakenNames } from "./AddForm.tsx";

/** The other fields scroll, so that the preview and its warnings stay in view. */
const MINIMUM_FIELD_ROWS = 6;

/** Previews what was pasted or found, and asks for its placeholders. */
export function SnippetForm({ pasted, destination }: ScreenRoute<"snippet">): ReactElement {
  const takenNames = useTakenNames();
  const { typed } = useOpenScreen();
  const edited = useMemo(() => tryValueEdits(pasted, typed), [pasted, typed]);
  const filledFields = useMemo(() => listFilledFields(pasted), [pasted]);
  const body = useMemo(() => edited.flatMap(previewPasted), [edited]);

  const fields = useMemo(
    () => [
      ...listSnippetFields(edited, takenNames),
      createDestinationField(destination),
      ...filledFields,
    ],
    [edited, takenNames, destination, filledFields],
  );

  return (
    <FormPanel
      title={`Add ${plural(pasted.length, "server")}`}
      body={body}
      fields={fields}
      minimumFieldRows={MINIMUM_FIELD_ROWS}
      enter="save and connect"
      onSubmit={submitFlowForm}
    />
  );
}
