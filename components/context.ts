import { createContext, useCallback, useContext, useRef, useSyncExternalStore } from "react";
import type { Server } from "../src/config/server.ts";
import { createAppState } from "../src/hosts/tui/commands.ts";
import type { AppState } from "../src/hosts/tui/context.ts";
import type { Controller } from "../src/hosts/tui/controller.ts";
import type { OpenScreen } from "../src/hosts/tui/store/routes.ts";
import type { Tone } from "../src/shared/text.ts";

/** Colours come from the host: Pi's theme, or the terminal's palette. */
export type Paint = (tone: Tone, text: string) => string;

export interface AppEnvironment {
  controller: Controller;
  paint: Paint;
}

export const AppEnvironmentContext = createContext<AppEnvironment | undefined>(undefined);

export const useAppEnvironment = (): AppEnvironment =>
  useContext(AppEnvironmentContext) as AppEnvironment;

export const useHome = (): string => useAppEnvironment().controller.manager.places.home;

const listEntries = (value: object): [unknown, unknown][] =>
  value instanceof Map || value instanceof Set ? [...value.entries()] : Object.entries(value);

/** Deep equality in which the order of keys counts, because that is the order of a server's rules. */
function isDeepEqual(a: unknown, b: unknown): boolean {
  if (Object.is(a, b)) return true;
  if (!a || !b || typeof a !== "object" || typeof b !== "object") return false;

  const left = listEntries(a);
  const right = listEntries(b);
  if (left.length !== right.length) return false;

  return left.every(
    ([key, value], index) => key === right[index]?.[0] && isDeepEqual(value, right[index]?.[1]),
  );
}

/**
 * Runs a selector over the manager's store and the UI store.
 * The component draws again only when the result is no longer deeply equal to the last one.
 */
export function useSelector<T>(select: (scene: AppState) => T): T {
  const { manager, ui } = useAppEnvironment().controller;
  const cache = useRef<{ inputs: readonly unknown[]; value: T }>(undefined);

  const subscribe = useCallback(
    (onChange: () => void) => {
      const unsubscribeManager = manager.store.subscribe(onChange);
      const unsubscribeUi = ui.subscribe(onChange);

      return () => {
        unsubscribeManager();
        unsubscribeUi();
      };
    },
    [manager, ui],
  );

  return useSyncExternalStore(subscribe, () => {
    const state = manager.store.getState();
    const uiState = ui.getState();
    const inputs = [state, uiState, select];

    const cached = cache.current;
    if (cached?.inputs.every((input, index) => input === inputs[index])) return cached.value;

    const selected = select(createAppState(state, uiState));
    const value = cached && isDeepEqual(cached.value, selected) ? cached.value : selected;
    cache.current = { inputs, value };

    return value;
  });
}

/** Undefined once the server has been removed. */
export const useServer = (name: string): Server | undefined =>
  useSelector(({ state }) => state.servers.get(name));

export const OpenScreenContext = createContext<OpenScreen | undefined>(undefined);

/** What the user has done in the screen that this component is part of. */
export const useOpenScreen = (): OpenScreen => useContext(OpenScreenContext) as OpenScreen;
