import { createContext, useContext, useMemo, useRef, useSyncExternalStore } from "react";
import type { Server } from "../src/config/server.ts";
import type { Scene } from "../src/hosts/tui/context.ts";
import type { Controller } from "../src/hosts/tui/controller.ts";
import type { OpenScreen } from "../src/hosts/tui/store/routes.ts";
import { sceneOf } from "../src/hosts/tui/table.ts";
import type { Tone } from "../src/shared/text.ts";

/** Colours come from the host: Pi's theme, or the terminal's palette. */
export type Paint = (tone: Tone, text: string) => string;

export interface Surroundings {
  controller: Controller;
  paint: Paint;
}

export const SurroundingsContext = createContext<Surroundings | undefined>(undefined);

export const useSurroundings = (): Surroundings => useContext(SurroundingsContext) as Surroundings;

export const useHome = (): string => useSurroundings().controller.manager.places.home;

const entriesOf = (value: object): [unknown, unknown][] =>
  value instanceof Map || value instanceof Set ? [...value.entries()] : Object.entries(value);

/** Equal in depth and in order. The usual deep comparison ignores the order of keys, which is the order of rules. */
function looksSame(a: unknown, b: unknown): boolean {
  if (Object.is(a, b)) return true;
  if (!a || !b || typeof a !== "object" || typeof b !== "object") return false;
  const [ours, theirs] = [entriesOf(a), entriesOf(b)];
  return (
    ours.length === theirs.length &&
    ours.every(([key, value], at) => key === theirs[at]?.[0] && looksSame(value, theirs[at]?.[1]))
  );
}

/** Selects what a component shows from both stores. It draws again only when that differs, compared in depth. */
export function useScene<T>(select: (scene: Scene) => T): T {
  const { manager, ui } = useSurroundings().controller;
  const last = useRef<{ inputs: unknown[]; value: T }>(undefined);
  const subscribe = useMemo(
    () => (onChange: () => void) => {
      const stops = [manager.store.subscribe(onChange), ui.subscribe(onChange)];
      return () => {
        for (const stop of stops) stop();
      };
    },
    [manager, ui],
  );
  return useSyncExternalStore(subscribe, () => {
    const inputs = [manager.store.getState(), ui.getState(), select] as const;
    const known = last.current;
    if (known?.inputs.every((input, at) => input === inputs[at])) return known.value;
    const value = select(sceneOf(inputs[0], inputs[1]));
    last.current = {
      inputs: [...inputs],
      value: known && looksSame(known.value, value) ? known.value : value,
    };
    return last.current.value;
  });
}

/** Undefined once the server has been removed. */
export const useServer = (name: string): Server | undefined =>
  useScene(({ state }) => state.servers.get(name));

export const OpenScreenContext = createContext<OpenScreen | undefined>(undefined);

/** What the user has done in the screen that this component is part of. */
export const useOpenScreen = (): OpenScreen => useContext(OpenScreenContext) as OpenScreen;
