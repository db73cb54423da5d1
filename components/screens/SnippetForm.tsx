import { type ReactElement, useMemo } from "react";
import { submitFlowForm } from "../../src/hosts/tui/flow-form.ts";
import { listSnippetFields, previewPasted } from "../../src/hosts/tui/store/add-screens.ts";
import type { ScreenRoute } from "../../src/hosts/tui/store/routes.ts";
import { plural } from "../../src/shared/text.ts";
import { FormPanel } from "../parts/FormPanel.tsx";
import { createDestinationField, useTakenNames } from "./AddForm.tsx";

/** Previews what was pasted or found, and asks for its placeholders. */
export function SnippetForm({ pasted }: ScreenRoute<"snippet">): ReactElement {
  const takenNames = useTakenNames();
  const body = useMemo(() => pasted.flatMap(previewPasted), [pasted]);

  const fields = useMemo(() => {
    const isForProject = pasted.some(({ toProject }) => toProject);

    return [...listSnippetFields(pasted, takenNames), createDestinationField(isForProject)];
  }, [pasted, takenNames]);

  return (
    <FormPanel
      title={`Add ${plural(pasted.length, "server")}`}
      body={body}
      fields={fields}
      enter="save and connect"
      onSubmit={submitFlowForm}
    />
  );
}
