import { isActive, isTurnedOn, type Server } from "../../config/server.ts";
import { getStateProblem, STATE_STYLES } from "../../config/state.ts";
import type { Problem } from "../../shared/problem.ts";
import type { AppState } from "./context.ts";

/** The first of the server's problems that has an automatic fix. */
export function findFixableProblem({ state, warnings, trusted }: Server): Problem | undefined {
  return trusted
    ? [getStateProblem(state), ...warnings].find((problem) => problem?.fix)
    : undefined;
}

export function whyNotEditable(server: Server, { getCommandKey }: AppState): string | undefined {
  const { name, trusted, config } = server;

  if (!trusted)
    return `${name} belongs to a project that is not trusted: press ${getCommandKey("trust")}`;
  if (config) return undefined;

  return `${name} is invalid: press ${getCommandKey(findFixableProblem(server) ? "fix" : "edit-file")} to correct it`;
}

export function whyNotRunnable(server: Server, scene: AppState): string | undefined {
  if (isActive(server)) return undefined;

  const status = isTurnedOn(server) ? STATE_STYLES[server.state.kind].word : "turned off";

  return whyNotEditable(server, scene) ?? `${server.name} is ${status}`;
}
