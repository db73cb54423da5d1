import { createContext, useContext } from "react";
import { useStore } from "zustand";
import type { Controller } from "../src/commands/controller.ts";
import type { Tone } from "../src/model/text.ts";
import type { ManagerState } from "../src/store/store.ts";
import type { UiState } from "../src/store/ui.ts";

/** Colours come from the host: Pi's theme, or the terminal's palette. */
export type Paint = (tone: Tone, text: string) => string;

export interface Surroundings {
  controller: Controller;
  paint: Paint;
}

export const SurroundingsContext = createContext<Surroundings | undefined>(undefined);

export const useSurroundings = (): Surroundings => useContext(SurroundingsContext) as Surroundings;

export const useManagerState = (): ManagerState =>
  useStore(useSurroundings().controller.manager.store);
export const useUi = (): UiState => useStore(useSurroundings().controller.ui);
export const useHome = (): string => useSurroundings().controller.manager.places.home;
