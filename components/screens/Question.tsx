import { type ReactElement, useRef } from "react";
import type { Context } from "../../src/hosts/tui/context.ts";
import type { RouteOf } from "../../src/hosts/tui/store/routes.ts";
import type { Values } from "../../src/shared/form.ts";
import { mapValues } from "../../src/shared/json.ts";
import { useOpenScreen } from "../context.ts";
import { FormPanel } from "../parts/FormPanel.tsx";
import { MenuPanel } from "../parts/MenuPanel.tsx";

/** What a server, an app or a call wants to know. It is data, since RPC mode and the shell ask it too. */
export function Question({ dialog }: RouteOf<"question">): ReactElement {
  // One that comes unasked gets the whole window, so that as much as can be of it is read.
  const isFull = useRef(useOpenScreen().guard !== undefined).current;
  if (dialog.kind === "menu") return <MenuPanel {...dialog} isFull={isFull} />;
  const answer =
    (key: string) =>
    ({ screen }: Context, values: Values) =>
      screen?.close({ key, value: "", values });
  const keys = mapValues(dialog.keys ?? {}, (label, key) => ({ label, run: answer(key) }));
  return (
    <FormPanel
      {...dialog}
      isFull={isFull}
      enter={dialog.enter ?? "send"}
      keys={keys}
      onSubmit={answer("enter")}
    />
  );
}
