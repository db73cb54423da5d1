import { type ReactElement, useMemo, useRef } from "react";
import { saveEdit } from "../../src/hosts/tui/edit.ts";
import { listEditFields } from "../../src/hosts/tui/edit-fields.ts";
import type { ScreenRoute } from "../../src/hosts/tui/store/routes.ts";
import { useOpenScreen, useServer } from "../context.ts";
import { FormPanel } from "../parts/FormPanel.tsx";
import { MissingPanel } from "../parts/PagePanel.tsx";

/** A field that the user hasn't touched follows the file, and is never saved. */
export function EditForm({ server: name }: ScreenRoute<"edit">): ReactElement {
  const server = useServer(name);
  const hasTyped = Object.keys(useOpenScreen().typed).length > 0;
  const fields = useMemo(() => server?.config && listEditFields(server, server.config), [server]);

  // A masked secret looks the same after it has changed in the file. To notice that, the save
  // compares the file with the server as it was when the user began to type.
  const beforeTyping = useRef(server);
  if (!hasTyped) beforeTyping.current = server;

  if (!server || !fields) return <MissingPanel name={name} />;

  return (
    <FormPanel
      title={`Edit ${name}`}
      fields={fields}
      enter="save"
      onSubmit={(context, values, stale) =>
        saveEdit(context, server, values, { stale, beforeTyping: beforeTyping.current ?? server })
      }
    />
  );
}
