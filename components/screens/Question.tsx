import { type ReactElement, useRef } from "react";
import type { CommandContext } from "../../src/hosts/tui/context.ts";
import type { ScreenRoute } from "../../src/hosts/tui/store/routes.ts";
import type { Values } from "../../src/shared/form.ts";
import { mapValues } from "../../src/shared/json.ts";
import { useOpenScreen } from "../context.ts";
import { FormPanel } from "../parts/FormPanel.tsx";
import { MenuPanel } from "../parts/MenuPanel.tsx";

/** A question from a server, an app or a call. It is plain data, because RPC mode and the shell ask it too. */
export function Question({ dialog }: ScreenRoute<"question">): ReactElement {
  // A question that the user didn't expect takes the whole window, so that they can read all of it.
  // The first value is kept, or the screen would shrink when the guard is lifted.
  const isFull = useRef(useOpenScreen().guard !== undefined).current;
  if (dialog.kind === "menu") return <MenuPanel {...dialog} isFull={isFull} />;

  const answerWith =
    (key: string) =>
    ({ screen }: CommandContext, values: Values) =>
      screen?.close({ key, value: "", values });
  const keys = mapValues(dialog.keys ?? {}, (label, key) => ({ label, run: answerWith(key) }));
  return (
    <FormPanel
      {...dialog}
      isFull={isFull}
      enter={dialog.enter ?? "send"}
      keys={keys}
      onSubmit={answerWith("enter")}
    />
  );
}
