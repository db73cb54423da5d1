import type { Server } from "../../../config/server.ts";
import { getStateProblem, getStateWord } from "../../../config/state.ts";
import type { Problem } from "../../../shared/problem.ts";
import type { AppState } from "../context.ts";
import type { UiState } from "../store/ui.ts";
import { isTurnedOffByOtherFile } from "./rules.ts";

export function selectStateWord(server: Server): string {
  const { kind } = server.state;
  const isOffInProject = kind === "disabled" && (server.override || isTurnedOffByOtherFile(server));

  return isOffInProject ? "off here" : getStateWord(server.state);
}

export const secondsSince = (since: number, { now }: UiState): number =>
  Math.max(0, Math.round((now - since) / 1000));

export const isAnyServerConnecting = ({ state }: AppState): boolean =>
  [...state.servers.values()].some((server) => server.state.kind === "connecting");

export function selectServerProblem({ state }: AppState, name: string): Problem | undefined {
  const server = state.servers.get(name);

  return server && getStateProblem(server.state);
}
