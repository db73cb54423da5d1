import { type ReactElement, useMemo } from "react";
import { editableFields, saveEdit } from "../../src/commands/edit.ts";
import type { RouteOf } from "../../src/store/routes.ts";
import { useServer } from "../context.ts";
import { FormPanel } from "../parts/FormPanel.tsx";
import { Gone } from "../parts/PagePanel.tsx";

/** A field that the user hasn't touched follows the file, and is never saved. */
export function EditForm({ server: name }: RouteOf<"edit">): ReactElement {
  const server = useServer(name);
  const fields = useMemo(() => server?.config && editableFields(server, server.config), [server]);
  if (!server || !fields) return <Gone name={name} />;
  return (
    <FormPanel
      title={`Edit ${name}`}
      fields={fields}
      enter="save"
      onSubmit={(context, values, stale) => saveEdit(context, server, values, stale)}
    />
  );
}
