import type { ReactElement } from "react";
import { takesLetters } from "../../src/commands/dialog-keys.ts";
import { dialogLayout } from "../../src/commands/dialog-layout.ts";
import { type Line, toned } from "../../src/model/text.ts";
import type { OpenDialog } from "../../src/store/ui.ts";
import { useUi } from "../context.ts";
import { Footer, type Hint, messageLines } from "../parts/Footer.tsx";
import { Lines } from "../parts/Lines.tsx";
import { indented, rule } from "../parts/spans.ts";
import { FormFields } from "./FormFields.tsx";
import { MenuOptions } from "./MenuOptions.tsx";
import { SignIn } from "./SignIn.tsx";

function hintsOf(open: OpenDialog): Hint[] {
  const { dialog, guard } = open;
  if (guard) {
    const start: Hint =
      dialog.kind === "menu" ? ["↑↓", "choose an answer"] : ["tab", "start answering"];
    return [start, ...Object.entries(dialog.keys ?? {}), ["escape", "cancel"]];
  }
  const isPage = dialog.kind === "menu" && dialog.options.length === 0;
  const hints: (Hint | false)[] = [
    !isPage && ["enter", dialog.enter ?? "choose"],
    dialog.kind === "form" && dialog.fields.length > 1 && ["tab", "next field"],
    ...Object.entries(dialog.keys ?? {}),
    dialog.kind === "menu" && dialog.ticked !== undefined && ["space", "tick"],
    dialog.kind === "menu" && dialog.ticked !== undefined && ["*", "all"],
    Boolean(dialog.copy) && [takesLetters(open) ? "y" : "ctrl+x", "copy"],
    ["escape", dialog.kind === "form" || dialog.isConsent ? "cancel" : "back"],
  ];
  return hints.filter((hint) => hint !== false);
}

/** The rows of the body that fit. The last row says when there is more, so nothing is approved unseen. */
function scrolled(body: Line[], scroll: number, height: number): Line[] {
  if (body.length <= height) return body;
  const first = Math.max(0, Math.min(scroll, body.length - height + 1));
  const last = first + height - 1;
  return [
    ...body.slice(first, last),
    [toned("warn", `── lines ${first + 1}–${last} of ${body.length}: PgUp and PgDn scroll`)],
  ];
}

export function DialogScreen({ open }: { open: OpenDialog }): ReactElement {
  const ui = useUi();
  const { size } = ui;
  const { dialog, error } = open;
  const { body, bodyRows, controlRows } = dialogLayout(open, size);
  const width = size.columns;
  const said = messageLines(
    ui,
    error ? { text: error, tone: "bad" } : ui.message,
    controlRows > 4 ? 3 : 1,
  );
  const area = { width, height: controlRows - said.length + 1 };
  return (
    <>
      <Lines
        lines={[rule(dialog.title, width), ...indented(scrolled(body, open.scroll, bodyRows))]}
        width={width}
      />
      {dialog.kind === "menu" && <MenuOptions {...area} open={open} menu={dialog} />}
      {dialog.kind === "form" &&
        (dialog.signingIn ? (
          <SignIn {...area} open={open} form={dialog} />
        ) : (
          <FormFields {...area} open={open} form={dialog} />
        ))}
      <Footer message={said} hints={hintsOf(open)} width={width} />
    </>
  );
}
