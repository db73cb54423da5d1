import { Box, useInput, usePaste } from "ink";
import { type ReactElement, useEffect, useState } from "react";
import { isAnyServerConnecting } from "../src/hosts/tui/selectors/server-state.ts";
import { isQuestionAlone, topScreen } from "../src/hosts/tui/store/ui.ts";
import {
  type AppEnvironment,
  AppEnvironmentContext,
  OpenScreenContext,
  useAppEnvironment,
  useSelector,
} from "./context.ts";
import { looksPasted, parseKeys } from "./keys.ts";
import { ClickTargets, ClickTargetsContext, useMouse } from "./mouse.ts";
import { Home } from "./views/Home.tsx";

type ScreensModule = typeof import("./screens/index.tsx");

/** The whole manager, the same in Pi and standalone. */
export function App({ surroundings }: { surroundings: AppEnvironment }): ReactElement {
  const { controller } = surroundings;
  const [clickTargets] = useState(() => new ClickTargets());

  usePaste((text) => controller.paste(text));
  useInput((input, key) => {
    if (looksPasted(input)) controller.paste(input);
    else for (const name of parseKeys(input, key)) controller.press(name);
  });
  useMouse(clickTargets, controller);

  return (
    <AppEnvironmentContext value={surroundings}>
      <ClickTargetsContext value={clickTargets}>
        <Window />
      </ClickTargetsContext>
    </AppEnvironmentContext>
  );
}

/** Loads the screens' code when the first one opens, so that the first frame doesn't wait for it. */
function useScreens(isNeeded: boolean): ScreensModule | undefined {
  const { screens, ui } = useAppEnvironment().controller;
  const [loaded, setLoaded] = useState<ScreensModule>();

  useEffect(() => {
    if (!isNeeded) return;

    // The import fails if an upgrade has replaced our files since we started.
    import("./screens/index.tsx").then(setLoaded, () => {
      screens.closeAll();
      ui.setState({
        message: { text: "mcp-manager's files have changed. Start it again.", tone: "bad" },
      });
    });
  }, [isNeeded, screens, ui]);

  return loaded;
}

/** Updates `ui.now` while a server is connecting, so that its row can count the seconds. */
function useClock(): void {
  const { ui } = useAppEnvironment().controller;
  const isNeeded = useSelector(isAnyServerConnecting);

  useEffect(() => {
    if (!isNeeded) return;

    const timer = setInterval(() => ui.setState({ now: Date.now() }), 1000).unref();

    return () => clearInterval(timer);
  }, [isNeeded, ui]);
}

function Window(): ReactElement {
  const { size, open, showsManager, isAlone } = useSelector(({ ui }) => ({
    size: ui.size,
    open: topScreen(ui),
    showsManager: ui.showsManager,
    isAlone: isQuestionAlone(ui),
  }));
  const screens = useScreens(open !== undefined);
  const { records } = useAppEnvironment().controller.manager;

  useEffect(() => (showsManager ? records.follow() : undefined), [showsManager, records]);
  useClock();

  return (
    <Box flexDirection="column" width={size.columns} height={isAlone ? undefined : size.rows}>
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
