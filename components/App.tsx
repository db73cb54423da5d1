import { Box, useInput, usePaste } from "ink";
import type { ReactElement } from "react";
import { topDialog } from "../src/store/ui.ts";
import { type Surroundings, SurroundingsContext, useUi } from "./context.ts";
import { DialogScreen } from "./dialogs/DialogScreen.tsx";
import { keysOf, looksPasted } from "./keys.ts";
import { ManagerScreen } from "./screens/ManagerScreen.tsx";

/** The whole manager, the same in Pi and standalone. */
export function App({ surroundings }: { surroundings: Surroundings }): ReactElement {
  const { controller } = surroundings;
  usePaste((text) => controller.paste(text));
  useInput((input, key) => {
    if (looksPasted(input)) controller.paste(input);
    else for (const name of keysOf(input, key)) controller.press(name);
  });
  return (
    <SurroundingsContext value={surroundings}>
      <Screen />
    </SurroundingsContext>
  );
}

function Screen(): ReactElement {
  const ui = useUi();
  const { size, showsManager } = ui;
  const top = topDialog(ui);
  return (
    <Box flexDirection="column" width={size.columns} height={size.rows}>
      {top ? <DialogScreen key={top.id} open={top} /> : showsManager && <ManagerScreen />}
    </Box>
  );
}
