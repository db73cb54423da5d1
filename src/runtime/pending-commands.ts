import {
  computeLaunchKey,
  computeLaunchKeys,
  readApprovedCommands,
} from "../config/approved-commands.ts";
import type { Config } from "../config/loader.ts";
import type { Definition } from "../config/server.ts";
import type { Places } from "../shared/files/places.ts";

/**
 * The commands and addresses that a trusted project may use in this process. It is plain data, so
 * that it can be passed on to the next manager.
 */
export interface AcceptedCommands {
  /**
   * Undefined while the project isn't trusted. Trusting it accepts all that it defines at that
   * moment.
   */
  keys: Set<string> | undefined;
}

/**
 * Holds back a command or address that appears in a project's file while we run, for example after
 * `git checkout`, until the user has seen it.
 */
export class PendingCommands {
  readonly #places: Places;
  #accepted: AcceptedCommands = { keys: undefined };
  #isWatching = false;

  constructor(places: Places) {
    this.#places = places;
  }

  /**
   * Starts holding back new commands. `earlier` is what an earlier session of this process
   * accepted.
   */
  startHolding(earlier: AcceptedCommands = this.#accepted): AcceptedCommands {
    this.#isWatching = true;
    this.#accepted = earlier;

    return earlier;
  }

  isAccepted(server: Definition): boolean {
    return this.#accepted.keys?.has(computeLaunchKey(server)) !== false;
  }

  accept(keys: Iterable<string>): void {
    for (const key of keys) this.#accepted.keys?.add(key);
  }

  /** Returns the config with a hold on each server whose command or address is new. */
  holdNewCommands(config: Config): Config {
    const accepted = this.#accepted;
    if (!config.trust.trusted) accepted.keys = undefined;
    else if (!accepted.keys || !this.#isWatching)
      accepted.keys = computeLaunchKeys(config.projectEntries);

    const isNew = (server: Definition): boolean =>
      Boolean(server.origin.source.project && server.config && !server.hold) &&
      !this.isAccepted(server);

    if (!config.servers.some(isNew)) return config;

    // A command that the user saved through mcp-manager, perhaps in another process, needs no hold.
    this.accept(readApprovedCommands(this.#places));

    return {
      ...config,
      servers: config.servers.map((server) => (isNew(server) ? withPendingHold(server) : server)),
    };
  }
}

function withPendingHold(server: Definition): Definition {
  const field = server.config?.target.kind === "stdio" ? "command" : "address";

  const problem = {
    summary: `Its ${field} in ${server.origin.source.path} is new or has changed, so it has not been started`,
    next: "Review the server in the manager, and start it there. A restart or Pi's /reload starts it too.",
  };

  return { ...server, hold: { kind: "waiting", problem } };
}
