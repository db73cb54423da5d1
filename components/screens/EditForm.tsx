import { type ReactElement, useMemo, useRef } from "react";
import { editableFields, saveEdit } from "../../src/hosts/tui/edit.ts";
import type { RouteOf } from "../../src/hosts/tui/store/routes.ts";
import { useOpenScreen, useServer } from "../context.ts";
import { FormPanel } from "../parts/FormPanel.tsx";
import { Gone } from "../parts/PagePanel.tsx";

/** A field that the user hasn't touched follows the file, and is never saved. */
export function EditForm({ server: name }: RouteOf<"edit">): ReactElement {
  const server = useServer(name);
  const fields = useMemo(() => server?.config && editableFields(server, server.config), [server]);
  // A secret looks the same when it has changed, so the save is checked against the entry as it was at the first key.
  const typedOver = useRef(server?.raw);
  if (Object.keys(useOpenScreen().typed).length === 0) typedOver.current = server?.raw;
  if (!server || !fields) return <Gone name={name} />;
  return (
    <FormPanel
      title={`Edit ${name}`}
      fields={fields}
      enter="save"
      onSubmit={(context, values, stale) =>
        saveEdit(context, server, values, { stale, typedOver: typedOver.current ?? server.raw })
      }
    />
  );
}
