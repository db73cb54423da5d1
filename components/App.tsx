import { Box, useInput, usePaste } from "ink";
import { type ReactElement, useEffect, useState } from "react";
import { topScreen } from "../src/hosts/tui/store/ui.ts";
import {
  OpenScreenContext,
  type Surroundings,
  SurroundingsContext,
  useScene,
  useSurroundings,
} from "./context.ts";
import { keysOf, looksPasted } from "./keys.ts";
import { Clicks, ClicksContext, useMouse } from "./mouse.ts";
import { Home } from "./views/Home.tsx";

type Screens = typeof import("./screens/index.tsx");

/** The whole manager, the same in Pi and standalone. */
export function App({ surroundings }: { surroundings: Surroundings }): ReactElement {
  const { controller } = surroundings;
  const [clicks] = useState(() => new Clicks());
  usePaste((text) => controller.paste(text));
  useInput((input, key) => {
    if (looksPasted(input)) controller.paste(input);
    else for (const name of keysOf(input, key)) controller.press(name);
  });
  useMouse(clicks, controller);
  return (
    <SurroundingsContext value={surroundings}>
      <ClicksContext value={clicks}>
        <Window />
      </ClicksContext>
    </SurroundingsContext>
  );
}

/** The screens' code is loaded when the first one opens, so that the first frame doesn't wait for it. */
function useScreens(isWanted: boolean): Screens | undefined {
  const { screens, ui } = useSurroundings().controller;
  const [loaded, setLoaded] = useState<Screens>();
  useEffect(() => {
    if (!isWanted) return;
    import("./screens/index.tsx").then(setLoaded, () => {
      screens.closeAll();
      ui.setState({
        message: { text: "mcp-manager's files have changed. Start it again.", tone: "bad" },
      });
    });
  }, [isWanted, screens, ui]);
  return loaded;
}

/** Keeps the time while a server is connecting, so that its row can count the seconds. */
function useClock(): void {
  const { ui } = useSurroundings().controller;
  const isNeeded = useScene(({ state }) =>
    [...state.servers.values()].some((server) => server.state.kind === "connecting"),
  );
  useEffect(() => {
    const timer = isNeeded
      ? setInterval(() => ui.setState({ now: Date.now() }), 1000).unref()
      : undefined;
    return () => clearInterval(timer);
  }, [isNeeded, ui]);
}

function Window(): ReactElement {
  const { size, open, showsManager } = useScene(({ ui }) => ({
    size: ui.size,
    open: topScreen(ui),
    showsManager: ui.showsManager,
  }));
  const screens = useScreens(open !== undefined);
  const { records } = useSurroundings().controller.manager;
  useEffect(() => (showsManager ? records.follow() : undefined), [showsManager, records]);
  useClock();
  return (
    <Box flexDirection="column" width={size.columns} height={size.rows}>
      {open && screens ? (
        <OpenScreenContext key={open.id} value={open}>
          <screens.Screen route={open.route} />
        </OpenScreenContext>
      ) : (
        showsManager && <Home width={size.columns} height={size.rows} />
      )}
    </Box>
  );
}
