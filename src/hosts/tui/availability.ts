import { isActive, isTurnedOn, type Server } from "../../config/server.ts";
import { problemIn, STATE_LOOKS } from "../../config/state.ts";
import type { Problem } from "../../shared/problem.ts";
import type { Scene } from "./context.ts";

/** The first of the server's problems that has an automatic fix. */
export function fixable({ state, warnings, trusted }: Server): Problem | undefined {
  return trusted ? [problemIn(state), ...warnings].find((problem) => problem?.fix) : undefined;
}

export function whyNotEditable(server: Server, { keyFor }: Scene): string | undefined {
  const { name, trusted, config } = server;

  if (!trusted) return `${name} belongs to a project that is not trusted: press ${keyFor("trust")}`;
  if (config) return undefined;

  return `${name} is invalid: press ${keyFor(fixable(server) ? "fix" : "edit-file")} to correct it`;
}

export function whyNotRunnable(server: Server, scene: Scene): string | undefined {
  if (isActive(server)) return undefined;

  const status = isTurnedOn(server) ? STATE_LOOKS[server.state.kind].word : "turned off";

  return whyNotEditable(server, scene) ?? `${server.name} is ${status}`;
}
